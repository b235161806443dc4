#!/usr/bin/env python3
"""What a compute shader costs on an AMD GPU, with no GPU. These are counts, not times.

Mesa's RADV compiles the module for a Radeon RX 6800, and rdna.py runs one workgroup of the machine
code. Binding 0 holds seeded random words, and binding 1 takes the results.
Needs numpy, a C compiler, and Debian's mesa-vulkan-drivers and libvulkan-dev.
"""

import argparse
import functools
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from isa import Lanes, Shape
from rdna import Workgroup

SCRATCH = tempfile.TemporaryDirectory()
INPUT = np.random.default_rng(1).integers(0, 2**32, 1 << 16, dtype="u4")


@dataclass
class Run:
    issued: float  # Instructions that the average wave issues: throughput.
    path: int  # Instructions on the longest path: latency.
    barriers: float
    results: Lanes
    code: str

    @property
    def cost(self) -> float:
        return (self.issued + self.path) / 2


@functools.cache
def compiler() -> str:
    source, program = Path(__file__).with_name("compile.c"), f"{SCRATCH.name}/compile"
    subprocess.run(["cc", "-O1", source, "-o", program, "-lvulkan"], check=True)
    return program


@functools.cache
def driver() -> str:
    files = subprocess.check_output(["dpkg", "-L", "mesa-vulkan-drivers"], text=True).split()
    return next(path for path in files if "radeon_icd" in path)


def run(module: Path, width: int, shape: Shape) -> Run:
    radv = {
        "VK_ICD_FILENAMES": driver(),
        "RADV_FORCE_FAMILY": "navi21",
        "MESA_SHADER_CACHE_DISABLE": "1",
    }
    command = [compiler(), str(module), str(width)]
    code = subprocess.check_output(command, env=os.environ | radv, text=True).split("\n\n", 1)[1]
    buffers = [INPUT.copy(), np.zeros_like(INPUT)]
    group = Workgroup(code, width, shape, buffers)
    totals, path = group.run()
    waves = len(group.waves)
    return Run(totals.total() / waves, path, totals["barriers"] / waves, buffers[1], code)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, choices=(32, 64), default=32)
    parser.add_argument("--size", default="256", help="the workgroup's size, as X[,Y[,Z]]")
    parser.add_argument("--code", action="store_true", help="print the machine code too")
    parser.add_argument("modules", nargs="+", type=Path)
    arguments = parser.parse_args()
    x, y, z, *_ = map(int, f"{arguments.size},1,1".split(","))
    for module in arguments.modules:
        own = run(module, arguments.width, (x, y, z))
        counts = (
            f"cost={own.cost:g} issued={own.issued:g} path={own.path} barriers={own.barriers:g}"
        )
        print(f"{own.code * arguments.code}{module}: {counts}")


if __name__ == "__main__":
    main()
