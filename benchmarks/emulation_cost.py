"""Measures what emulation adds to `isatool compare` for each bundled pair, and how its memory grows.

Run it from the repository's root: python -m benchmarks.emulation_cost [CASE ...]

Each case gets a process of its own and an empty cache of compiles. The comparison's call of the emulator is
timed, and then made again to find it cached. CPU time includes the workers', so it is that of both sides.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from math import inf
from pathlib import Path
from statistics import median
from typing import Any

import isatool
from isatool.case.bundled import bundled_cases
from isatool.case.load import load_case
from isatool.engine.emulation.case import emulate_case
from isatool.engine.emulation.job import Effort
from isatool.engine.listings import gather_listings
from isatool.toolchain.cache import cache_root
from isatool.workflows.compare import run as comparing

DEADLINE = 120.0
SHADER = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer X { uint x[]; };
layout(binding = 1) buffer Y { uint y[]; };
void main() { y[gl_LocalInvocationID.x] = 3 * x[gl_LocalInvocationID.x]; }
"""
CASE = """format = 1
left.source = "k.comp"
launch.groups = [1000, %d]
arguments.x = { type = "uint32", shape = [64], high = 1000 }
arguments.y = { type = "uint32", shape = [64], expect = "3 * x" }
"""


def cpu_seconds(process: int | str = "self") -> float:
    """Returns the time of a process and of all its descendants, running or ended."""
    ticks = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15]
    lists = [each.read_text() for each in Path(f"/proc/{process}/task").glob("*/children")]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, " ".join(lists).split()))


def measure(name: str) -> None:
    def timed(*arguments: Any) -> Any:
        cpu, start = cpu_seconds(), time.perf_counter()
        emulations = emulate_case(*arguments)
        end, cpu = time.perf_counter(), cpu_seconds() - cpu
        emulate_case(*arguments)
        print(end - start, cpu, time.perf_counter() - end, *(each.status for each in emulations.values()))
        return emulations

    comparing.emulate_case = timed
    with tempfile.TemporaryDirectory() as folder:
        isatool.compare(name, device="cpu", plan=isatool.Plan(max_seconds=0.001, max_batch=1), out=folder)


def peak_bytes(thousands: int, folder: Path) -> int:
    """Runs every workgroup of a launch whose buffers do not grow with it."""
    (folder / "k.comp").write_text(SHADER)
    (folder / "k.toml").write_text(CASE % thousands)
    case = load_case(folder / "k.toml")
    listings = gather_listings(case, None, {}, "tgl", DEADLINE).listings
    tracemalloc.start()
    (emulated,) = emulate_case(case, listings, effort=Effort(inf, inf, inf, inf)).values()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (emulated.verified, emulated.workgroups) == (True, 1000 * thousands)
    return peak


def main() -> None:
    rows = []
    for name in sys.argv[1:] or [each for each in bundled_cases() if not each.endswith("_cuda")]:
        command = [sys.executable, "-c", f"from benchmarks.emulation_cost import measure; measure({name!r})"]
        with tempfile.TemporaryDirectory() as cache:
            Path(cache, "toolchains").symlink_to(cache_root() / "toolchains")
            line = subprocess.check_output(command, env=os.environ | {"ISATOOL_CACHE": cache}, text=True)
        *times, statuses = line.strip().split(maxsplit=3)
        rows.append([*map(float, times)])
        print(
            "{:16} {:5.2f} s, {:5.2f} s of CPU, {:.3f} s cached ".format(name, *rows[-1]),
            statuses,
            flush=True,
        )
    for title, times in zip(("Wall", "CPU", "Cached"), zip(*rows, strict=True), strict=True):
        print(f"{title}: {median(times):.2f} s for the median case, and {max(times):.2f} s for the worst.")
    os.environ["ISATOOL_NO_COMPILE_CACHE"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        # The first run imports the emulator.
        peak_bytes(1, Path(folder))
        for thousands in (10, 100, 300):
            print(f"{thousands},000 workgroups: {peak_bytes(thousands, Path(folder)) / 1e6:.0f} MB at most")


if __name__ == "__main__":
    main()
