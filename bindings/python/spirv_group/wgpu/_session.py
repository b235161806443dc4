"""Runs algorithms on arrays: the default device, the cache of pipelines, and transfers."""

from __future__ import annotations

import threading
from functools import cache, lru_cache
from typing import Any

import numpy as np
import wgpu
from numpy.typing import DTypeLike, NDArray

from .._errors import LinkError
from ._algorithms import Algorithm
from ._plans import SUBGROUP_FEATURES

# How many different requests keep their pipelines.
CACHED_REQUESTS = 64
# The options that a recorder can change without compiling.
CAPACITIES = {"max_count", "max_queries"}
USAGE = "STORAGE | COPY_SRC | COPY_DST"

# The cached recorders are shared, and each call resizes the one that it uses.
_lock = threading.Lock()


@cache
def default_device() -> wgpu.GPUDevice:
    """The device that the functions on arrays use unless they are given one."""
    try:
        adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
    except RuntimeError as error:
        raise LinkError(f"there is no WebGPU device: {error}", kind="target") from error
    subgroups = sorted(SUBGROUP_FEATURES & set(adapter.features))
    return adapter.request_device_sync(required_features=subgroups)


@lru_cache(maxsize=CACHED_REQUESTS)
def _cache_entry(*key: object) -> list[Algorithm]:
    """The place for one request's recorder, which is empty until that is first made."""
    return []


class Session:
    """Some algorithms that run one after another, with their buffers left on the device."""

    def __init__(self, device: wgpu.GPUDevice | None) -> None:
        self.device = device or default_device()

    def run(
        self, algorithm: type[Algorithm], request: dict[str, Any], **given: object
    ) -> dict[str, Any]:
        """Uploads each array that is given, makes the plan's other buffers, and gives them all."""
        capacities = {name: request[name] for name in CAPACITIES & request.keys()}
        options = frozenset(item for item in request.items() if item[0] not in CAPACITIES)
        with _lock:
            entry = _cache_entry(self.device, algorithm.algorithm, options)
            if not entry:
                entry.append(algorithm(self.device, **request))
            recorder = entry[0]
            recorder.resize(**capacities)

            buffers = {
                buffer["name"]: self._provide(buffer["bytes"], given.get(buffer["name"]))
                for buffer in recorder.plan["buffers"]
                if not buffer["scratch"]
            }
            encoder = self.device.create_command_encoder()
            recorder.encode(encoder, buffers)
            self.device.queue.submit([encoder.finish()])
            # A cached recorder keeps its pipelines, but not the scratch of its largest call.
            recorder.resize(**dict.fromkeys(capacities, 0))
        return buffers

    def read(self, buffer: wgpu.GPUBuffer, dtype: DTypeLike, count: int) -> NDArray[Any]:
        """The first elements of a buffer. There must be at least one."""
        data = self.device.queue.read_buffer(buffer, 0, count * np.dtype(dtype).itemsize)
        return np.frombuffer(data, dtype)

    def _provide(self, size: int, given: object) -> object:
        """A buffer that holds an array, or a new one for nothing. Anything else is kept."""
        if given is not None and not isinstance(given, np.ndarray):
            return given
        buffer = self.device.create_buffer(size=size, usage=USAGE)
        if given is not None:
            self.device.queue.write_buffer(buffer, 0, np.ascontiguousarray(given).reshape(-1))
        return buffer
