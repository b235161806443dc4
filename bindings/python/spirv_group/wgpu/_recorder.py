"""Follows a plan on wgpu-py. It knows no algorithm."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import wgpu

from .. import Program
from .._errors import ArgumentError
from ._arguments import Range, check_arguments, require_usage
from ._dispatch import COPY, Dispatch, Pipeline, bind_copy, bind_step, needs_staging
from ._plans import Plan, check_requirements, resized
from ._slots import Layout, Slot


class Recorder:
    """A program's pipelines and scratch.

    It raises LinkError if the device lacks a feature or a limit that the plan needs.
    """

    def __init__(
        self, device: wgpu.GPUDevice, program: Program, label: str = "spirv-group"
    ) -> None:
        self.device = device
        self.label = label
        self._is_destroyed = False
        self._load(program)

    @property
    def plan(self) -> Plan:
        """What plan.json holds, with the sizes of the present capacities."""
        return self._plan

    @property
    def scratch_bytes(self) -> int:
        """The size of a `scratch` buffer, which any number of recorders can share. It may be 0."""
        return self._layout.scratch_bytes

    def resize(self, **capacities: int) -> None:
        """Changes capacities, such as `max_count`. What was encoded before is not affected."""
        self._adopt(resized(self._plan, capacities))

    def encode(
        self,
        target: wgpu.GPUCommandEncoder | wgpu.GPUComputePassEncoder,
        buffers: Mapping[str, Any] | None = None,
        /,
        *,
        label: str | None = None,
        timestamp_writes: Mapping[str, Any] | None = None,
        **named: object,
    ) -> None:
        """Records the plan in a pass of its own, or into an open compute pass.

        The buffers are a dict, or keywords: the plan's by name, a source's resources by their names
        there, and perhaps `scratch`. Each is a GPUBuffer, or a dict with `buffer`, `offset` and
        `size`. A count may be a plain number.
        """
        if self._is_destroyed:
            raise ArgumentError("the recorder is destroyed")
        if not isinstance(target, (wgpu.GPUCommandEncoder, wgpu.GPUComputePassEncoder)):
            raise TypeError("`encode` takes a GPUCommandEncoder or a GPUComputePassEncoder first")
        if timestamp_writes is not None and isinstance(target, wgpu.GPUComputePassEncoder):
            raise ArgumentError(
                "`timestamp_writes` needs an encoder, since an open pass has its own"
            )

        # Everything that can raise comes first, so that a refusal leaves the encoder usable.
        dispatches = self._bind({**(buffers or {}), **named})
        label = label or self.label
        if isinstance(target, wgpu.GPUComputePassEncoder):
            target.push_debug_group(label)
            for dispatch in dispatches:
                dispatch.record(target)
            target.pop_debug_group()
        else:
            compute_pass = target.begin_compute_pass(label=label, timestamp_writes=timestamp_writes)
            for dispatch in dispatches:
                dispatch.record(compute_pass)
            compute_pass.end()

    def destroy(self) -> None:
        """Lets go of the scratch. wgpu frees it once the commands that use it have finished."""
        self._is_destroyed = True
        self._adopt(self._plan)

    def _load(self, program: Program) -> None:
        check_requirements(self.device, program.plan)
        compiled: dict[tuple[str, str], Pipeline] = {}
        pipelines = []
        for step in program.plan["steps"]:
            name = step["module"]
            code = program.modules.get(name)
            if not name.endswith(".wgsl") or not isinstance(code, str):
                raise ArgumentError(f'`{name}` is no WGSL module: plan with emit="wgsl"')
            key = (name, step["entry_point"])
            if key not in compiled:
                compiled[key] = self._compile(name, code, step["entry_point"])
            pipelines.append(compiled[key])
        self._pipelines = pipelines
        self._adopt(program.plan)

    def _compile(self, name: str, code: str, entry_point: str) -> Pipeline:
        try:
            return Pipeline(self.device, f"{self.label}: {name}", code, entry_point)
        except wgpu.GPUError as error:
            raise ArgumentError(
                f"the device cannot run the plan: {error}", kind="target"
            ) from error

    def _adopt(self, plan: Plan) -> None:
        check_requirements(self.device, plan)
        self._plan = plan
        self._layout = Layout(plan)
        # Scratch and staging copies. Each is made when first needed.
        self._buffers: dict[Slot, wgpu.GPUBuffer] = {}
        # The last arguments with their dispatches, so that encoding them again makes nothing.
        self._last: tuple[object, list[Dispatch]] = (None, [])

    @cached_property
    def _copy_pipeline(self) -> Pipeline:
        return self._compile("copy", COPY, "copy")

    def _bind(self, given: Mapping[str, Any]) -> list[Dispatch]:
        arguments = check_arguments(self._layout, given)
        if arguments != self._last[0]:
            by_slot, scratch = arguments
            ranges = {
                slot: self._place(slot, by_slot.get(slot), scratch) for slot in self._layout.slots
            }
            self._last = (arguments, self._bind_ranges(ranges))
        return self._last[1]

    def _place(self, slot: Slot, argument: Range | int | None, scratch: Range | None) -> Range:
        if isinstance(argument, Range):
            return argument
        if argument is not None:
            # Each number has a buffer of its own, so two counts in one submission do not meet.
            return Range(self._make_buffer(slot.name, slot.bytes, [argument]), 0, slot.bytes)
        if scratch and slot.shared_offset is not None:
            return Range(scratch.buffer, scratch.offset + slot.shared_offset, slot.bytes)
        return self._private_range(slot, slot.bytes)

    def _bind_ranges(self, ranges: dict[Slot, Range]) -> list[Dispatch]:
        steps = self._layout.steps
        dispatches = []
        copies_back = []
        for slot in self._layout.slots:
            if slot.role == "scratch" or not needs_staging(slot, ranges, steps, self.device.limits):
                continue
            original = ranges[slot]
            require_usage(slot.name, original, "STORAGE")
            ranges[slot] = staged = self._private_range(slot, original.size)
            # Even an output is copied in, so that what the steps leave alone stays as it was.
            dispatches.append(bind_copy(self._copy_pipeline, original, staged))
            if slot.is_written:
                copies_back.append(bind_copy(self._copy_pipeline, staged, original))
        for step, pipeline in zip(steps, self._pipelines):
            dispatches.append(bind_step(step, pipeline, ranges))
        return dispatches + copies_back

    def _private_range(self, slot: Slot, size: int) -> Range:
        if slot not in self._buffers or self._buffers[slot].size < size:
            self._buffers[slot] = self._make_buffer(slot.name, size, slot.initial)
        return Range(self._buffers[slot], 0, size)

    def _make_buffer(self, name: str, size: int, initial: Sequence[int] | None) -> wgpu.GPUBuffer:
        usage = "STORAGE | UNIFORM | INDIRECT | COPY_DST"
        buffer = self.device.create_buffer(label=f"{self.label}: {name}", size=size, usage=usage)
        if initial:
            self.device.queue.write_buffer(buffer, 0, struct.pack(f"<{len(initial)}I", *initial))
        return buffer
