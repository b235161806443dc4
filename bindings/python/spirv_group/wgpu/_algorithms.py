"""A class for each algorithm, which plans it for a device."""

from __future__ import annotations

from typing import Any, ClassVar

import wgpu

from .. import Options, Program, plan
from .._errors import ArgumentError, LinkError
from ._plans import SUBGROUP_FEATURES, check_changes
from ._recorder import Recorder

# The classes of operation that wgpu's subgroups have.
SUBGROUP_OPS = "vote,arithmetic,ballot,shuffle,shuffle-relative,quad"
# The tuning for each PCI vendor id.
TUNINGS: dict[int, Any] = {0x1002: "amd", 0x10DE: "nvidia", 0x106B: "apple", 0x5143: "adreno"}
# A plan's workgroups are no larger than this on any device, so a higher limit changes nothing.
PLAN_INVOCATIONS = 256


def target_of(device: wgpu.GPUDevice) -> Options:
    info = device.adapter.info
    is_cpu = info.get("adapter_type") == "CPU"
    invocations = device.limits["max-compute-invocations-per-workgroup"]
    return Options(
        emit="wgsl",
        subgroup_ops=SUBGROUP_OPS if SUBGROUP_FEATURES & set(device.features) else "none",
        max_shared_memory=device.limits["max-compute-workgroup-storage-size"],
        max_workgroup_size=invocations if invocations < PLAN_INVOCATIONS else None,
        tune="cpu" if is_cpu else TUNINGS.get(info.get("vendor_id", 0)),
    )


class Algorithm(Recorder):
    """The keywords are the flags of `spirv-group plan`. `keys` is another name for `type`."""

    algorithm: ClassVar[str]

    def __init__(
        self, device: wgpu.GPUDevice, *, label: str | None = None, **request: object
    ) -> None:
        super().__init__(device, self._plan_for(device, request), label or self.algorithm)
        self._request = request

    def resize(self, **capacities: int) -> None:
        """Growing past what the modules serve, as out of a one-tile plan, compiles a new plan."""
        request = {**self._request, **capacities}
        bounds = self.plan.get("capacities", {})
        changes = check_changes(self.plan, capacities)
        if any(value > bounds[name]["most"] for name, value in changes.items()):
            self._load(self._plan_for(self.device, request))
        else:
            super().resize(**capacities)
        self._request = request

    def _plan_for(self, device: wgpu.GPUDevice, given: dict[str, Any]) -> Program:
        request = {
            "max_buffer_bytes": device.limits["max-storage-buffer-binding-size"],
            "max_storage_buffers": device.limits["max-storage-buffers-per-shader-stage"],
            **given,
            "algorithm": self.algorithm,
        }
        if "keys" in given and "type" in given:
            raise ArgumentError("`keys` is another name for `type`, so give only one of them")
        says_keys = "keys" in given or (self.algorithm == "sort" and "type" not in given)
        if says_keys:
            request["type"] = request.pop("keys", None)
        try:
            return plan(request, **target_of(device))
        except LinkError as error:
            if says_keys and "`type`" in error.message:
                message = error.message.replace("`type`", "`keys`")
                raise ArgumentError(message, *error.args[1:]) from None
            raise


class Sort(Algorithm):
    """Sorts `keys` stably, and any `values` with them."""

    algorithm = "sort"


class Scan(Algorithm):
    """Writes each prefix of `input` to `output`."""

    algorithm = "scan"


class Reduce(Algorithm):
    """Writes the fold of `input` to `output`."""

    algorithm = "reduce"


class Compact(Algorithm):
    """Copies some of `input` to `output`, in order, and writes how many to `kept`."""

    algorithm = "compact"


class TopK(Algorithm):
    """Writes the `k` greatest `keys` of each row to `top_keys` and `top_indices`."""

    algorithm = "top-k"


class Runs(Algorithm):
    """Finds the runs of equal neighbours in `keys`."""

    algorithm = "runs"


class Histogram(Algorithm):
    """Counts the elements of `input` in each of `bins` equal ranges."""

    algorithm = "histogram"


class Expand(Algorithm):
    """Gives each element of `input` as many slots of `output` as its value."""

    algorithm = "expand"


class Search(Algorithm):
    """Finds where each of `queries` belongs among the sorted `keys`."""

    algorithm = "search"


class Merge(Algorithm):
    """Merges the sorted `keys` and `second` into `output`, stably."""

    algorithm = "merge"
