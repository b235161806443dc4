"""A conformance worker that runs MSL as C++, over the shim in `metal/`:

    spirv-group-conform run --backend metal --worker 'python3 conformance/workers/metal.py'

It needs clang; CXX names it. This shows that the text computes the right values. It cannot show
that Metal's own compiler accepts it. docs/conformance.md has the protocol.
"""

import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, TypeAlias

Words: TypeAlias = "ctypes.Array[ctypes.c_uint32]"

SHIM = Path(__file__).parent / "metal"
# The shim identifies where an invocation is waiting by its call stack, so the compiler must keep
# frame pointers and must not inline.
FLAGS = "-std=c++20 -w -fdeclspec -fno-omit-frame-pointer -Dalways_inline=noinline -shared -fPIC"
# How much of the compiler's error output is quoted in a fault.
MAX_QUOTED_CHARACTERS = 2000
DEVICE = {
    "backend": "metal",
    "name": "MSL as C++",
    "driver": "clang over a shim",
    "is_cpu": True,
    "spirv_minor": 6,
    "subgroup_sizes": [32],
    "subgroup_operations": ["basic", "vote", "arithmetic", "ballot", "shuffle", "shuffle-relative"],
    "features": [
        "shaderFloat16",
        "shaderInt64",
        "shaderSubgroupExtendedTypes",
        "storageBuffer16BitAccess",
    ],
    "max_invocations": 1024,
    "max_shape": [1024, 1024, 1024],
    "shared_memory_bytes": 32768,
}


def shared_type(parameter: str) -> str:
    return re.sub(r"threadgroup|&\s*\w+\s*$", "", parameter)


def argument(parameter: str) -> str:
    """Returns the C++ expression to pass for one of the kernel's parameters."""
    if attribute := re.search(r"\[\[\s*(\w+)(?:\((\d+)\))?\s*\]\]", parameter):
        name, index = attribute.groups()
        return f"shim::Buffer{{buffers[{index}]}}" if name == "buffer" else f"shim::self->{name}"
    # A parameter with no attribute is shared memory, which naga passes in by reference.
    return f"[]() -> auto& {{ static {shared_type(parameter)} memory; return memory; }}()"


def length_checks(parameters: list[str], lengths: list[int]) -> str:
    """Returns C++ that compiles only if a host that sets these threadgroup lengths is right."""
    shared = [parameter for parameter in parameters if parameter.split()[:1] == ["threadgroup"]]
    if len(shared) != len(lengths) or any(length % 16 for length in lengths):
        raise ValueError(f"{len(shared)} threadgroup arguments cannot have the lengths {lengths}")
    checks = zip(map(shared_type, shared), lengths)
    return "".join(f"static_assert(sizeof({kind}) <= {length});" for kind, length in checks)


def as_cpp(text: str, threadgroup_lengths: list[int] | None) -> str:
    """Turns an MSL kernel into C++, and adds the function by which the shim calls it."""
    kernel = re.search(r"kernel void (\w+)\((.*?)\)\s*\{", text, re.DOTALL)
    if not kernel:
        raise ValueError("the text has no kernel")
    name, parameter_list = kernel.groups()
    # Split the list at the commas that are not inside a template's angle brackets.
    parameters = re.findall(r"(?:[^,<]|<[^>]*>)+", parameter_list)
    arguments = [argument(parameter) for parameter in parameters if parameter.strip()]
    call = f"{name}({', '.join(arguments)})"
    if threadgroup_lengths is not None:
        text += length_checks(parameters, threadgroup_lengths)
    # C++ has no address spaces, so the kernel's shared variables become static ones.
    text = re.sub(r"(?m)^(\s+)threadgroup ([^&*(\n]*;)$", r"\1static \2", text)
    # SPIRV-Cross's array type overloads on address spaces, so the shim's array replaces it.
    array_definition = r"(struct spvUnsafeArray\s*)\{.*?\n\};"
    text = re.sub(array_definition, r"\1: shim::Array<T, Num> {};", text, flags=re.DOTALL)
    return f"{text}\nvoid shim::invoke(void** buffers) {{ {call}; }}\n"


def word_array(words: list[int]) -> Words:
    return (ctypes.c_uint32 * len(words))(*words)


