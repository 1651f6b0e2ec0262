"""How fast listings are read, in CPU time, against the target of 100,000 instructions a second.

    python benchmarks/parse.py

The input is every bundled kernel on every toolchain for five targets, read once by a fresh process, so that
no cache has seen it. Growth is measured on one program made of those kernels' bodies, repeated as needed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import TARGETS
from isatool.isa.model import Kind
from isatool.isa.read import read_programs

ROOT = Path(__file__).resolve().parent.parent
TARGET_RATE = 100_000
RUNS = 3
MEASURE = """
import sys, time
start = time.process_time()
from isatool.isa.read import read_programs
imported = time.process_time()
text = open(sys.argv[1]).read()
before = time.process_time()
count = sum(len(program.instructions) for program in read_programs(text))
seconds = time.process_time() - before
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(seconds, count, int(peak) / 1024, imported - start)
"""


def listings() -> dict[str, list[str]]:
    by_toolchain: dict[str, list[str]] = {}
    for target in ("skl", "tgl", "dg2", "bmg", "ptl"):
        for toolchain in TARGETS[target].toolchains:
            for source in sorted(
                ROOT.glob("cl_kernels/*.cl" if toolchain.startswith("igc") else "shaders/*.comp")
            ):
                listing = compile_offline(source, BuildOptions(), toolchain, target)
                by_toolchain.setdefault(toolchain, []).append(listing.text)
    return by_toolchain


def report(title: str, text: str) -> float:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        outputs = [subprocess.check_output([sys.executable, "-c", MEASURE, file.name]) for _ in range(RUNS)]
    seconds, count, megabytes, importing = min([float(word) for word in each.split()] for each in outputs)
    rate = count / seconds
    print(
        f"{title:<24}{count:>9,.0f} instructions{rate:>10,.0f} a second "
        f"({rate / TARGET_RATE:.2f} of the target){megabytes:>6.0f} MB  import {importing * 1000:.0f} ms"
    )
    return rate


def main() -> int:
    by_toolchain = listings()
    for toolchain, texts in by_toolchain.items():
        report(toolchain, "".join(texts))
    rate = report("all in one log", "".join(text for texts in by_toolchain.values() for text in texts))
    programs = read_programs("".join(by_toolchain["mesa-latest"]))
    body = [
        each.text for program in programs for each in program.instructions if each.kind is not Kind.BRANCH
    ]
    for count in (12_500, 50_000, 200_000):
        report("one program", "\n".join((body * (count // len(body) + 1))[:count]))
    return 0 if rate >= TARGET_RATE else 1


if __name__ == "__main__":
    sys.exit(main())
