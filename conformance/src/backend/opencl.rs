//! The OpenCL back end. It uses the `opencl3` crate, which opens the ICD loader at run time.
#![allow(unsafe_code)]

use super::device::{Backend, Device, DeviceInfo, Fault, Job, Loaded};
use opencl3::{
    command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue},
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, get_all_devices},
    error_codes::ClError,
    kernel::Kernel,
    memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE},
    program::Program,
    types::CL_BLOCKING,
};
use std::{cell::RefCell, collections::BTreeSet, ptr, time::Duration};

impl From<ClError> for Fault {
    fn from(error: ClError) -> Self {
        Fault(format!("OpenCL returned {error}"))
    }
}

/// The query of `cl_intel_required_subgroup_size` that lists a device's subgroup sizes.
const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;

/// The widest subgroup that the linker supports, since a ballot has 128 bits.
const MAX_SUBGROUP_SIZE: u32 = 128;

/// Each subgroup extension, with the class of `--subgroup-ops` that it provides.
const SUBGROUP_EXTENSIONS: [(&str, &str); 8] = [
    ("cl_khr_subgroup_clustered_reduce", "clustered"),
    ("cl_khr_subgroup_rotate", "rotate"),
    ("cl_khr_subgroups", "basic"),
    ("cl_khr_subgroup_non_uniform_vote", "vote"),
    ("cl_khr_subgroup_non_uniform_arithmetic", "arithmetic"),
    ("cl_khr_subgroup_ballot", "ballot"),
    ("cl_khr_subgroup_shuffle", "shuffle"),
    ("cl_khr_subgroup_shuffle_relative", "shuffle-relative"),
];

struct OpenCl {
    queue: CommandQueue,
    /// The most recent build. One build serves every workgroup shape, because OpenCL takes the shape
    /// at launch.
    last_build: RefCell<Option<Build>>,
    context: Context,
    info: DeviceInfo,
}

/// A module, with the program that the driver built from it.
struct Build {
    module: Vec<u32>,
    program: Program,
}

/// Opens every device that takes SPIR-V.
pub fn open() -> Result<Vec<Box<dyn Device>>, Fault> {
    let mut devices: Vec<Box<dyn Device>> = Vec::new();
    for id in get_all_devices(CL_DEVICE_TYPE_ALL)? {
        let device = opencl3::device::Device::new(id);
        let Some(info) = describe(&device)? else { continue };
        let context = Context::from_device(&device)?;
        let queue =
            CommandQueue::create_default_with_properties(&context, CL_QUEUE_PROFILING_ENABLE, 0)?;
        devices.push(Box::new(OpenCl { queue, last_build: RefCell::default(), context, info }));
    }
    Ok(devices)
}

/// Describes a device, or returns `None` if it does not accept SPIR-V.
fn describe(device: &opencl3::device::Device) -> Result<Option<DeviceInfo>, Fault> {
    let Some(spirv_minor) = newest_spirv_minor(device) else { return Ok(None) };
    let features = features(device)?;
    let subgroup_operations = SUBGROUP_EXTENSIONS
        .iter()
        .filter(|(extension, _)| features.contains(*extension))
        .map(|(_, class)| (*class).to_owned())
        .collect();
    let max_extents = device.max_work_item_sizes()?;
    let platform = opencl3::platform::Platform::new(device.platform()?).name()?;
    Ok(Some(DeviceInfo {
        backend: Backend::Opencl,
        name: device.name()?.trim().to_owned(),
        driver: format!("{platform} {}", device.driver_version()?),
        vendor_id: device.vendor_id().ok(),
        is_cpu: device.dev_type()? & CL_DEVICE_TYPE_CPU != 0,
        spirv_minor,
        subgroup_sizes: subgroup_sizes(device),
        subgroup_operations,
        features,
        max_invocations: saturate_to_u32(device.max_work_group_size()?),
        max_pinned_subgroups: None,
        chooses_width: false,
        max_shape: [0, 1, 2].map(|axis| max_extents.get(axis).copied().map_or(1, saturate_to_u32)),
        shared_memory_bytes: saturate_to_u32(device.local_mem_size()? as usize),
    }))
}

fn saturate_to_u32(size: usize) -> u32 {
    u32::try_from(size).unwrap_or(u32::MAX)
}

/// Reads the device's list of intermediate languages, such as "SPIR-V_1.0 SPIR-V_1.1".
fn newest_spirv_minor(device: &opencl3::device::Device) -> Option<u8> {
    let languages = device.il_version().unwrap_or_default();
    languages.split(' ').filter_map(|name| name.strip_prefix("SPIR-V_1.")?.parse().ok()).max()
}

/// The device's extensions, together with the features that it has without listing them.
fn features(device: &opencl3::device::Device) -> Result<BTreeSet<String>, Fault> {
    let mut features: BTreeSet<String> =
        device.extensions()?.split(' ').map(str::to_owned).collect();
    // Subgroups are core from OpenCL 2.1, so a device need not list the extension.
    if device.max_num_sub_groups().is_ok_and(|count| count > 0) {
        features.insert("cl_khr_subgroups".to_owned());
    }
    // The query is new in OpenCL 3. In OpenCL 2, every device has the work-group collectives.
    let is_opencl_2 = || device.version().is_ok_and(|version| version.starts_with("OpenCL 2"));
    if device.work_group_collective_functions_support().unwrap_or_else(|_| is_opencl_2()) {
        features.insert("__opencl_c_work_group_collective_functions".to_owned());
    }
    Ok(features)
}

