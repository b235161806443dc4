#!/usr/bin/env python3
"""Adds CUB's times to the JSON that `spirv-group-conform report` wrote on the same machine.

It needs nvcc. Afterwards, `spirv-group-conform report --from REPORT` writes the table again.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).with_name("cub.cu")


def time_cub(nvcc: str, count: int) -> tuple[str, dict[str, float]]:
    """Gives the CUDA device's name, and the milliseconds of each workload."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "cub")
        compiler = [nvcc, "-O3", "-std=c++17", "-arch=native", str(SOURCE), "-o", str(program)]
        subprocess.run(compiler, check=True)
        printed = subprocess.check_output([str(program), str(count)], text=True)
    device, *lines = printed.splitlines()
    return device, {name: float(time) for name, time in map(str.split, lines)}


def add_times(path: Path, nvcc: str) -> None:
    report = json.loads(path.read_text(encoding="utf-8-sig"))
    findings = report["devices"][0]
    if not findings["rates"]:
        raise ValueError("the report has no times")
    device, times = time_cub(nvcc, findings["rates"][0]["count"])
    reported = findings["device"]["name"]
    if not reported.startswith(device):
        raise ValueError(
            f"the report is of {reported}, and CUDA ran on {device}; set CUDA_VISIBLE_DEVICES"
        )
    for rate in findings["rates"]:
        if rate["workload"] in times:
            others = [rival for rival in rate["rivals"] if rival["name"] != "CUB"]
            rate["rivals"] = [*others, {"name": "CUB", "milliseconds": times[rate["workload"]]}]
    replacement = path.with_name(f"{path.name}.new")
    replacement.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    replacement.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, nargs="?", default=Path("report.json"))
    path = parser.parse_args().report
    nvcc = shutil.which("nvcc")
    if not nvcc:
        sys.exit("error: nvcc is not on PATH; conda-forge's cuda-nvcc package has one")
    try:
        add_times(path, nvcc)
    except (KeyError, IndexError, TypeError):
        sys.exit(f"error: {path} is not a report")
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
    print(f"Added CUB's times. To update the table: spirv-group-conform report --from {path}")


if __name__ == "__main__":
    main()
