//! Ranges that WebGPU cannot bind as they are.
//!
//! A binding's offset must be aligned, and one dispatch cannot bind a buffer as both read-only and
//! writable, even in separate ranges. Such a range is staged: the steps use a copy of it, which is
//! made before them and, if they write it, copied back after. A shader does the copying, since an
//! open compute pass takes no copy commands.

use super::dispatch::{self, Bytes, Dispatch, Size};
use crate::{
    plan::Access,
    recorder::slots::{ALIGNMENT, Slots},
};

/// The bytes that one workgroup of `copy.wgsl` moves in each turn of its loop.
const BYTES_PER_WORKGROUP: u64 = 64 * 4;
/// Enough workgroups to fill any GPU. Each loops over a longer range.
const MAX_WORKGROUPS: u64 = 4096;

/// Whether the slot's range must be staged, given where every slot is now.
pub fn is_needed(slots: &Slots, ranges: &[Bytes], slot: usize, limits: &wgpu::Limits) -> bool {
    let alignment = if slots.all[slot].is_uniform() {
        limits.min_uniform_buffer_offset_alignment
    } else {
        limits.min_storage_buffer_offset_alignment
    };
    let reads_a_written_buffer = slots.steps.iter().any(|step| {
        let mut bindings = step.bindings.iter();
        let is_read = bindings.any(|it| it.slot == slot && it.access != Some(Access::ReadWrite));
        let mut writers = step.bindings.iter().filter(|it| it.access != Some(Access::Read));
        is_read
            && writers.any(|it| it.slot != slot && ranges[it.slot].buffer == ranges[slot].buffer)
    });
    !ranges[slot].offset.is_multiple_of(alignment.into()) || reads_a_written_buffer
}

pub fn compile_copy(device: &wgpu::Device) -> wgpu::ComputePipeline {
    dispatch::compile(device, "copy.wgsl", include_str!("copy.wgsl"), "copy")
}

/// A dispatch that copies between two ranges of the same size.
pub fn copy(
    device: &wgpu::Device,
    pipeline: &wgpu::ComputePipeline,
    source: &Bytes,
    destination: &Bytes,
) -> Dispatch {
    let bindings = [(0, aligned(source)), (1, aligned(destination))];
    let workgroups = source.size.div_ceil(BYTES_PER_WORKGROUP).min(MAX_WORKGROUPS);
    Dispatch {
        pipeline: pipeline.clone(),
        groups: vec![dispatch::bind_group(device, pipeline, 0, &bindings)],
        size: Size::Direct([workgroups as u32, 1, 1]),
    }
}

/// The range, with its start moved down to an offset that can be bound.
fn aligned(range: &Bytes) -> Bytes {
    let lead = range.offset % ALIGNMENT;
    Bytes { buffer: range.buffer.clone(), offset: range.offset - lead, size: range.size + lead }
}