/// The subgroup sizes that a kernel can require. The list is empty without Intel's extension.
fn subgroup_sizes(device: &opencl3::device::Device) -> Vec<u32> {
    let bytes = device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
    let (sizes, _remainder) = bytes.as_chunks();
    sizes
        .iter()
        .map(|size| saturate_to_u32(usize::from_ne_bytes(*size)))
        .filter(|size| (1..=MAX_SUBGROUP_SIZE).contains(size))
        .collect()
}

impl OpenCl {
    /// Creates the job's kernel. The module is built only if it differs from the previous one.
    fn kernel(&self, job: &Job) -> Result<Kernel, Fault> {
        let mut last_build = self.last_build.borrow_mut();
        let build = match last_build.take().filter(|build| build.module == job.module) {
            Some(reusable) => reusable,
            None => self.build(&job.module)?,
        };
        let build = last_build.insert(build);
        Ok(Kernel::create(&build.program, &job.entry_point)?)
    }

    fn build(&self, module: &[u32]) -> Result<Build, Fault> {
        let mut program = Program::create_from_il(&self.context, bytemuck::cast_slice(module))?;
        if let Err(error) = program.build(self.context.devices(), "") {
            let log = program.get_build_log(self.context.default_device())?;
            return Err(Fault(format!("the build failed with {error}: {}", log.trim())));
        }
        Ok(Build { module: module.to_vec(), program })
    }

    /// Creates a buffer that starts as a copy of `words`.
    fn buffer(&self, words: &[u32]) -> Result<Buffer<u32>, Fault> {
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        let source = words.as_ptr().cast_mut();
        // SAFETY: the driver only reads `words.len()` words from `source`, during the call.
        Ok(unsafe { Buffer::create(&self.context, flags, words.len(), source.cast()) }?)
    }
}

impl Device for OpenCl {
    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault> {
        let local_size = job.shape.map(|extent| extent as usize);
        let mut launch = Launch {
            device: self,
            kernels: Vec::new(),
            input: self.buffer(&job.input)?,
            output: self.buffer(&job.output)?,
            output_words: job.output.len(),
            local_size,
            global_size: [local_size[0] * job.groups as usize, local_size[1], local_size[2]],
        };
        launch.add(job)?;
        Ok(Box::new(launch))
    }
}

/// Kernels that are ready to run on one pair of buffers.
struct Launch<'a> {
    device: &'a OpenCl,
    kernels: Vec<Kernel>,
    input: Buffer<u32>,
    output: Buffer<u32>,
    output_words: usize,
    local_size: [usize; 3],
    global_size: [usize; 3],
}

impl Loaded for Launch<'_> {
    fn dispatch(&mut self) -> Result<Duration, Fault> {
        self.repeat(0, 1)
    }

    fn add(&mut self, job: &Job) -> Result<usize, Fault> {
        let kernel = self.device.kernel(job)?;
        let max_invocations = kernel.get_work_group_size(self.device.context.default_device())?;
        let invocations: usize = self.local_size.iter().product();
        if invocations > max_invocations {
            return Err(Fault::limit());
        }
        for (index, buffer) in [(0, &self.input), (1, &self.output)] {
            // SAFETY: a job's kernel takes two buffers, and these buffers outlive the kernel.
            unsafe { kernel.set_arg(index, buffer) }?;
        }
        let queue = &self.device.queue;
        // SAFETY: the write blocks, and the driver checks its length.
        unsafe { queue.enqueue_write_buffer(&mut self.output, CL_BLOCKING, 0, &job.output, &[]) }?;
        self.kernels.push(kernel);
        Ok(self.kernels.len() - 1)
    }

    fn repeat(&mut self, module: usize, times: u32) -> Result<Duration, Fault> {
        let queue = &self.device.queue;
        let kernel = self.kernels[module].get();
        let global_size = self.global_size.as_ptr();
        let local_size = self.local_size.as_ptr();
        let mut events = Vec::new();
        for _ in 0..times {
            // SAFETY: the kernel's arguments are set, and both arrays have three extents.
            let event = unsafe {
                queue.enqueue_nd_range_kernel(kernel, 3, ptr::null(), global_size, local_size, &[])
            }?;
            events.push(event);
        }
        let mut nanoseconds = 0;
        for event in events {
            event.wait()?;
            let end = event.profiling_command_end()?;
            let start = event.profiling_command_start()?;
            nanoseconds += end.saturating_sub(start);
        }
        Ok(Duration::from_nanos(nanoseconds))
    }

    fn output(&mut self) -> Result<Vec<u32>, Fault> {
        let queue = &self.device.queue;
        let mut words = vec![0; self.output_words];
        // SAFETY: the read blocks, and the buffer is as long as `words`.
        unsafe { queue.enqueue_read_buffer(&self.output, CL_BLOCKING, 0, &mut words, &[]) }?;
        Ok(words)
    }
}
