"""A plan's buffers and resources in one list, so that the recorder treats them alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from ._plans import Plan

# The alignment of a binding's offset that suits every device.
ALIGNMENT = 256


@dataclass(eq=False)
class Slot:
    """One buffer that some steps bind."""

    name: str
    bytes: int
    """Its least size."""
    role: Literal["argument", "scratch", "uniform", "storage"]
    """The last two are a source's resources."""
    initial: list[int] | None = None
    capacity: tuple[str, int] | None = None
    """For a count, the name and the value of the capacity that bounds it."""
    is_written: bool = False
    shared_offset: int | None = None
    """Its offset in a caller's scratch, if it can lie there."""


@dataclass(frozen=True)
class Binding:
    """Where a step finds a slot."""

    group: int
    binding: int
    slot: Slot
    offset: int
    access: Literal["read", "read_write"] | None
    """A plan that an earlier release stored does not say."""


@dataclass(frozen=True)
class Step:
    bindings: list[Binding]
    workgroups: list[int] | None
    indirect: tuple[Slot, int] | None

    def only_writes(self, slot: Slot) -> bool:
        """Whether every use of the slot here, if there is one, is a writable binding."""
        is_indirect = self.indirect is not None and self.indirect[0] is slot
        uses = [binding for binding in self.bindings if binding.slot is slot]
        return not is_indirect and all(use.access == "read_write" for use in uses)


class Layout:
    """A plan's slots, and how each step uses them."""

    def __init__(self, plan: Plan) -> None:
        self._buffers = {buffer["name"]: _buffer_slot(plan, buffer) for buffer in plan["buffers"]}
        self._resources = {}
        for resource in plan.get("resources", []):
            slot = Slot(resource["name"], resource["bytes"], resource["kind"])
            self._resources[slot.name] = Binding(
                1, resource["binding"], slot, 0, resource["access"]
            )

        self.slots = [*self._buffers.values(), *(used.slot for used in self._resources.values())]
        self.steps = [self._step(step) for step in plan["steps"]]
        for step in self.steps:
            for binding in step.bindings:
                binding.slot.is_written |= binding.access != "read" and not binding.slot.capacity

        self.scratch_bytes = 0
        for slot in filter(self._can_share, self.slots):
            slot.shared_offset = self.scratch_bytes
            self.scratch_bytes += -(-slot.bytes // ALIGNMENT) * ALIGNMENT

    def _step(self, step: dict[str, Any]) -> Step:
        bindings = []
        for binding in step["bindings"]:
            slot = self._buffers[binding["buffer"]]
            offset = binding.get("offset", 0)
            bindings.append(Binding(0, binding["binding"], slot, offset, binding.get("access")))
        bindings += [self._resources[name] for name in step.get("resources", [])]
        if indirect := step.get("indirect"):
            return Step(bindings, None, (self._buffers[indirect["buffer"]], indirect["offset"]))
        return Step(bindings, step["workgroups"], None)

    def _can_share(self, slot: Slot) -> bool:
        """Scratch can lie in one shared buffer if it has no initial words, and is only ever bound
        as writable. WebGPU forbids any other use of that buffer in the same dispatch."""
        is_plain_scratch = slot.role == "scratch" and not slot.initial
        return is_plain_scratch and all(step.only_writes(slot) for step in self.steps)


def _buffer_slot(plan: Plan, buffer: dict[str, Any]) -> Slot:
    slot = Slot(buffer["name"], buffer["bytes"], "scratch" if buffer["scratch"] else "argument")
    slot.initial = buffer.get("initial")
    if capacity := buffer.get("capacity"):
        slot.capacity = (capacity, plan["capacities"][capacity]["value"])
    elif slot.name == "count":
        # Plans from earlier releases name no capacities, and this is their only count.
        slot.capacity = ("max_count", plan["max_count"])
    return slot
