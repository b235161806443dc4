#!/usr/bin/env python3
"""Prints what the linked bodies cost on an AMD GPU, beside hand-written code.

Each figure is the best rival's cost over ours, so above 1 ours is cheaper. Every contender's
machine code must give the values that numpy gives. docs/performance.md has the method.
"""

import argparse
import functools
import itertools
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import gpucost
import numpy as np
from isa import Lanes

ROOT = Path(__file__).resolve().parents[2]
FOLDS = ["reduce", "scan"]
EXTRAS = ["argmax", "three-floats", "row-sum", "four-items"]
KERNELS = [*EXTRAS, "sort"]


class Case(NamedTuple):
    kernel: str
    size: int
    width: int
    variety: int  # For a fold, 1 is f32 and 0 is u32. For a row sum, it picks the length.
    calls: int


def expected(case: Case) -> Lanes:
    """The kernels' results, on the host. Floats hold small whole numbers, so any order is exact."""
    size, state = case.size, gpucost.INPUT[: case.size].copy()
    if case.kernel == "sort":
        return np.sort(gpucost.INPUT[: 4 * size])
    total = np.zeros(size, "u4")
    for _ in range(case.calls):
        x = (state[:, None] >> np.arange(0, 16, 4, dtype="u4")) & 15
        first, length = x[:, 0], [16, 128][case.variety]
        result = {
            "reduce": first.sum(),
            "scan": first.cumsum(),
            "argmax": first.argmax() + first.max(),
            "three-floats": first.sum() + x[:, 1].max() + x[:, 2].sum(),
            "row-sum": np.add.reduceat(first, range(0, size, length)).repeat(length)[:size],
            "four-items": (x.cumsum().reshape(size, 4) - x).sum(axis=1) + x.sum(),
        }[case.kernel].astype("u4")
        total += result
        state = (state * np.uint32(1664525) + result) >> 3
    return total.astype("f4").view("u4") if case.kernel in FOLDS and case.variety else total


@functools.cache
def cost(case: Case, design: int, linker: tuple[str, ...] = (), is_open: bool = False) -> float:
    """Design 0 is ours. With `is_open`, a specialisation constant gives the size."""
    macros = {"DESIGN": design, "N": case.size, "WIDTH": case.width, "CALLS": case.calls}
    if case.kernel in FOLDS:
        source = Path(__file__).with_name("folds.comp")
        macros |= {"SCAN": FOLDS.index(case.kernel), "FLOAT": case.variety}
    else:
        source = Path(__file__).with_name("extras.comp")
        macros |= {"KERNEL": KERNELS.index(case.kernel), "LENGTH": [16, 128][case.variety]}
    text = source.read_text()
    if is_open:
        text = text.replace("local_size_x = N", "local_size_x = N, local_size_x_id = 0")
    module = Path(gpucost.SCRATCH.name) / "module.spv"
    compiler = ["glslang", "--stdin", "-S", "comp", "-V", "--quiet", "--target-env", "vulkan1.1"]
    flags = [f"-I{ROOT}/include", *(f"-D{name}={value}" for name, value in macros.items())]
    subprocess.run([*compiler, *flags, "-o", module], input=text, text=True, check=True)
    if linker:
        subprocess.run([*linker, module, "-o", module], check=True)
    run, wanted = gpucost.run(module, case.width, (case.size, 1, 1)), expected(case)
    if not np.array_equal(run.results[: len(wanted)], wanted):
        sys.exit(f"wrong results: {case}, design {design}, {' '.join(linker)}")
    return run.cost


def ratio(command: str, kernel: str, size: int, is_promised: bool, is_open: bool = False) -> float:
    varieties = [0, 1] if kernel in [*FOLDS, "row-sum"] else [0]
    ratios = []
    for width, variety, calls in itertools.product([32, 64], varieties, [1, 16]):
        case = Case(kernel, size, width, variety, calls)
        promises = ["--subgroup-size", str(width), "--assume-linear-layout"] * is_promised
        best = min(cost(case, design) for design in ([3, 4, 5] if kernel in FOLDS else [4, 5]))
        ratios.append(best / cost(case, 0, (command, "link", *promises), is_open))
    return statistics.geometric_mean(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=str(ROOT / "target/debug/spirv-group"))
    parser.add_argument("--quick", action="store_true", help="only 256 invocations")
    parser.add_argument("--only", choices=FOLDS + KERNELS, action="append")
    arguments = parser.parse_args()
    kernels = arguments.only or FOLDS + KERNELS
    others = [] if arguments.quick else [(64, False), (128, False), (512, False), (1024, False)]
    others += [] if arguments.quick else [(256, True)]
    print("| Kernel | Invocations | No flags | Promised |\n|---|---|---|---|")
    for kernel in (own for own in kernels if own != "sort"):
        for size, is_open in [(256, False), *(others if kernel in FOLDS else [])]:
            pair = [ratio(arguments.command, kernel, size, own, is_open) for own in (False, True)]
            label = f"{size}{', specialised' * is_open}"
            print(f"| {kernel} | {label} | {pair[0]:.2f} | {pair[1]:.2f} |", flush=True)
    if "sort" in kernels:
        linker = (arguments.command, "link")
        narrow, wide = (cost(Case("sort", 256, own, 0, 1), 0, linker) for own in (32, 64))
        print(f"\nA sort of 256 x 4 keys costs {narrow:.0f} at width 32, and {wide:.0f} at 64.")


if __name__ == "__main__":
    main()
