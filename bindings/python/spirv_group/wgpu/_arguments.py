"""Checks what a caller gives for a plan's buffers. Every error names the buffer."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import Any, NamedTuple

import wgpu

from .._errors import ArgumentError
from ._plans import whole_number
from ._slots import ALIGNMENT, Layout, Slot


class Range(NamedTuple):
    """Some bytes of a buffer."""

    buffer: wgpu.GPUBuffer
    offset: int
    size: int

    def overlaps(self, other: Range) -> bool:
        start = max(self.offset, other.offset)
        end = min(self.offset + self.size, other.offset + other.size)
        return self.buffer is other.buffer and start < end


class Use(NamedTuple):
    name: str
    range: Range
    is_written: bool


def refuse(name: str, cause: str) -> ArgumentError:
    return ArgumentError(f"the buffer `{name}` {cause}")


def require_usage(name: str, given: Range, usage: str) -> None:
    if not given.buffer.usage & getattr(wgpu.BufferUsage, usage):
        raise refuse(name, f"lacks the usage {usage}")


def check_arguments(
    layout: Layout, given: Mapping[str, Any]
) -> tuple[dict[Slot, Range | int], Range | None]:
    """Gives the count or the range of each of the caller's slots, and the caller's scratch."""
    callers = [slot for slot in layout.slots if slot.role != "scratch"]
    names = {slot.name for slot in callers}
    for name, argument in given.items():
        if argument is not None and name != "scratch" and name not in names:
            raise refuse(name, "is not in the plan")

    by_slot: dict[Slot, Range | int] = {}
    uses = []
    for slot in callers:
        argument = given.get(slot.name)
        if argument is None:
            raise refuse(slot.name, "is missing")
        if slot.capacity and not isinstance(argument, wgpu.GPUBuffer | Mapping):
            by_slot[slot] = _check_count(slot.name, argument, *slot.capacity)
            continue
        whole = _check_range(slot.name, argument, slot.bytes, 4)
        require_usage(slot.name, whole, "UNIFORM" if slot.role == "uniform" else "STORAGE")
        # A source's storage buffer may end in an array of any length, so all of it is bound.
        size = whole.size - whole.size % 4 if slot.role == "storage" else slot.bytes
        by_slot[slot] = bound = whole._replace(size=size)
        uses.append(Use(slot.name, bound, slot.is_written))

    scratch = None
    # A user's source may have taken the name for a resource.
    if given.get("scratch") is not None and "scratch" not in names:
        whole = _check_range("scratch", given["scratch"], layout.scratch_bytes, ALIGNMENT)
        require_usage("scratch", whole, "STORAGE")
        scratch = whole._replace(size=layout.scratch_bytes)
        uses.append(Use("scratch", scratch, True))

    for first, second in combinations(uses, 2):
        if (first.is_written or second.is_written) and first.range.overlaps(second.range):
            raise refuse(first.name, f"is also given as `{second.name}`, and their ranges overlap")
    return by_slot, scratch


def _check_count(name: str, given: object, capacity: str, most: int) -> int:
    count = whole_number(name, given)
    if count > most:
        raise ArgumentError(f"`{name}` is {count}, and `{capacity}` is {most}")
    return count


def _check_range(name: str, argument: object, least_bytes: int, alignment: int) -> Range:
    fields = argument if isinstance(argument, Mapping) else {"buffer": argument}
    buffer = fields.get("buffer")
    if not isinstance(buffer, wgpu.GPUBuffer):
        raise refuse(name, "must be a GPUBuffer, or a dict with `buffer`, `offset` and `size`")
    for key in fields:
        if key not in Range._fields:
            raise refuse(name, f"has the key {key!r}, which is not `buffer`, `offset` or `size`")
    offset = whole_number(f"{name}['offset']", fields.get("offset") or 0)
    if offset % alignment != 0:
        raise refuse(name, f"has the offset {offset}, which is no multiple of {alignment}")

    size = max(buffer.size - offset, 0)
    if fields.get("size") is not None:
        size = whole_number(f"{name}['size']", fields["size"])
    if offset + size > buffer.size:
        raise refuse(name, f"has a range that runs past its {buffer.size} bytes")
    if size < least_bytes:
        raise refuse(name, f"has {size} bytes, and needs {least_bytes}")
    return Range(buffer, offset, size)
