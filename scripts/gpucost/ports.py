#!/usr/bin/env python3
"""Prints what whole kernels cost once their hand-written collectives are replaced by our calls.

Each figure is the original's cost over the port's, at width 32, so above 1 the port is cheaper.
Both are run, and both must give the expected results. docs/performance.md has the method.

The kernels are other projects' code, so they are not in this repository. FOLDER has a folder for
each of them, with these files:

  original.comp, port.comp   the two sources, or .wgsl. Any other folder is searched for includes.
  case.json                  `size`, `defines`, `original_defines`, the constants to `specialize`,
                             `flags` for the linker, and how to `compare` the results
  buffers.npz                `inN` and `outN`: binding N before and after workgroup 0 has run
"""

import argparse
import shutil
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import gpucost
from kernels import SUBGROUPS
from port_case import Builder, Case, Failure

CHECKOUT = Path(__file__).resolve().parents[2]
WIDTH = 32
PROMISES = ["--subgroup-size", str(WIDTH), "--assume-linear-layout"]
COLUMNS = {
    "plain": "No flags",
    "subgroups": "WGSL with subgroups",
    "promised": "Promised",
    "tuned": "Specialised and tuned",
}
# The drivers' names for the waves that fit on a core, the spills to memory, and the bytes of
# memory that hold an invocation's spills and arrays.
STATISTICS = {
    "nvidia": ("Max warps/SM", "Spills to memory", "SLM size"),
    "amd": ("Subgroups per SIMD", "Spilled VGPRs", "Scratch size"),
}


@dataclass
class Measurement:
    cost: float
    barriers: int
    registers: int
    occupancy: int
    spills: int
    local_bytes: int
    module_bytes: int


@dataclass
class Row:
    name: str
    # The original's is under "original", and the port's are under their columns.
    measurements: dict[str, Measurement]
    failures: dict[str, str]

    def ratio(self, column: str) -> float | None:
        if not {"original", column} <= self.measurements.keys():
            return None
        return self.measurements["original"].cost / self.measurements[column].cost

    def cell(self, column: str) -> str:
        if column in self.failures or "original" in self.failures:
            return "failed"
        ratio = self.ratio(column)
        return "" if ratio is None else f"{ratio:.2f}"

    def losses(self) -> list[str]:
        """What the port gives up that a count of instructions does not show."""
        original = self.measurements.get("original")
        losses = []
        for column, port in self.measurements.items():
            if original and port.occupancy < original.occupancy:
                losses.append(f"{column}: {port.occupancy} waves fit, not {original.occupancy}")
            if original and port.spills > original.spills:
                losses.append(f"{column}: {port.spills} spills, not {original.spills}")
            if original and port.local_bytes > original.local_bytes:
                sizes = f"{port.local_bytes} bytes, not {original.local_bytes}"
                losses.append(f"{column}: its arrays and spills in memory take {sizes}")
        plain = self.measurements.get("plain")
        subgroups = self.measurements.get("subgroups")
        if plain and subgroups and subgroups.cost > plain.cost:
            losses.append(f"allowing subgroups costs {subgroups.cost:.0f}, not {plain.cost:.0f}")
        return losses


def build(builder: Builder, gpu: str, column: str) -> bytes:
    # WGSL uses subgroups only if it is told that it may.
    subgroups = list(SUBGROUPS) if builder.case.is_wgsl else []
    if column == "original":
        return builder.original()
    flags = {
        "plain": [],
        "subgroups": subgroups,
        "promised": [*subgroups, *PROMISES],
        "tuned": [*subgroups, *PROMISES, "--tune", gpu],
    }
    return builder.port(flags[column], is_specialised=column == "tuned")


