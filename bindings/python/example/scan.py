"""Scans a buffer on the first WebGPU device, by following a plan. Needs `pip install wgpu`."""

from array import array
from itertools import accumulate

import spirv_group
import wgpu

data = array("I", (i * 7 % 23 for i in range(100_000)))
program = spirv_group.plan(
    {"algorithm": "scan", "type": "u32", "max_count": len(data)}, emit="wgsl"
)

device = wgpu.gpu.request_adapter_sync().request_device_sync()
buffers = {}
for own in program.plan["buffers"]:
    usage = "STORAGE | INDIRECT | COPY_SRC | COPY_DST"
    buffers[own["name"]] = device.create_buffer(size=own["bytes"], usage=usage)
    if "initial" in own:
        device.queue.write_buffer(buffers[own["name"]], 0, array("I", own["initial"]))
device.queue.write_buffer(buffers["input"], 0, data)
device.queue.write_buffer(buffers["count"], 0, array("I", [len(data)]))

encoder = device.create_command_encoder()
commands = encoder.begin_compute_pass()
for step in program.plan["steps"]:
    module = device.create_shader_module(code=program.modules[step["module"]])
    stage = {"module": module, "entry_point": step["entry_point"]}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    entries = []
    for own in step["bindings"]:
        buffer, offset = buffers[own["buffer"]], own.get("offset", 0)
        resource = {"buffer": buffer, "offset": offset, "size": buffer.size - offset}
        entries.append({"binding": own["binding"], "resource": resource})
    layout = pipeline.get_bind_group_layout(0)
    commands.set_pipeline(pipeline)
    commands.set_bind_group(0, device.create_bind_group(layout=layout, entries=entries))
    if indirect := step.get("indirect"):
        commands.dispatch_workgroups_indirect(buffers[indirect["buffer"]], indirect["offset"])
    else:
        commands.dispatch_workgroups(*step["workgroups"])
commands.end()
device.queue.submit([encoder.finish()])

if device.queue.read_buffer(buffers["output"]).cast("I").tolist() != list(accumulate(data)):
    raise SystemExit("the sums are wrong")
print(f"{len(data)} sums are right")
