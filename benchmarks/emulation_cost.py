"""Measures what emulation adds to `isatool compare`, for each bundled pair, with nothing of it cached.

Run it from the repository's root: python -m benchmarks.emulation_cost [CASE ...]

Each case gets a process of its own, in which the comparison's call of the emulator is timed.
"""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median
from typing import Any

import isatool
from isatool.case.bundled import bundled_cases
from isatool.workflows.compare import run as comparing


def measure(name: str) -> None:
    emulate = comparing.emulate_case

    def timed(*arguments: Any) -> Any:
        start = time.perf_counter()
        emulations = emulate(*arguments)
        print(f"{time.perf_counter() - start:.2f}", *(each.status for each in emulations.values()), sep="  ")
        return emulations

    comparing.emulate_case = timed
    with tempfile.TemporaryDirectory() as folder:
        isatool.compare(name, device="cpu", plan=isatool.Plan(max_seconds=0.005), out=folder)


def main() -> None:
    seconds = []
    for name in sys.argv[1:] or [each for each in bundled_cases() if not each.endswith("_cuda")]:
        command = [sys.executable, "-c", f"from benchmarks.emulation_cost import measure; measure({name!r})"]
        variables = os.environ | {"ISATOOL_NO_COMPILE_CACHE": "1"}
        line = subprocess.run(command, env=variables, stdout=subprocess.PIPE, text=True, check=True).stdout
        seconds.append(float(line.split()[0]))
        print(f"{name:16} {line}", end="", flush=True)
    print(f"Emulation adds {median(seconds):.2f} s to the median, and {max(seconds):.2f} s to the worst.")


if __name__ == "__main__":
    main()
