//! Follows a plan on wgpu.

use crate::{
    error::Error,
    plan::{self, Launch, Module, Plan, Program},
};
use std::{collections::BTreeMap, num::NonZero};
use wgpu::{BufferUsages as Usage, util::DeviceExt};

/// A program's pipelines and scratch.
#[derive(Debug)]
pub struct Recorder {
    device: wgpu::Device,
    plan: Plan,
    /// One for each step.
    pipelines: Vec<wgpu::ComputePipeline>,
    scratch: BTreeMap<String, wgpu::Buffer>,
}

/// A program on some buffers. It can be encoded any number of times, and allocates nothing.
#[derive(Debug)]
pub struct Bound(Vec<(wgpu::ComputePipeline, wgpu::BindGroup, Size)>);

#[derive(Debug)]
enum Size {
    Direct([u32; 3]),
    Indirect(wgpu::Buffer, u64),
}

impl Recorder {
    /// Compiles the modules, and makes the scratch.
    ///
    /// # Errors
    ///
    /// If the modules are not WGSL.
    pub fn new(device: &wgpu::Device, Program { plan, modules }: &Program) -> Result<Self, Error> {
        let (mut compiled, mut pipelines) = (BTreeMap::new(), Vec::new());
        for step in &plan.steps {
            let (label, Some(Module::Text(text))) = (
                Some(&*step.module),
                modules.get(&step.module).filter(|_| step.module.ends_with(".wgsl")),
            ) else {
                return Err(Error(format!(
                    "`{}` is no WGSL module: plan with `emit` set to WGSL",
                    step.module
                )));
            };
            let compile = || {
                let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
                    label,
                    source: wgpu::ShaderSource::Wgsl(text.into()),
                });
                // No module reads workgroup memory before it writes it.
                let compilation_options = wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                };
                device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label,
                    layout: None,
                    module,
                    entry_point: Some(&step.entry_point),
                    compilation_options,
                    cache: None,
                })
            };
            pipelines.push(
                compiled.entry((&step.module, &step.entry_point)).or_insert_with(compile).clone(),
            );
        }
        let make = |own: &plan::Buffer| {
            let (label, usage) =
                (Some(&*own.name), Usage::STORAGE | Usage::INDIRECT | Usage::COPY_DST);
            let mut contents: Vec<u8> =
                own.initial.iter().flat_map(|word| word.to_le_bytes()).collect();
            if contents.is_empty() {
                return device.create_buffer(&wgpu::BufferDescriptor {
                    label,
                    size: own.bytes,
                    usage,
                    mapped_at_creation: false,
                });
            }
            contents.resize(own.bytes as usize, 0);
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label,
                contents: &contents,
                usage,
            })
        };
        let scratch = plan
            .buffers
            .iter()
            .filter(|own| own.scratch)
            .map(|own| (own.name.clone(), make(own)))
            .collect();
        Ok(Self { device: device.clone(), plan: plan.clone(), pipelines, scratch })
    }

    /// A scratch buffer, by its name in the plan.
    pub fn scratch(&self, name: &str) -> Option<&wgpu::Buffer> {
        self.scratch.get(name)
    }

    /// Takes the caller's buffers, by their names in the plan.
    ///
    /// # Errors
    ///
    /// If one is missing, too small, given twice, or not for storage. The error names it.
    pub fn bind(&self, given: &[(&str, &wgpu::Buffer)]) -> Result<Bound, Error> {
        let find = |name: &str| {
            let refuse = |cause: &str| Error(format!("the buffer `{name}` {cause}"));
            let bytes = self
                .plan
                .buffers
                .iter()
                .find(|own| own.name == name)
                .ok_or_else(|| refuse("is not in the plan"))?
                .bytes;
            let buffer =
                self.scratch(name).or_else(|| Some(given.iter().find(|(own, _)| *own == name)?.1));
            let buffer = buffer.ok_or_else(|| refuse("is missing"))?;
            match given.iter().find(|(other, own)| *other != name && *own == buffer) {
                Some((other, _)) => Err(refuse(&format!("is also given as `{other}`"))),
                None if buffer.size() < bytes => {
                    Err(refuse(&format!("has {} bytes, and needs {bytes}", buffer.size())))
                }
                None if !buffer.usage().contains(Usage::STORAGE) => {
                    Err(refuse("lacks the usage STORAGE"))
                }
                None => Ok((buffer, bytes)),
            }
        };
        given.iter().try_for_each(|(name, _)| find(name).map(drop))?;
        let entry = |own: &plan::Binding| {
            let (buffer, bytes) = find(&own.buffer)?;
            let part = wgpu::BufferBinding {
                buffer,
                offset: own.offset,
                size: NonZero::new(bytes.saturating_sub(own.offset)),
            };
            Ok(wgpu::BindGroupEntry {
                binding: own.binding,
                resource: wgpu::BindingResource::Buffer(part),
            })
        };
        let bind = |(step, pipeline): (&plan::Step, &wgpu::ComputePipeline)| {
            let entries = &step.bindings.iter().map(entry).collect::<Result<Vec<_>, Error>>()?;
            let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries,
            });
            let size = match &step.launch {
                Launch::Workgroups(counts) => Size::Direct(*counts),
                Launch::Indirect(own) => Size::Indirect(find(&own.buffer)?.0.clone(), own.offset),
            };
            Ok((pipeline.clone(), group, size))
        };
        self.plan.steps.iter().zip(&self.pipelines).map(bind).collect::<Result<_, _>>().map(Bound)
    }
}

impl Bound {
    /// Records every step, in a pass of its own.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (pipeline, group, size) in &self.0 {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, group, &[]);
            match size {
                Size::Direct([x, y, z]) => pass.dispatch_workgroups(*x, *y, *z),
                Size::Indirect(buffer, offset) => {
                    pass.dispatch_workgroups_indirect(buffer, *offset)
                }
            }
        }
    }
}