def measure(builder: Builder, gpu: str, column: str, keep: Path | None) -> Measurement:
    case = builder.case
    stem = f"{case.folder.name}.{gpu}.{column}"
    shipped = build(builder, gpu, column)
    module = builder.as_driver_sees(shipped)
    if keep:
        (keep / f"{stem}.spv").write_bytes(module)
    if keep and case.is_wgsl:
        (keep / f"{stem}.wgsl").write_bytes(shipped)
    run = gpucost.run_on(gpucost.GPUS[gpu], module, WIDTH, case.shape, case.inputs())
    if keep:
        (keep / f"{stem}.txt").write_text(run.listing)
    case.check(run.buffers)
    occupancy, spills, local_bytes = (int(run.statistics[name]) for name in STATISTICS[gpu])
    return Measurement(
        run.cost, run.barriers, run.registers, occupancy, spills, local_bytes, len(shipped)
    )


def measure_row(arguments: argparse.Namespace, gpu: str, folder: Path) -> Row:
    builder = Builder(arguments.command, arguments.include, Case(folder))
    row = Row(folder.name, {}, {})
    for column in ("original", *arguments.column):
        if column == "subgroups" and not builder.case.is_wgsl:
            continue
        try:
            row.measurements[column] = measure(builder, gpu, column, arguments.keep)
        except (Failure, NotImplementedError) as failure:
            row.failures[column] = str(failure)
    return row


def print_table(heads: list[str], lines: list[list[str]]) -> None:
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for cells in lines:
        print(f"| {' | '.join(cells)} |")


def print_ratios(title: str, rows: list[Row], columns: list[str]) -> None:
    def mean(column: str) -> str:
        ratios = [ratio for row in rows if (ratio := row.ratio(column))]
        return f"{statistics.geometric_mean(ratios):.2f}" if len(ratios) == len(rows) else ""

    lines = [[row.name, *map(row.cell, columns)] for row in rows]
    if len(rows) > 1:
        lines.append(["geometric mean", *map(mean, columns)])
    print_table([title, *(COLUMNS[column] for column in columns)], lines)


def print_details(title: str, rows: list[Row]) -> None:
    """Each cell has the original's figure, and then the port's in each column."""
    heads = ["Cost", "Barriers", "Registers", "Waves", "Spills", "Local bytes", "Module bytes"]
    lines = []
    for row in rows:
        figures = zip(*(vars(measurement).values() for measurement in row.measurements.values()))
        cells = [f"{first:.0f}: " + " ".join(f"{x:.0f}" for x in rest) for first, *rest in figures]
        lines.append([row.name, *cells])
    print_table([f"{title} (original: ports)", *heads], lines)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--command", default=CHECKOUT / "target/debug/spirv-group")
    parser.add_argument("--include", type=Path, default=CHECKOUT / "include", help="the headers")
    parser.add_argument("--gpu", choices=STATISTICS, action="append")
    parser.add_argument("--column", choices=COLUMNS, action="append")
    parser.add_argument("--only", action="append", help="the kernels whose names have this")
    parser.add_argument("--details", action="store_true", help="give costs, registers and sizes")
    parser.add_argument("--keep", type=Path, help="a folder for the modules and their profiles")
    parser.add_argument("--jobs", type=int, default=1, help="how many kernels to measure at once")
    arguments = parser.parse_args()
    command = shutil.which(arguments.command)
    if not command:
        parser.error(f"there is no linker at {arguments.command}: build it, or give --command")
    arguments.command = Path(command).absolute()
    arguments.column = [column for column in COLUMNS if column in (arguments.column or COLUMNS)]
    return arguments


def main() -> None:
    arguments = parse_arguments()
    folders = [
        path.parent
        for path in sorted(arguments.folder.glob("*/case.json"))
        if any(part in path.parent.name for part in arguments.only or [""])
    ]
    if not folders:
        sys.exit(f"{arguments.folder} has no such folder with a case.json")
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    has_failed = False
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for gpu in arguments.gpu or STATISTICS:
            title = gpucost.GPUS[gpu].title
            rows = list(pool.map(partial(measure_row, arguments, gpu), folders))
            print_ratios(title, rows, arguments.column)
            if arguments.details:
                print_details(title, rows)
            print(flush=True)
            for row in rows:
                for loss in row.losses():
                    print(f"{title}, {row.name}, {loss}")
                for column, failure in row.failures.items():
                    print(f"error: {title}, {row.name}, {column}: {failure}", file=sys.stderr)
                    has_failed = True
    print(f"\nMesa {gpucost.version()}")
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