class Kernel:
    """A kernel, compiled and loaded into this process."""

    def __init__(self, text: str, threadgroup_lengths: list[int] | None = None) -> None:
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/kernel.so"
            compiler = [os.environ.get("CXX", "clang++-22"), *FLAGS.split(), "-I", str(SHIM)]
            compiled = subprocess.run(
                [*compiler, "-o", library, "-x", "c++", "-"],
                input=as_cpp(text, threadgroup_lengths),
                text=True,
                capture_output=True,
                check=False,
            )
            if compiled.returncode:
                raise ValueError(compiled.stderr[:MAX_QUOTED_CHARACTERS])
            self.entry = ctypes.CDLL(library).dispatch
        self.entry.restype = ctypes.c_char_p

    def dispatch(self, buffers: list[Words], shape: list[int], groups: list[int]) -> None:
        """`buffers` are in the order of their slots."""
        pointers = (ctypes.c_void_p * len(buffers))(*map(ctypes.addressof, buffers))
        if fault := self.entry(pointers, word_array([*shape, *groups])):
            raise ValueError(fault.decode())


def run(job: dict[str, Any]) -> list[int]:
    """Compiles and runs one job, and returns the words of its output buffer."""
    input_buffer = word_array(job["input"])
    output_buffer = word_array(job["output"])
    sizes = word_array([ctypes.sizeof(input_buffer), ctypes.sizeof(output_buffer)])
    buffers = [input_buffer, output_buffer, sizes]
    Kernel(job["text"]).dispatch(buffers, job["shape"], [job["groups"], 1, 1])
    return list(output_buffer)


def words_from(memory: bytearray, offset: int) -> Words:
    """Returns a view of a buffer, from a byte offset to its end."""
    return (ctypes.c_uint32 * ((len(memory) - offset) // 4)).from_buffer(memory, offset)


def run_step(
    step: dict[str, Any], kernel: Kernel, plan: dict[str, Any], memory: dict[str, bytearray]
) -> None:
    """Binds a step's buffers as docs/algorithms.md tells a Metal host to, and dispatches it."""
    resources = sorted(plan.get("resources", []), key=lambda resource: resource["binding"])
    used = [resource for resource in resources if resource["name"] in step.get("resources", [])]
    slots = step["bindings"] + [{**resource, "buffer": resource["name"]} for resource in used]
    buffers = [words_from(memory[slot["buffer"]], slot.get("offset", 0)) for slot in slots]
    sizes = [ctypes.sizeof(view) for slot, view in zip(slots, buffers) if slot.get("is_array")]
    if indirect := step.get("indirect"):
        groups = list(words_from(memory[indirect["buffer"]], indirect["offset"])[:3])
    else:
        groups = step["workgroups"]
    kernel.dispatch([*buffers, word_array(sizes)], step["workgroup_size"], groups)


def run_plan(job: dict[str, Any]) -> list[float]:
    """Follows a plan once for each of the job's runs, and returns how many seconds each took."""
    plan = job["program"]["plan"]
    modules = job["program"]["modules"]
    lengths = {step["module"]: step.get("threadgroup_bytes", []) for step in plan["steps"]}
    kernels = {name: Kernel(modules[name], lengths[name]) for name in lengths}
    memory = {}
    for buffer in plan["buffers"] + plan.get("resources", []):
        initial = bytearray(word_array(buffer.get("initial", [])))
        memory[buffer["name"]] = initial.ljust(buffer["bytes"], b"\0")
    seconds = []
    for files in job["runs"]:
        memory |= {name: bytearray(Path(path).read_bytes()) for name, path in files.items()}
        start = time.perf_counter()
        for step in plan["steps"]:
            run_step(step, kernels[step["module"]], plan, memory)
        seconds.append(time.perf_counter() - start)
        for name, path in files.items():
            Path(path).write_bytes(memory[name])
    return seconds


def answer(request: str | dict[str, Any]) -> object:
    if isinstance(request, str):
        return [DEVICE]
    return run_plan(request["RunPlan"][1]) if "RunPlan" in request else run(request["Run"][1])


def main() -> None:
    message_file = Path(sys.argv[1])
    for _ in sys.stdin:
        request = json.loads(message_file.read_text())
        reply: dict[str, object]
        try:
            reply = {"Ok": answer(request)}
        except (OSError, ValueError) as error:
            reply = {"Err": str(error)}
        message_file.write_text(json.dumps(reply))
        print("\nspirv-group-conform: done", flush=True)


if __name__ == "__main__":
    main()
