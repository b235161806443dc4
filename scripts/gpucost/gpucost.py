#!/usr/bin/env python3
"""What a compute shader costs on each vendor's GPU, with no GPU. These are counts, not times.

Mesa compiles the module, through scripts/vendors. For AMD and NVIDIA one workgroup of the machine
code is then run: binding 0 holds seeded random words, and binding 1 takes the results. For Apple
and Adreno the cost is the length of the code.
"""

import argparse
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import nvidia
import rdna
from rdna_isa import Lanes

VENDORS = Path(__file__).resolve().parents[1] / "vendors"
INPUT = np.random.default_rng(1).integers(0, 2**32, nvidia.OUTPUT, dtype="u4")


@dataclass(frozen=True)
class Gpu:
    title: str
    device: str
    widths: tuple[int, ...]
    # The driver's own statistics for its registers, and for its code's length if nothing runs it.
    registers: str
    length: str | None = None


GPUS = {
    "nvidia": Gpu("NVIDIA", "nv:172", (32,), "Number of GPRs"),
    "amd": Gpu("AMD", "amd:navi21", (32, 64), "VGPRs"),
    "apple": Gpu("Apple", "apple", (32,), "GPRs", "Instructions"),
    "adreno": Gpu("Adreno", "adreno:740", (64,), "Registers used", "Instruction Count"),
}


@dataclass
class Run:
    cost: float
    registers: int
    results: Lanes | None
    code: str


def version() -> str:
    cache = os.environ.get("SPIRV_GROUP_CACHE", Path.home() / ".cache/spirv-group")
    return Path(cache, "vendors/version").read_text().split("-")[0]


def count(waves: Sequence[rdna.Wave | nvidia.Warp]) -> float:
    """The mean of what the average wave issues, and of the longest path.

    From barrier to barrier, that path is the busiest wave's.
    """
    waiting, path = waves, 0
    while waiting:
        before = [(wave, wave.counts.total()) for wave in waiting]
        waiting = [wave for wave in waiting if wave.run()]
        path += max(wave.counts.total() - start for wave, start in before)
    return (sum(wave.counts.total() for wave in waves) / len(waves) + path) / 2


def run(gpu: Gpu, module: Path, width: int, size: int) -> Run:
    command = [str(VENDORS / "run"), gpu.device, "compile", str(width), str(module)]
    said = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    statistics = dict(field.split("=") for field in said.strip().split("\t")[1:])
    registers = int(statistics[gpu.registers])
    if gpu.length:
        return Run(float(statistics[gpu.length]), registers, None, said)
    code = Path(f"{module}.code").read_text()
    if gpu is GPUS["nvidia"]:
        warps = nvidia.Workgroup(code, size, INPUT)
        return Run(count(warps.waves), registers, warps.memory[nvidia.OUTPUT :], code)
    buffers = [INPUT.copy(), np.zeros_like(INPUT)]
    return Run(
        count(rdna.Workgroup(code, width, (size, 1, 1), buffers).waves), registers, buffers[1], code
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", choices=GPUS, default="amd")
    parser.add_argument("--width", type=int, choices=(32, 64), default=32)
    parser.add_argument("--size", type=int, default=256, help="the workgroup's size")
    parser.add_argument("--code", action="store_true", help="print the machine code too")
    parser.add_argument("modules", nargs="+", type=Path)
    arguments = parser.parse_args()
    for module in arguments.modules:
        result = run(GPUS[arguments.gpu], module, arguments.width, arguments.size)
        code = result.code if arguments.code else ""
        print(f"{code}{module}: cost={result.cost:g} registers={result.registers}")


if __name__ == "__main__":
    main()
