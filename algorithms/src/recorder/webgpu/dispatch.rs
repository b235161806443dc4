//! Pipelines, and dispatches that are ready to be recorded.

use crate::recorder::arguments::Range;
use std::num::NonZero;

/// Some bytes of a wgpu buffer.
pub type Bytes = Range<wgpu::Buffer>;

/// A program on some buffers. It can be encoded any number of times, and allocates nothing.
#[derive(Debug)]
pub struct Bound {
    pub(super) dispatches: Vec<Dispatch>,
}

#[derive(Debug)]
pub(super) struct Dispatch {
    pub pipeline: wgpu::ComputePipeline,
    pub groups: Vec<wgpu::BindGroup>,
    pub size: Size,
}

#[derive(Debug)]
pub(super) enum Size {
    Direct([u32; 3]),
    Indirect(wgpu::Buffer, u64),
}

impl Bound {
    /// Records every step, in a compute pass of its own.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        self.encode_with(encoder, &wgpu::ComputePassDescriptor::default());
    }

    /// As [`encode`](Self::encode), with a label and timestamp writes for the pass.
    pub fn encode_with(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        descriptor: &wgpu::ComputePassDescriptor,
    ) {
        self.encode_in(&mut encoder.begin_compute_pass(descriptor));
    }

    /// Records every step into an open pass. It changes the pass's pipeline, and groups 0 and 1.
    pub fn encode_in(&self, pass: &mut wgpu::ComputePass) {
        for dispatch in &self.dispatches {
            pass.set_pipeline(&dispatch.pipeline);
            for (number, group) in (0..).zip(&dispatch.groups) {
                pass.set_bind_group(number, group, &[]);
            }
            match &dispatch.size {
                Size::Direct([x, y, z]) => pass.dispatch_workgroups(*x, *y, *z),
                Size::Indirect(buffer, offset) => {
                    pass.dispatch_workgroups_indirect(buffer, *offset)
                }
            }
        }
    }
}

pub(super) fn compile(
    device: &wgpu::Device,
    label: &str,
    source: &str,
    entry_point: &str,
) -> wgpu::ComputePipeline {
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some(label),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    // No module reads workgroup memory before it writes it.
    let compilation_options = wgpu::PipelineCompilationOptions {
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(label),
        layout: None,
        module: &module,
        entry_point: Some(entry_point),
        compilation_options,
        cache: None,
    })
}

/// One of a pipeline's bind groups, from the number and the bytes of each binding.
pub(super) fn bind_group(
    device: &wgpu::Device,
    pipeline: &wgpu::ComputePipeline,
    group: u32,
    bindings: &[(u32, Bytes)],
) -> wgpu::BindGroup {
    let entries = bindings.iter().map(|(binding, bytes)| wgpu::BindGroupEntry {
        binding: *binding,
        resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &bytes.buffer,
            offset: bytes.offset,
            size: NonZero::new(bytes.size),
        }),
    });
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(group),
        entries: &entries.collect::<Vec<_>>(),
    })
}
