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
# The shim tells where an invocation waits by its stack of calls.
FLAGS = "-std=c++20 -w -fdeclspec -fno-omit-frame-pointer -Dalways_inline=noinline -shared -fPIC"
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
    """What the launcher passes for one of the kernel's parameters."""
    if attribute := re.search(r"\[\[\s*(\w+)(?:\((\d+)\))?\s*\]\]", parameter):
        name, index = attribute.groups()
        return f"shim::Buffer{{buffers[{index}]}}" if name == "buffer" else f"shim::self->{name}"
    # naga passes shared memory in.
    kind = re.sub(r"threadgroup|&\s*\w+\s*$", "", parameter)
    return f"[]() -> auto& {{ static {kind} memory; return memory; }}()"


def as_cpp(text: str) -> str:
    """C++ has no address spaces, so a kernel's shared variables become static ones."""
    kernel = re.search(r"kernel void (\w+)\((.*?)\)\s*\{", text, re.DOTALL)
    if not kernel:
        raise ValueError("the text has no kernel")
    parameters = re.findall(r"(?:[^,<]|<[^>]*>)+", kernel[2])
    call = f"{kernel[1]}({', '.join(argument(own) for own in parameters if own.strip())})"
    text = re.sub(r"(?m)^(\s+)threadgroup ([^&*(\n]*;)$", r"\1static \2", text)
    array = r"(struct spvUnsafeArray\s*)\{.*?\n\};"
    text = re.sub(array, r"\1: shim::Array<T, Num> {};", text, flags=re.DOTALL)
    return f"{text}\nvoid shim::invoke(void** buffers) {{ {call}; }}\n"


def run(job: dict[str, Any]) -> list[int]:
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
            raise ValueError(compiled.stderr[:2000])
        dispatch = ctypes.CDLL(library).dispatch
    dispatch.restype = ctypes.c_char_p
    sizes = [4 * len(job["input"]), 4 * len(job["output"])]
    lists = [job["input"], job["output"], sizes, [*job["shape"], job["groups"]]]
    arrays = [(ctypes.c_uint32 * len(words))(*words) for words in lists]
    if fault := dispatch(*arrays):
        raise ValueError(fault.decode())
    return list(arrays[1])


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
