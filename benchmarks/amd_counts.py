"""Compiles every bundled kernel for AMD, and holds what the reader finds against the compilers' own figures.

    python benchmarks/amd_counts.py [TARGET...]

RADV reports its instruction count. clang does not, so there the lines that start with a tab and a
mnemonic are counted. Both report their registers, which the highest one named must not exceed.
"""

import re
import sys
from collections.abc import Iterator

from isatool.analysis.analyse import analyse
from isatool.case.bundled import bundled_cases
from isatool.case.load import load_case
from isatool.compilers.offline import compile_offline, serves
from isatool.compilers.program import program_of
from isatool.compilers.targets import find_target
from isatool.isa.model import RegisterFile
from isatool.results.listing import Listing

ONE_OF_EACH_GENERATION = ("vega20", "navi10", "navi21", "navi31", "navi48")


def faults(listing: Listing) -> Iterator[str]:
    program = program_of(listing)
    result = analyse(program).result
    lines = listing.text.split("\n")
    yield from (f"unparsed: {lines[number - 1].strip()}" for number in program.unparsed_lines)
    expected = program.reported.instructions or len(re.findall(r"(?m)^\t[a-z]", listing.text))
    if result.counted.instructions != expected:
        yield f"{result.counted.instructions} instructions, against {expected}"
    named = (register for each in program.instructions for register, _ in each.writes)
    highest = max(register for register in named if register < RegisterFile.ACCUMULATOR)
    reported, live = program.reported.registers or 0, result.estimated.max_live_registers
    if highest >= reported or live is None or live > reported:
        yield f"registers up to v{highest}, {live} live, against {reported}"
    if program.fragment or result.estimated.hot_loop is None:
        yield "no estimate"


if __name__ == "__main__":
    sides = [side for name in bundled_cases() for side in load_case(name).sides.values()]
    for target in map(find_target, sys.argv[1:] or ONE_OF_EACH_GENERATION):
        for toolchain in target.toolchains:
            served = [side for side in sides if serves(toolchain, side.api)]
            listings = [compile_offline(side.source, side.options, toolchain, target.name) for side in served]
            found = [f"  {each.build.source}: {fault}" for each in listings for fault in faults(each)]
            size = sum(len(program_of(each).instructions) for each in listings)
            print(
                f"{target.name} {toolchain}: {len(listings)} kernels, {size:,} instructions, {len(found)} faults"
            )
            print(*found, sep="\n", end="\n" * bool(found), flush=True)
