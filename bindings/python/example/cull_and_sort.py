"""Keeps the visible depths, and sorts them."""

import numpy as np
import wgpu
from spirv_group.wgpu import Compact, Sort

COUNT = 100_000

device = wgpu.gpu.request_adapter_sync().request_device_sync()

# Create.
compact = Compact(device, type=np.float32, max_count=COUNT)
sort = Sort(device, keys=np.float32, max_count=COUNT)


def upload(data: np.ndarray) -> wgpu.GPUBuffer:
    return device.create_buffer_with_data(data=data, usage="STORAGE | INDIRECT | COPY_SRC")


depths = (np.arange(COUNT) * 7919 % COUNT - COUNT // 2).astype(np.float32)
flags = (depths >= 0).astype(np.uint32)
visible = upload(np.zeros(COUNT, np.float32))
draw = upload(np.array([6, 0, 0, 0], np.uint32))
scratch = device.create_buffer(size=max(compact.scratch_bytes, sort.scratch_bytes), usage="STORAGE")

# Record. The compaction writes its count into the draw's arguments, and the sort reads it there.
instances = {"buffer": draw, "offset": 4, "size": 4}
encoder = device.create_command_encoder()
compact.encode(
    encoder,
    input=upload(depths),
    flags=upload(flags),
    count=COUNT,
    output=visible,
    kept=instances,
    scratch=scratch,
)
sort.encode(encoder, keys=visible, count=instances, scratch=scratch)
device.queue.submit([encoder.finish()])

# Synchronise and read back. `read_buffer` waits for what was submitted.
kept = np.frombuffer(device.queue.read_buffer(draw), np.uint32)[1]
ordered = np.frombuffer(device.queue.read_buffer(visible), np.float32)[:kept]
print(f"{kept} depths are visible, and {np.sum(ordered == np.arange(kept))} are in order")
