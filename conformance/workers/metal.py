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
from pathlib import Path
from typing import Any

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


def argument(parameter: str) -> str:
    """Returns the C++ expression to pass for one of the kernel's parameters."""
    if attribute := re.search(r"\[\[\s*(\w+)(?:\((\d+)\))?\s*\]\]", parameter):
        name, index = attribute.groups()
        return f"shim::Buffer{{buffers[{index}]}}" if name == "buffer" else f"shim::self->{name}"
    # A parameter with no attribute is shared memory, which naga passes in by reference.
    kind = re.sub(r"threadgroup|&\s*\w+\s*$", "", parameter)
    return f"[]() -> auto& {{ static {kind} memory; return memory; }}()"


def as_cpp(text: str) -> str:
    """Turns an MSL kernel into C++, and adds the function by which the shim calls it."""
    kernel = re.search(r"kernel void (\w+)\((.*?)\)\s*\{", text, re.DOTALL)
    if not kernel:
        raise ValueError("the text has no kernel")
    name, parameter_list = kernel.groups()
    # Split the list at the commas that are not inside a template's angle brackets.
    parameters = re.findall(r"(?:[^,<]|<[^>]*>)+", parameter_list)
    arguments = [argument(parameter) for parameter in parameters if parameter.strip()]
    call = f"{name}({', '.join(arguments)})"
    # C++ has no address spaces, so the kernel's shared variables become static ones.
    text = re.sub(r"(?m)^(\s+)threadgroup ([^&*(\n]*;)$", r"\1static \2", text)
    # SPIRV-Cross's array type overloads on address spaces, so the shim's array replaces it.
    array_definition = r"(struct spvUnsafeArray\s*)\{.*?\n\};"
    text = re.sub(array_definition, r"\1: shim::Array<T, Num> {};", text, flags=re.DOTALL)
    return f"{text}\nvoid shim::invoke(void** buffers) {{ {call}; }}\n"


def word_array(words: list[int]) -> "ctypes.Array[ctypes.c_uint32]":
    return (ctypes.c_uint32 * len(words))(*words)


def run(job: dict[str, Any]) -> list[int]:
    """Compiles and runs one job, and returns the words of its output buffer."""
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/kernel.so"
        compiler = [os.environ.get("CXX", "clang++-22"), *FLAGS.split(), "-I", str(SHIM)]
        compiled = subprocess.run(
            [*compiler, "-o", library, "-x", "c++", "-"],
            input=as_cpp(job["text"]),
            text=True,
            capture_output=True,
            check=False,
        )
        if compiled.returncode:
            raise ValueError(compiled.stderr[:MAX_QUOTED_CHARACTERS])
        dispatch = ctypes.CDLL(library).dispatch
    dispatch.restype = ctypes.c_char_p
    input_buffer = word_array(job["input"])
    output_buffer = word_array(job["output"])
    buffer_sizes = word_array([ctypes.sizeof(input_buffer), ctypes.sizeof(output_buffer)])
    launch = word_array([*job["shape"], job["groups"]])
    if fault := dispatch(input_buffer, output_buffer, buffer_sizes, launch):
        raise ValueError(fault.decode())
    return list(output_buffer)


def main() -> None:
    message_file = Path(sys.argv[1])
    for _ in sys.stdin:
        request = json.loads(message_file.read_text())
        reply: dict[str, object]
        try:
            reply = {"Ok": [DEVICE] if request == "List" else run(request["Run"][1])}
        except (OSError, ValueError) as error:
            reply = {"Err": str(error)}
        message_file.write_text(json.dumps(reply))
        print("\nspirv-group-conform: done", flush=True)


if __name__ == "__main__":
    main()
