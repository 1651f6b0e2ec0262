"""How fast SASS and AMDGCN are read, in CPU time, with every cache cold.

    python benchmarks/vendor_parse.py

nvcc builds the oracle's sources for each architecture, and the bundled kernels are compiled for AMD. So the
texts are real, and differ as much as a user's would.
"""

import tempfile
import time
from pathlib import Path

from amd_counts import ONE_OF_EACH_GENERATION
from sass_oracle import built_cubins

from isatool.case.bundled import bundled_cases
from isatool.case.load import load_case
from isatool.compilers.nvidia.cubin import disassemble
from isatool.compilers.offline import compile_offline
from isatool.isa.read import read_programs

TARGET = 100_000


def report(dialect: str, texts: list[str]) -> None:
    started = time.process_time()
    count = sum(len(program.instructions) for text in texts for program in read_programs(text))
    rate = count / (time.process_time() - started)
    print(f"{dialect}: {count:,} instructions, {rate:,.0f} a second (target {TARGET:,})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report("sass", [disassemble(cubin.read_bytes(), None, 60) for cubin in built_cubins(Path(scratch))])
    sides = [
        side
        for name in bundled_cases()
        if not name.endswith("_cuda")
        for side in load_case(name).sides.values()
    ]
    jobs = [(side.source, side.options, None, target) for side in sides for target in ONE_OF_EACH_GENERATION]
    report("amdgcn", [compile_offline(*job).text for job in jobs])
