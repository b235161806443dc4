#!/usr/bin/env python3
"""Prints what the linked bodies cost on each vendor's compiler, beside hand-written code.

Each figure is the best rival's cost over ours, so above 1 ours is cheaper. Where the machine code
is run, it must give the values that numpy gives. It fails if a promise makes a kernel dearer.
docs/performance.md has the method.
"""

import argparse
import functools
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import gpucost
import kernels
import numpy as np
from kernels import Kernel, Macros

HERE = Path(__file__).resolve().parent
QUICK = (
    "reduce",
    "scan",
    "argmax",
    "struct scan in WGSL",
    "rank, 4 keys, 8 bits",
    "top 8 of 1,024",
)
# AMD's register allocator adds this much to one copy of a body, and not to another of the same.
NOISE = 1.02
KERNELS = {kernel.name: kernel for kernel in kernels.FOLDS + kernels.SHAPES + kernels.KEYED}


@functools.cache
def compiled(source: str, is_open: bool, macros: tuple[tuple[str, int], ...]) -> bytes:
    text = (HERE / source).read_text()
    if is_open:
        text = text.replace(") in;", ", local_size_x_id = 0) in;")
    compiler = ["glslang", "--stdin", "-S", "comp", "-V", "--quiet", "--target-env", "vulkan1.1"]
    flags = [f"-I{HERE}/../../include", *(f"-D{name}={value}" for name, value in macros)]
    with tempfile.NamedTemporaryFile() as module:
        subprocess.run([*compiler, *flags, "-o", module.name], input=text, text=True, check=True)
        return module.read()


def without_zeroing(assembly: str) -> str:
    """naga clears workgroup memory from one invocation, which would be most of the count."""
    nulls = "|".join(re.findall(r"(%\w+) = OpConstantNull", assembly))
    for variable in re.findall(r"(%\w+) = OpVariable \S+ Workgroup", assembly):
        assembly = re.sub(rf"(?m)OpStore {variable} ({nulls})$", "", assembly)
    return assembly


def build(command: str, kernel: Kernel, macros: Macros, flags: list[str]) -> bytes:
    def link(source: bytes, *more: str) -> bytes:
        return subprocess.run(
            [command, "link", "-", "-o", "-", *more], input=source, capture_output=True, check=True
        ).stdout

    if kernel.source.endswith(".wgsl"):
        name = "scan.wgsl" if macros["DESIGN"] == 0 else kernel.source
        wgsl = link((HERE / name).read_bytes(), "--wgsl", "--emit", "wgsl", *flags)
        return link(without_zeroing(link(wgsl, "--wgsl", "--emit", "spvasm").decode()).encode())
    is_ours = macros["DESIGN"] == 0
    module = compiled(kernel.source, kernel.is_open and is_ours, tuple(macros.items()))
    return link(module, *flags) if is_ours else module


def measure(
    command: str, gpu: str, kernel: Kernel, macros: Macros, flags: list[str]
) -> gpucost.Run:
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder) / "module.spv"
        module.write_bytes(build(command, kernel, macros, flags))
        run = gpucost.run(gpucost.GPUS[gpu], module, macros["WIDTH"], macros["N"])
    if run.results is not None:
        wanted = kernel.expected(macros)
        got = run.results[: len(wanted)]
        if not np.array_equal(np.sort(got) if kernel.is_unordered else got, wanted):
            sys.exit(f"wrong results: {kernel.name} on {gpu}, {macros}, {' '.join(flags)}")
    return run


def row(command: str, is_verbose: bool, gpu: str, name: str) -> str:
    kernel, is_run = KERNELS[name], gpucost.GPUS[gpu].length is None
    ratios = []
    for macros in kernel.cases(gpucost.GPUS[gpu].widths):
        # The length of a loop says nothing of its cost.
        if not is_run and macros.get("CALLS", 1) > 1:
            continue
        promises = ["--subgroup-size", str(macros["WIDTH"]), "--assume-linear-layout"]
        ours = [
            measure(command, gpu, kernel, macros | {"DESIGN": 0}, [*kernel.flags, *flags])
            for flags in ([], promises, [*promises, "--tune", gpu])
        ]
        rivals = [
            measure(command, gpu, kernel, macros | {"DESIGN": design}, [])
            for design in kernel.rivals
        ]
        best = min(rivals, key=lambda rival: rival.cost)
        if is_verbose:
            costs = " ".join(f"{result.cost:.0f}/{result.registers}" for result in (best, *ours))
            print(f"{gpu}: {name}: {macros}: {costs}", file=sys.stderr)
        if is_run and max(ours[1].cost, ours[2].cost) > ours[0].cost * NOISE:
            print(f"a promise costs more: {name} on {gpu}, {macros}", file=sys.stderr)
            return ""
        ratios.append([best.cost / result.cost for result in ours])
    means = [statistics.geometric_mean(column) for column in zip(*ratios)]
    if is_run and min(means[1:]) < means[0]:
        print(f"promises cost more on the whole: {name} on {gpu}", file=sys.stderr)
        return ""
    figures = [f"{mean:.2f}" for mean in means]
    # With no flags the code has a second path, which its length would count.
    return f"| {' | '.join([name, *(figures if is_run else figures[1:])])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=str(HERE.parents[1] / "target/debug/spirv-group"))
    parser.add_argument("--gpu", choices=gpucost.GPUS, action="append")
    parser.add_argument("--only", default="", help="the kernels whose names have this")
    parser.add_argument("--quick", action="store_true", help="one kernel of each kind")
    parser.add_argument("--verbose", action="store_true", help="give each case's cost/registers")
    arguments = parser.parse_args()
    rows = []
    with ProcessPoolExecutor() as pool:
        for gpu in arguments.gpu or gpucost.GPUS:
            is_run = gpucost.GPUS[gpu].length is None
            names = KERNELS if is_run else [kernel.name for kernel in kernels.FOLDS]
            heads = [
                gpucost.GPUS[gpu].title,
                *["No flags"] * is_run,
                "Promised",
                "Promised and tuned",
            ]
            print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
            one = functools.partial(row, arguments.command, arguments.verbose, gpu)
            wanted = [
                name
                for name in names
                if arguments.only in name and (name in QUICK or not arguments.quick)
            ]
            for line in pool.map(one, wanted):
                print(line, flush=True)
                rows.append(line)
    print(f"\nMesa {gpucost.version()}")
    sys.exit(not all(rows))


if __name__ == "__main__":
    main()
