//! OpenCL through opencl3, with the ICD loader opened at run time.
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

const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;

const OPERATIONS: [(&str, &str); 8] = [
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
    /// The last module built. One build serves every shape, since the launch gives the shape.
    built: RefCell<Option<(Vec<u32>, Program)>>,
    context: Context,
    info: DeviceInfo,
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
        devices.push(Box::new(OpenCl { queue, built: RefCell::default(), context, info }));
    }
    Ok(devices)
}

fn describe(device: &opencl3::device::Device) -> Result<Option<DeviceInfo>, Fault> {
    let languages = device.il_version().unwrap_or_default();
    let minors =
        languages.split(' ').filter_map(|name| name.strip_prefix("SPIR-V_1.")?.parse().ok());
    let Some(spirv_minor) = minors.max() else { return Ok(None) };
    let mut features: BTreeSet<String> =
        device.extensions()?.split(' ').map(str::to_owned).collect();
    // Subgroups are core from OpenCL 2.1, so a device need not list the extension.
    if device.max_num_sub_groups().is_ok_and(|count| count > 0) {
        features.insert("cl_khr_subgroups".to_owned());
    }
    // OpenCL 2 has them all, and does not answer this question.
    if device
        .work_group_collective_functions_support()
        .unwrap_or_else(|_| device.version().is_ok_and(|own| own.starts_with("OpenCL 2")))
    {
        features.insert("__opencl_c_work_group_collective_functions".to_owned());
    }
    let sizes = device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
    let sizes = sizes.as_chunks().0.iter().copied().map(usize::from_ne_bytes);
    let word = |size: usize| u32::try_from(size).unwrap_or(u32::MAX);
    let extents = device.max_work_item_sizes()?;
    let platform = opencl3::platform::Platform::new(device.platform()?).name()?;
    Ok(Some(DeviceInfo {
        backend: Backend::Opencl,
        name: device.name()?.trim().to_owned(),
        driver: format!("{platform} {}", device.driver_version()?),
        vendor_id: device.vendor_id().ok(),
        is_cpu: device.dev_type()? & CL_DEVICE_TYPE_CPU != 0,
        spirv_minor,
        subgroup_sizes: sizes.map(word).filter(|size| (1..=128).contains(size)).collect(),
        subgroup_operations: OPERATIONS
            .iter()
            .filter(|(extension, _)| features.contains(*extension))
            .map(|(_, name)| (*name).to_owned())
            .collect(),
        features,
        max_invocations: word(device.max_work_group_size()?),
        max_pinned_subgroups: None,
        chooses_width: false,
        max_shape: [0, 1, 2].map(|axis| extents.get(axis).copied().map_or(1, word)),
        shared_memory_bytes: word(device.local_mem_size()? as usize),
    }))
}

impl OpenCl {
    fn kernel(&self, job: &Job) -> Result<Kernel, Fault> {
        let mut built = self.built.borrow_mut();
        let (_, program) = match built.take().filter(|(module, _)| *module == job.module) {
            Some(same) => built.insert(same),
            None => {
                let bytes: Vec<u8> =
                    job.module.iter().flat_map(|word| word.to_ne_bytes()).collect();
                let mut program = Program::create_from_il(&self.context, &bytes)?;
                if let Err(error) = program.build(self.context.devices(), "") {
                    let log = program.get_build_log(self.context.default_device())?;
                    return Err(Fault(format!("the build failed with {error}: {}", log.trim())));
                }
                built.insert((job.module.clone(), program))
            }
        };
        Ok(Kernel::create(program, &job.entry_point)?)
    }

    fn buffer(&self, words: &[u32]) -> Result<Buffer<u32>, Fault> {
        let (flags, source) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, words.as_ptr().cast_mut());
        // SAFETY: the driver only reads `words.len()` words from `source`, during the call.
        Ok(unsafe { Buffer::create(&self.context, flags, words.len(), source.cast()) }?)
    }
}

impl Device for OpenCl {
    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault> {
        let buffers = [self.buffer(&job.input)?, self.buffer(&job.output)?];
        let local = job.shape.map(|extent| extent as usize);
        let global = [local[0] * job.groups as usize, local[1], local[2]];
        let mut launch = Launch {
            device: self,
            kernels: Vec::new(),
            buffers,
            local,
            global,
            words: job.output.len(),
        };
        launch.add(job)?;
        Ok(Box::new(launch))
    }
}

struct Launch<'a> {
    device: &'a OpenCl,
    kernels: Vec<Kernel>,
    buffers: [Buffer<u32>; 2],
    local: [usize; 3],
    global: [usize; 3],
    words: usize,
}

impl Loaded for Launch<'_> {
    fn dispatch(&mut self) -> Result<Duration, Fault> {
        self.repeat(0, 1)
    }

    fn add(&mut self, job: &Job) -> Result<usize, Fault> {
        let kernel = self.device.kernel(job)?;
        if kernel.get_work_group_size(self.device.context.default_device())?
            < self.local.iter().product()
        {
            return Err(Fault::limit());
        }
        for (index, buffer) in (0..).zip(&self.buffers) {
            // SAFETY: a job's kernel takes two buffers, and these outlive it.
            unsafe { kernel.set_arg(index, buffer) }?;
        }
        // SAFETY: the write blocks, and the driver checks its length.
        unsafe {
            self.device.queue.enqueue_write_buffer(
                &mut self.buffers[1],
                CL_BLOCKING,
                0,
                &job.output,
                &[],
            )
        }?;
        self.kernels.push(kernel);
        Ok(self.kernels.len() - 1)
    }

    fn repeat(&mut self, module: usize, times: u32) -> Result<Duration, Fault> {
        let (kernel, global, local) =
            (self.kernels[module].get(), self.global.as_ptr(), self.local.as_ptr());
        // SAFETY: the kernel's arguments are set, and both arrays have three extents.
        let launch = |_| unsafe {
            self.device.queue.enqueue_nd_range_kernel(kernel, 3, ptr::null(), global, local, &[])
        };
        let mut nanoseconds = 0;
        for event in (0..times).map(launch).collect::<Result<Vec<_>, _>>()? {
            event.wait()?;
            nanoseconds +=
                event.profiling_command_end()?.saturating_sub(event.profiling_command_start()?);
        }
        Ok(Duration::from_nanos(nanoseconds))
    }

    fn output(&mut self) -> Result<Vec<u32>, Fault> {
        let mut words = vec![0; self.words];
        // SAFETY: the read blocks, and the buffer is as long as `words`.
        unsafe {
            self.device.queue.enqueue_read_buffer(&self.buffers[1], CL_BLOCKING, 0, &mut words, &[])
        }?;
        Ok(words)
    }
}
