//! The WebGPU back end, which runs WGSL through wgpu.

use super::device::{Backend, Device, DeviceInfo, Fault, Job, Loaded, PlanJob};
use spirv_group_algorithms::Recorder;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};
use wgpu::util::DeviceExt;

struct WebGpu {
    adapter: wgpu::Adapter,
    info: DeviceInfo,
}

fn fault(error: impl ToString) -> Fault {
    Fault(error.to_string())
}

/// Each optional wgpu feature, with a name that a link report's `device_features` has for it.
const FEATURES: [(wgpu::Features, &str); 3] = [
    (wgpu::Features::SHADER_F16, "shaderFloat16"),
    (wgpu::Features::SHADER_F16, "storageBuffer16BitAccess"),
    (wgpu::Features::SHADER_INT64, "shaderInt64"),
];

/// Opens every adapter that wgpu finds.
pub fn open() -> Vec<Box<dyn Device>> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let mut devices: Vec<Box<dyn Device>> = Vec::new();
    for adapter in pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all())) {
        let info = describe(&adapter);
        devices.push(Box::new(WebGpu { adapter, info }));
    }
    devices
}

fn describe(adapter: &wgpu::Adapter) -> DeviceInfo {
    let identity = adapter.get_info();
    let limits = adapter.limits();
    let offered = adapter.features();
    let mut features: BTreeSet<String> = FEATURES
        .into_iter()
        .filter(|(feature, _)| offered.contains(*feature))
        .map(|(_, name)| name.to_owned())
        .collect();
    let mut subgroup_operations = Vec::new();
    // WebGPU has a single feature for all of its subgroup operations, in all of its types.
    if offered.contains(wgpu::Features::SUBGROUP) {
        let common_classes = spirv_group::SubgroupOps::CLASSES.into_iter().map(|(_, name, _)| name);
        subgroup_operations.extend(common_classes.chain(["quad"]).map(str::to_owned));
        features.insert("shaderSubgroupExtendedTypes".to_owned());
    }
    DeviceInfo {
        backend: Backend::Webgpu,
        name: identity.name,
        driver: format!("wgpu on {} {}", identity.driver, identity.driver_info),
        vendor_id: Some(identity.vendor),
        is_cpu: identity.device_type == wgpu::DeviceType::Cpu,
        // The device is given WGSL, so no version of SPIR-V is too new for it.
        spirv_minor: 6,
        // A WebGPU pipeline cannot ask for a subgroup size.
        subgroup_sizes: Vec::new(),
        subgroup_operations,
        features,
        max_invocations: limits.max_compute_invocations_per_workgroup,
        max_pinned_subgroups: None,
        chooses_width: false,
        max_shape: [
            limits.max_compute_workgroup_size_x,
            limits.max_compute_workgroup_size_y,
            limits.max_compute_workgroup_size_z,
        ],
        shared_memory_bytes: limits.max_compute_workgroup_storage_size,
    }
}

/// A logical device and its queue.
struct OpenDevice {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

/// A job that is compiled and bound to its buffers.
struct Dispatch {
    open: OpenDevice,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    output: wgpu::Buffer,
    groups: u32,
}

impl WebGpu {
    /// Opens a device with only the features that a job declares, so that a module which uses any
    /// other feature fails.
    fn open(&self, features: &[String], uses_subgroups: bool) -> Result<OpenDevice, Fault> {
        let mut required_features = wgpu::Features::empty();
        for (feature, name) in FEATURES {
            if features.iter().any(|needed| needed == name) {
                required_features |= feature;
            }
        }
        if uses_subgroups {
            required_features |= wgpu::Features::SUBGROUP;
        }
        let request = wgpu::DeviceDescriptor {
            required_features,
            required_limits: self.adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(self.adapter.request_device(&request)).map_err(fault)?;
        Ok(OpenDevice { device, queue })
    }
}

impl Device for WebGpu {
    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn run_plan(&self, job: &PlanJob) -> Result<Vec<f64>, Fault> {
        let plan = &job.program.plan;
        let open = self.open(&plan.device_features, !plan.subgroup_operations.is_empty())?;
        let recorder = Recorder::new(&open.device, &job.program).map_err(fault)?;
        let usage = wgpu::BufferUsages::STORAGE
            | wgpu::BufferUsages::COPY_SRC
            | wgpu::BufferUsages::COPY_DST;
        // The recorder owns the scratch buffers, and its caller supplies the others.
        let mut buffers = BTreeMap::new();
        for planned in &plan.buffers {
            let buffer = match recorder.scratch(&planned.name) {
                Some(scratch) => scratch.clone(),
                None => open.create_buffer(planned.bytes, usage),
            };
            buffers.insert(planned.name.as_str(), buffer);
        }
        for resource in &plan.resources {
            let buffer = open.create_buffer(resource.bytes, usage | wgpu::BufferUsages::UNIFORM);
            buffers.insert(resource.name.as_str(), buffer);
        }
        let bindings: Vec<_> = buffers.iter().map(|(name, buffer)| (*name, buffer)).collect();
        let bound = recorder.bind(&bindings).map_err(fault)?;
        let write_buffer = |name: &str, words: &[u32]| {
            open.queue.write_buffer(&buffers[name], 0, bytemuck::cast_slice(words));
            // An empty submission completes the upload now, so that it is not timed with the run.
            open.submit(|_| ()).map(drop)
        };
        let run_plan = || open.submit(|encoder| bound.encode(encoder));
        let read_buffer = |name: &str| open.read(&buffers[name]);
        job.each_run(write_buffer, run_plan, read_buffer)
    }

    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault> {
        let text = job.text.as_deref().ok_or_else(|| fault("WebGPU takes only WGSL"))?;
        let OpenDevice { device, queue } = self.open(&job.features, job.uses_subgroups)?;
        let errors = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(text.into()),
        });
        let constants: Vec<(&str, f64)> =
            job.overrides.iter().map(|(name, value)| (&**name, *value)).collect();
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: Some(&job.entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &constants,
                ..Default::default()
            },
            cache: None,
        });
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        let [input, output] = [&job.input, &job.output].map(|words| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: bytemuck::cast_slice(words),
                usage,
            })
        });
        let entries = [(0, &input), (1, &output)].map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        match pollster::block_on(errors.pop()) {
            Some(error) => Err(fault(error)),
            None => Ok(Box::new(Dispatch {
                open: OpenDevice { device, queue },
                pipeline,
                bindings,
                output,
                groups: job.groups,
            })),
        }
    }
}

impl OpenDevice {
    fn create_buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    /// Records commands, runs them, and returns the host's time from submission to completion.
    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<Duration, Fault> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        let commands = encoder.finish();
        let start = Instant::now();
        self.queue.submit([commands]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(fault)?;
        Ok(start.elapsed())
    }

    /// Reads a storage buffer, by way of a copy that the host can map.
    fn read(&self, buffer: &wgpu::Buffer) -> Result<Vec<u32>, Fault> {
        let size = buffer.size();
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let copy = self.create_buffer(size, usage);
        self.submit(|encoder| {
            encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, size);
            encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., drop);
        })?;
        Ok(bytemuck::cast_slice(&copy.get_mapped_range(..).map_err(fault)?).to_vec())
    }
}

impl Loaded for Dispatch {
    fn dispatch(&mut self) -> Result<Duration, Fault> {
        self.open.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &self.bindings, &[]);
            pass.dispatch_workgroups(self.groups, 1, 1);
        })
    }

    fn output(&mut self) -> Result<Vec<u32>, Fault> {
        self.open.read(&self.output)
    }
}
