"""A conformance worker that runs WGSL in wgpu-py:

    spirv-group-conform run --backend webgpu --worker 'python3 conformance/workers/wgpu_py.py'

It stands for Firefox and Deno, which compile standard WGSL with a released naga. Like them it
offers no subgroups, because naga refuses `enable subgroups;`. docs/conformance.md has the protocol.
"""

import json
import sys
import time
from array import array
from pathlib import Path
from typing import Any

import wgpu

USAGE = "STORAGE | UNIFORM | INDIRECT | COPY_SRC | COPY_DST"
ADAPTER = wgpu.gpu.request_adapter_sync()
HAS_HALVES = "shader-f16" in ADAPTER.features
DEVICE = ADAPTER.request_device_sync(
    required_features=["shader-f16"] if HAS_HALVES else [], required_limits=ADAPTER.limits
)


def describe_device() -> dict[str, Any]:
    limits = ADAPTER.limits
    return {
        "backend": "webgpu",
        "name": ADAPTER.info["device"],
        # The runner gives wgpu's own dialect to a driver whose name starts with "wgpu".
        "driver": f"naga in wgpu-py {wgpu.__version__}",
        "is_cpu": ADAPTER.info["adapter_type"] == "CPU",
        "spirv_minor": 6,
        "subgroup_sizes": [],
        "subgroup_operations": [],
        "features": ["shaderFloat16", "storageBuffer16BitAccess"] if HAS_HALVES else [],
        "max_invocations": limits["max-compute-invocations-per-workgroup"],
        "max_shape": [limits[f"max-compute-workgroup-size-{axis}"] for axis in "xyz"],
        "shared_memory_bytes": limits["max-compute-workgroup-storage-size"],
    }


def compile_pipeline(
    text: str, entry_point: str, overrides: dict[str, float]
) -> wgpu.GPUComputePipeline:
    module = DEVICE.create_shader_module(code=text)
    stage = {"module": module, "entry_point": entry_point, "constants": overrides}
    return DEVICE.create_compute_pipeline(layout="auto", compute=stage)


def bind(
    commands: wgpu.GPUComputePassEncoder,
    pipeline: wgpu.GPUComputePipeline,
    group: int,
    ranges: list[tuple[int, wgpu.GPUBuffer, int]],
) -> None:
    """Binds one group. Each range is a binding number, a buffer and an offset into it."""
    entries = [
        {
            "binding": binding,
            "resource": {"buffer": buffer, "offset": offset, "size": buffer.size - offset},
        }
        for binding, buffer, offset in ranges
    ]
    layout = pipeline.get_bind_group_layout(group)
    commands.set_bind_group(group, DEVICE.create_bind_group(layout=layout, entries=entries))


def run(job: dict[str, Any]) -> list[int]:
    pipeline = compile_pipeline(job["text"], job["entry_point"], job["overrides"])
    input_buffer = DEVICE.create_buffer_with_data(data=array("I", job["input"]), usage=USAGE)
    output_buffer = DEVICE.create_buffer_with_data(data=array("I", job["output"]), usage=USAGE)
    encoder = DEVICE.create_command_encoder()
    commands = encoder.begin_compute_pass()
    commands.set_pipeline(pipeline)
    bind(commands, pipeline, 0, [(0, input_buffer, 0), (1, output_buffer, 0)])
    commands.dispatch_workgroups(job["groups"])
    commands.end()
    DEVICE.queue.submit([encoder.finish()])
    return list(DEVICE.queue.read_buffer(output_buffer).cast("I"))


def submit_plan(plan: dict[str, Any], pipelines: dict[str, Any], buffers: dict[str, Any]) -> None:
    encoder = DEVICE.create_command_encoder()
    commands = encoder.begin_compute_pass()
    for step in plan["steps"]:
        pipeline = pipelines[step["module"]]
        commands.set_pipeline(pipeline)
        ranges = [
            (entry["binding"], buffers[entry["buffer"]], entry.get("offset", 0))
            for entry in step["bindings"]
        ]
        bind(commands, pipeline, 0, ranges)
        # The buffers that the user's source declares are in group 1.
        resources = [
            (resource["binding"], buffers[resource["name"]], 0)
            for resource in plan.get("resources", [])
            if resource["name"] in step.get("resources", [])
        ]
        if resources:
            bind(commands, pipeline, 1, resources)
        if indirect := step.get("indirect"):
            commands.dispatch_workgroups_indirect(buffers[indirect["buffer"]], indirect["offset"])
        else:
            commands.dispatch_workgroups(*step["workgroups"])
    commands.end()
    DEVICE.queue.submit([encoder.finish()])


def run_plan(job: dict[str, Any]) -> list[float]:
    """Runs a plan once for each set of files. The seconds include reading the results back."""
    plan = job["program"]["plan"]
    entry_points = {step["module"]: step["entry_point"] for step in plan["steps"]}
    pipelines = {
        module: compile_pipeline(job["program"]["modules"][module], entry_point, {})
        for module, entry_point in entry_points.items()
    }
    buffers = {}
    for described in plan["buffers"] + plan.get("resources", []):
        name = described["name"]
        sizes = [Path(files[name]).stat().st_size for files in job["runs"] if name in files]
        buffers[name] = DEVICE.create_buffer(size=max([described["bytes"], *sizes]), usage=USAGE)
        if initial := described.get("initial"):
            DEVICE.queue.write_buffer(buffers[name], 0, array("I", initial))
    scratch = {described["name"] for described in plan["buffers"] if described["scratch"]}

    seconds = []
    for files in job["runs"]:
        for name, path in files.items():
            DEVICE.queue.write_buffer(buffers[name], 0, Path(path).read_bytes())
        start = time.perf_counter()
        submit_plan(plan, pipelines, buffers)
        for name in files.keys() - scratch:
            Path(files[name]).write_bytes(DEVICE.queue.read_buffer(buffers[name]))
        seconds.append(time.perf_counter() - start)
    return seconds


def answer(request: str | dict[str, Any]) -> object:
    if isinstance(request, str):
        return [describe_device()]
    return run(request["Run"][1]) if "Run" in request else run_plan(request["RunPlan"][1])


def main() -> None:
    message_file = Path(sys.argv[1])
    for _ in sys.stdin:
        reply: dict[str, object]
        try:
            reply = {"Ok": answer(json.loads(message_file.read_text()))}
        except wgpu.GPUError as error:
            reply = {"Err": str(error)}
        message_file.write_text(json.dumps(reply))
        print("\nspirv-group-conform: done", flush=True)


if __name__ == "__main__":
    main()
