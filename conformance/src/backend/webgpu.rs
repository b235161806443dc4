//! WGSL, through wgpu.

use super::device::{Backend, Device, DeviceInfo, Fault, Job, Loaded, PlanJob};
use spirv_group_algorithms::Recorder;
use std::{
    collections::BTreeMap,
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

const FEATURES: [(wgpu::Features, &str); 3] = [
    (wgpu::Features::SHADER_F16, "shaderFloat16"),
    (wgpu::Features::SHADER_F16, "storageBuffer16BitAccess"),
    (wgpu::Features::SHADER_INT64, "shaderInt64"),
];

pub fn open() -> Vec<Box<dyn Device>> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let describe = |adapter: wgpu::Adapter| {
        let (about, limits, offered) = (adapter.get_info(), adapter.limits(), adapter.features());
        let has_subgroups = offered.contains(wgpu::Features::SUBGROUP);
        let features = FEATURES
            .into_iter()
            .filter(|(feature, _)| offered.contains(*feature))
            .map(|(_, name)| name);
        let classes =
            spirv_group::SubgroupOps::CLASSES.into_iter().map(|(_, name, _)| name).chain(["quad"]);
        let info = DeviceInfo {
            backend: Backend::Webgpu,
            name: about.name,
            driver: format!("wgpu on {} {}", about.driver, about.driver_info),
            vendor_id: Some(about.vendor),
            is_cpu: about.device_type == wgpu::DeviceType::Cpu,
            spirv_minor: 6,
            // WebGPU cannot pin a width.
            subgroup_sizes: Vec::new(),
            subgroup_operations: classes.filter(|_| has_subgroups).map(str::to_owned).collect(),
            features: features
                .chain(has_subgroups.then_some("shaderSubgroupExtendedTypes"))
                .map(str::to_owned)
                .collect(),
            max_invocations: limits.max_compute_invocations_per_workgroup,
            max_pinned_subgroups: None,
            chooses_width: false,
            max_shape: [
                limits.max_compute_workgroup_size_x,
                limits.max_compute_workgroup_size_y,
                limits.max_compute_workgroup_size_z,
            ],
            shared_memory_bytes: limits.max_compute_workgroup_storage_size,
        };
        Box::new(WebGpu { adapter, info }) as Box<dyn Device>
    };
    pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()))
        .into_iter()
        .map(describe)
        .collect()
}

struct Open {
    device: wgpu::Device,
    queue: wgpu::Queue,
}

struct Dispatch {
    open: Open,
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    output: wgpu::Buffer,
    groups: u32,
}

impl WebGpu {
    /// A device with only the features that a job needs.
    fn open(&self, features: &[String], uses_subgroups: bool) -> Result<Open, Fault> {
        let named = FEATURES.into_iter().filter(|(_, name)| features.iter().any(|own| own == name));
        let required_features = named
            .map(|(feature, _)| feature)
            .chain(uses_subgroups.then_some(wgpu::Features::SUBGROUP))
            .fold(wgpu::Features::empty(), |all, one| all | one);
        let request = wgpu::DeviceDescriptor {
            required_features,
            required_limits: self.adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(self.adapter.request_device(&request)).map_err(fault)?;
        Ok(Open { device, queue })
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
        let make = |size| {
            open.device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let buffer =
            |name: &str, bytes| recorder.scratch(name).cloned().unwrap_or_else(|| make(bytes));
        let buffers: BTreeMap<&str, _> =
            plan.buffers.iter().map(|own| (&*own.name, buffer(&own.name, own.bytes))).collect();
        let bound = recorder
            .bind(&buffers.iter().map(|(name, own)| (*name, own)).collect::<Vec<_>>())
            .map_err(fault)?;
        let write = |name: &str, words: &[u32]| {
            open.queue.write_buffer(&buffers[name], 0, bytemuck::cast_slice(words));
            open.submit(|_| ()).map(drop)
        };
        job.each_run(
            write,
            || open.submit(|encoder| bound.encode(encoder)),
            |name| open.read(&buffers[name]),
        )
    }

    fn load<'a>(&'a self, job: &Job) -> Result<Box<dyn Loaded + 'a>, Fault> {
        let text = job.text.as_deref().ok_or_else(|| fault("WebGPU takes only WGSL"))?;
        let Open { device, queue } = self.open(&job.features, job.uses_subgroups)?;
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
                open: Open { device, queue },
                pipeline,
                bindings,
                output,
                groups: job.groups,
            })),
        }
    }
}

impl Open {
    /// The time is the host's, from submission to completion.
    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<Duration, Fault> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        let (commands, start) = (encoder.finish(), Instant::now());
        self.queue.submit([commands]);
        self.device
            .poll(wgpu::PollType::wait_indefinitely())
            .map(|_| start.elapsed())
            .map_err(fault)
    }

    fn read(&self, buffer: &wgpu::Buffer) -> Result<Vec<u32>, Fault> {
        let (size, usage) =
            (buffer.size(), wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        let copy = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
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
