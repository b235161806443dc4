#!/usr/bin/env python3
"""Prints what an early return costs, over the same kernel with a hand-written flag."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from gpucost import GPUS, Run, run

FOLDER = Path(__file__).resolve().parent
KERNELS = ("Sum", "Scan", "Softmax", "Loop of sums")
FLAG_SETS = {"no flags": [], "promised": ["--subgroup-size", "32", "--assume-linear-layout"]}
VENDORS = ("nvidia", "amd")


def measure(command: str, kernel: int, has_flag: bool, flags: list[str], vendor: str) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "a.spv")
        macros = [f"-DKERNEL={kernel}", f"-DFLAG={int(has_flag)}"]
        include = f"-I{FOLDER.parents[1] / 'include'}"
        compiler = ["glslc", "-O", "--target-env=vulkan1.1", include, *macros]
        subprocess.check_call([*compiler, str(FOLDER / "returns.comp"), "-o", str(module)])
        subprocess.check_call([command, "link", str(module), "-o", str(module), *flags])
        return run(GPUS[vendor], module, 32, 256)


def ratio(command: str, kernel: int, flags: list[str], vendor: str) -> float:
    by_return = measure(command, kernel, False, flags, vendor)
    by_flag = measure(command, kernel, True, flags, vendor)
    assert by_return.results is not None and by_flag.results is not None
    assert np.array_equal(by_return.results, by_flag.results), f"{KERNELS[kernel]} differs"
    return by_return.cost / by_flag.cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default="spirv-group", help="the linker")
    command = parser.parse_args().command
    columns = [(vendor, name) for vendor in VENDORS for name in FLAG_SETS]
    print("| Kernel |", *(f"{GPUS[vendor].title}, {name} |" for vendor, name in columns))
    print("|---" * (len(columns) + 1) + "|")
    for kernel, title in enumerate(KERNELS):
        ratios = (ratio(command, kernel, FLAG_SETS[name], vendor) for vendor, name in columns)
        print(f"| {title} |", *(f"{value:.2f} |" for value in ratios), flush=True)


if __name__ == "__main__":
    main()
