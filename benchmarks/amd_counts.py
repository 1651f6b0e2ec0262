"""Compiles every bundled kernel for AMD, and holds what the reader finds against the compilers' own figures.

    python benchmarks/amd_counts.py [TARGET...]

RADV reports its instruction count, but from 25.0 on without the padding that aligns loops. So the sizes of
the instructions read must also add up to its code size. clang reports no count, so there the lines that
start with a tab and a mnemonic are counted. Both report their registers, which the highest one named must
not exceed. Every load must be waited for before its first use.
"""

import re
import sys
from collections.abc import Iterator

from isatool.analysis.analyse import Analysis
from isatool.analysis.flow.dependences import overlaps
from isatool.case.bundled import bundled_cases
from isatool.case.load import load_case
from isatool.compilers.offline import compile_offline, compiles_api
from isatool.compilers.targets import find_target
from isatool.engine.analysis import analyse_listing, program_of
from isatool.isa.model import Instruction, Kind, RegisterFile
from isatool.results.listing import Listing

PADDING = ("s_nop", "s_inst_prefetch", "s_set_inst_prefetch_distance")
ONE_OF_EACH_GENERATION = ("vega20", "navi10", "navi21", "navi31", "navi48")


def used_before_a_wait(analysis: Analysis) -> Iterator[Instruction]:
    """No compiler writes this, so it shows a register or a counter that was misread."""
    instructions = analysis.program.instructions
    for load in analysis.loads:
        if load.first_use is not None and load.first_use > load.index:
            between = instructions[load.index : load.first_use]
            waited = any(between[0].sync.sets in each.sync.waits_for_results for each in between)
            # A counter holds 63, so one more operation waits by itself.
            waited |= sum(each.kind is Kind.SEND for each in between) > 63
            # A load may overwrite part of another's result, since they return in order.
            if not waited and not overlaps(instructions[load.first_use].writes, between[0].writes):
                yield between[0]


def faults(listing: Listing) -> Iterator[str]:
    analysis = analyse_listing(listing)
    program = analysis.program
    result = analysis.result
    lines = listing.text.split("\n")
    yield from (f"unparsed: {lines[number - 1].strip()}" for number in program.unparsed_lines)
    expected = program.reported.instructions or len(re.findall(r"(?m)^\t[a-z]", listing.text))
    padding = (
        sum(each.opcode in PADDING for each in program.instructions) if program.reported.instructions else 0
    )
    if size := re.search(r"; Code size: (\d+)", listing.text):
        words = sum(len(lines[each.line - 1].partition(";")[2].split()) for each in program.instructions)
        if 4 * words != int(size[1]):
            yield f"{4 * words} bytes, against {size[1]}"
    if not 0 <= result.counted.instructions - expected <= padding:
        yield f"{result.counted.instructions} instructions, against {expected}"
    named = (register for each in program.instructions for register, _ in each.writes)
    highest = max(register for register in named if register < RegisterFile.ACCUMULATOR)
    reported, live = program.reported.registers or 0, result.estimated.max_live_registers
    # To shuffle 64 lanes, gfx10 uses registers that both halves of a wave share. They are not reported.
    reported += 8 * any(each.opcode == "ds_bpermute" for each in program.instructions)
    if highest >= reported or live is None or live > reported:
        yield f"registers up to v{highest}, {live} live, against {reported}"
    yield from (f"used with no wait: {each.text}" for each in used_before_a_wait(analysis))
    if program.fragment or result.estimated.hot_loop is None:
        yield "no estimate"


if __name__ == "__main__":
    sides = [
        side
        for name in bundled_cases()
        if not name.endswith("_cuda")
        for side in load_case(name).sides.values()
    ]
    for target in map(find_target, sys.argv[1:] or ONE_OF_EACH_GENERATION):
        for toolchain in target.toolchains:
            served = [side for side in sides if compiles_api(toolchain, side.api)]
            listings = [compile_offline(side.source, side.options, toolchain, target.name) for side in served]
            found = [f"  {each.build.source}: {fault}" for each in listings for fault in faults(each)]
            size = sum(len(program_of(each).instructions) for each in listings)
            print(target.name, toolchain, f"{len(listings)} kernels, {size:,} instructions", end=", ")
            print(f"{len(found)} faults", *found, sep="\n", flush=True)
