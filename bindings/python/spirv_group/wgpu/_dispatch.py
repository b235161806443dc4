"""Pipelines, dispatches, and copies of the ranges that WebGPU cannot bind as they are.

A binding's offset must be aligned, and one dispatch cannot bind a buffer as both read-only and
writable, even in separate ranges. Such a range is staged: the steps use a copy of it, which is made
before them and, if they write it, copied back after. A shader does the copying, since an open
compute pass takes no copy commands.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import wgpu

from ._arguments import Range
from ._slots import ALIGNMENT, Slot, Step

# Copies the last words of one binding to the last words of another, as many as the shorter has.
COPY = """
@group(0) @binding(0) var<storage> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@compute @workgroup_size(64)
fn copy(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let words = min(arrayLength(&source), arrayLength(&destination));
    for (var word = id.x; word < words; word += 64u * workgroups.x) {
        let value = source[arrayLength(&source) - words + word];
        destination[arrayLength(&destination) - words + word] = value;
    }
}"""
# The bytes that one workgroup of the copy moves in each turn of its loop.
BYTES_PER_WORKGROUP = 64 * 4
# Enough workgroups to fill any GPU. Each loops over a longer range.
MAX_WORKGROUPS = 4096


class Pipeline:
    def __init__(self, device: wgpu.GPUDevice, label: str, code: str, entry_point: str) -> None:
        self._device = device
        module = device.create_shader_module(label=label, code=code)
        stage = {"module": module, "entry_point": entry_point}
        self.compiled = device.create_compute_pipeline(label=label, layout="auto", compute=stage)

    def bind_group(self, group: int, ranges: Mapping[int, Range]) -> wgpu.GPUBindGroup:
        entries = [
            {"binding": number, "resource": part._asdict()} for number, part in ranges.items()
        ]
        layout = self.compiled.get_bind_group_layout(group)
        return self._device.create_bind_group(layout=layout, entries=entries)


@dataclass(frozen=True)
class Dispatch:
    pipeline: Pipeline
    groups: list[wgpu.GPUBindGroup]
    workgroups: Sequence[int] | None
    indirect: tuple[wgpu.GPUBuffer, int] | None = None

    def record(self, compute_pass: wgpu.GPUComputePassEncoder) -> None:
        compute_pass.set_pipeline(self.pipeline.compiled)
        for number, group in enumerate(self.groups):
            compute_pass.set_bind_group(number, group)
        if self.indirect:
            compute_pass.dispatch_workgroups_indirect(*self.indirect)
        elif self.workgroups:
            compute_pass.dispatch_workgroups(*self.workgroups)


def bind_step(step: Step, pipeline: Pipeline, ranges: Mapping[Slot, Range]) -> Dispatch:
    by_group: dict[int, dict[int, Range]] = {0: {}}
    for binding in step.bindings:
        buffer, offset, size = ranges[binding.slot]
        part = Range(buffer, offset + binding.offset, size - binding.offset)
        by_group.setdefault(binding.group, {})[binding.binding] = part
    groups = [pipeline.bind_group(group, parts) for group, parts in by_group.items()]
    if step.indirect:
        slot, offset = step.indirect
        return Dispatch(pipeline, groups, None, (ranges[slot].buffer, offset))
    return Dispatch(pipeline, groups, step.workgroups)


def needs_staging(
    slot: Slot, ranges: Mapping[Slot, Range], steps: Sequence[Step], limits: Mapping[str, int]
) -> bool:
    """Whether a slot's range must be staged, given where every slot is now."""

    def reads_a_written_buffer(step: Step) -> bool:
        is_read = any(use.slot is slot and use.access != "read_write" for use in step.bindings)
        written = [
            use.slot for use in step.bindings if use.slot is not slot and use.access != "read"
        ]
        return is_read and any(ranges[other].buffer is ranges[slot].buffer for other in written)

    kind = "uniform" if slot.role == "uniform" else "storage"
    is_aligned = ranges[slot].offset % limits[f"min-{kind}-buffer-offset-alignment"] == 0
    return not is_aligned or any(map(reads_a_written_buffer, steps))


def bind_copy(pipeline: Pipeline, source: Range, destination: Range) -> Dispatch:
    """A dispatch of COPY between two ranges of the same size."""

    def aligned(part: Range) -> Range:
        lead = part.offset % ALIGNMENT
        return Range(part.buffer, part.offset - lead, part.size + lead)

    group = pipeline.bind_group(0, {0: aligned(source), 1: aligned(destination)})
    workgroups = min(-(-source.size // BYTES_PER_WORKGROUP), MAX_WORKGROUPS)
    return Dispatch(pipeline, [group], (workgroups, 1, 1))
