"""Shows that the cut-down OpenCL header changes no byte of what IGC's front end gives, and what it saves.

    python benchmarks/igc_header.py [FOLDER ...] [--cl-options OPTIONS] [--target T ...]

Each IGC that knows the target takes every .cl file under the folders to SPIR-V both ways. The SPIR-V and the
messages must be equal. Binaries are not compared, since IGC 1.0 leaves a byte outside the code unset.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.compilers import igc
from isatool.compilers.opencl_source import prepare_program
from isatool.compilers.source import read_source
from isatool.compilers.targets import find_target
from isatool.drivers.ocloc import invoke_ocloc
from isatool.results.errors import IsatoolError
from isatool.toolchain.resolve import resolve
from isatool.worker.pool import borrow


def both_ways(source, toolchain, target, totals):
    program = prepare_program(source)
    arguments = [*igc.ocloc_arguments(toolchain, target, program.options), "-spv_only"]
    with borrow(toolchain.environment, toolchain.name) as worker:
        start = time.perf_counter()
        whole = worker.call(invoke_ocloc, str(toolchain.library), arguments, program.text)
        middle = time.perf_counter()
        cut = igc.invoke(worker, toolchain, arguments, source, program.text)
        totals.update(whole=middle - start, cut=time.perf_counter() - middle)
    return "differ" if cut != whole else "fail alike" if whole[0] else "equal"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, default=[Path(__file__).parents[1] / "cl_kernels"])
    parser.add_argument("--cl-options", default="")
    parser.add_argument("--target", nargs="+", default=["tgl", "dg2", "bmg"])
    arguments = parser.parse_args()
    files = sorted(file.absolute() for folder in arguments.folders for file in folder.rglob("*.cl"))
    options, differ = BuildOptions(cl_options=arguments.cl_options), 0
    for target in map(find_target, arguments.target):
        for name in (name for name in target.toolchains if name.startswith("igc")):
            toolchain, outcomes, seconds = resolve(name, "igc"), Counter(), Counter()
            for file in files:
                try:
                    outcome = both_ways(read_source(file, options), toolchain, target, seconds)
                except IsatoolError:
                    outcome = "not compiled"
                if outcome == "differ":
                    print(f"{file} differs")
                outcomes[outcome] += 1
            differ += outcomes["differ"]
            times = f"{seconds['whole']:.1f} s whole, {seconds['cut']:.1f} s cut"
            print(f"{name:11} {target.name:6} {dict(outcomes)}  {times}", flush=True)
    sys.exit(bool(differ))


if __name__ == "__main__":
    main()
