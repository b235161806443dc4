#!/usr/bin/env python3
"""What a compute shader costs on each vendor's GPU, with no GPU. These are counts, not times.

Mesa compiles the module, through scripts/vendors. For AMD and NVIDIA one workgroup of the machine
code is then run: binding 0 holds seeded random words, and binding 1 takes the results. For Apple
and Adreno the cost is the length of the code.
"""

import argparse
import hashlib
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import nvidia
import nvidia_isa
import rdna
import rdna_text
from cache import TOOLS, cached
from rdna_isa import Lanes, Shape

HERE = Path(__file__).resolve().parent
VENDORS = HERE.parent / "vendors"
INPUT = np.random.default_rng(1).integers(0, 2**32, 1 << 16, dtype="u4")
# A result is remembered only as long as the code that made it is unchanged.
EMULATORS = [Path(__file__), *sorted(HERE.glob("nvidia*.py")), *sorted(HERE.glob("rdna*.py"))]
EMULATORS_HASH = hashlib.sha256(b"".join(path.read_bytes() for path in EMULATORS)).hexdigest()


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
    # All that the driver says of the code, by the driver's names.
    statistics: dict[str, str]
    # The machine code. Where it ran, each line starts with how often the average wave issued it.
    listing: str
    # What the workgroup left in each binding, if it ran.
    buffers: list[Lanes]
    # How many barriers the first wave met.
    barriers: int = 0

    @property
    def results(self) -> Lanes | None:
        return self.buffers[1] if self.buffers else None


def version() -> str:
    return (TOOLS / "vendors/version").read_text().split("-")[0]


def compile_for(gpu: Gpu, module: bytes, width: int) -> tuple[dict[str, str], str]:
    """The driver's statistics, and its machine code if it gives any."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.spv")
        path.write_bytes(module)
        command = [str(VENDORS / "run"), gpu.device, "compile", str(width), str(path)]
        output = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        statistics = dict(field.split("=") for field in output.strip().split("\t")[1:])
        if gpu.length:
            return statistics, ""
        code = Path(f"{path}.code").read_text()
        if gpu == GPUS["nvidia"]:
            return statistics, nvidia_isa.repaired(code, Path(f"{path}.cache").read_bytes())
        return statistics, rdna_text.repaired(code, width)


def count(waves: Sequence[rdna.Wave | nvidia.Warp]) -> float:
    """The mean of what the average wave issues, and of the longest path.

    From barrier to barrier, that path is the busiest wave's.
    """
    waiting = waves
    path = 0
    while waiting:
        before = [(wave, wave.issued.total()) for wave in waiting]
        waiting = [wave for wave in waiting if wave.run()]
        path += max(wave.issued.total() - start for wave, start in before)
    return (sum(wave.issued.total() for wave in waves) / len(waves) + path) / 2


def annotated(code: str, waves: Sequence[rdna.Wave | nvidia.Warp]) -> str:
    issued = sum((wave.issued for wave in waves), Counter[int]())
    lines = []
    for number, line in enumerate(code.splitlines()):
        times = f"{issued[number] / len(waves):.5g}" if issued[number] else ""
        lines.append(f"{times:>8} {line}\n")
    return "".join(lines)


def emulate(
    gpu: Gpu, code: str, width: int, shape: Shape, buffers: list[Lanes]
) -> tuple[float, str, list[Lanes], int]:
    group: nvidia.Workgroup | rdna.Workgroup
    if gpu == GPUS["nvidia"]:
        group = nvidia.Workgroup(code, shape, buffers)
    else:
        group = rdna.Workgroup(code, width, shape, buffers)
    cost = count(group.waves)
    return cost, annotated(code, group.waves), group.buffers, group.waves[0].barriers


def run_on(gpu: Gpu, module: bytes, width: int, shape: Shape, buffers: list[Lanes]) -> Run:
    """Compiles a module, and runs workgroup 0 on copies of the buffers."""
    statistics, code = cached(
        (EMULATORS_HASH, gpu.device, version(), module, width),
        lambda: compile_for(gpu, module, width),
    )
    registers = int(statistics[gpu.registers])
    if gpu.length:
        return Run(float(statistics[gpu.length]), registers, statistics, f"{statistics}\n", [])
    contents = [hashlib.sha256(words.tobytes()).hexdigest() for words in buffers]
    cost, listing, results, barriers = cached(
        (EMULATORS_HASH, code, width, shape, contents),
        lambda: emulate(gpu, code, width, shape, buffers),
    )
    return Run(cost, registers, statistics, listing, results, barriers)


def run(gpu: Gpu, module: Path, width: int, size: int) -> Run:
    return run_on(gpu, module.read_bytes(), width, (size, 1, 1), [INPUT, np.zeros_like(INPUT)])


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
        code = result.listing if arguments.code else ""
        print(f"{code}{module}: cost={result.cost:g} registers={result.registers}")


if __name__ == "__main__":
    main()
