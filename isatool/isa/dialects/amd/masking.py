"""Vector instructions that only some lanes run, with no branch to show it.

A compiler narrows the mask of live lanes, and adds a branch that skips the stretch when none is left.
Around a short stretch it leaves the branch out, and then the instructions are in effect predicated.
"""

from isatool.isa.dialects.amd.operands import named
from isatool.isa.footprints import merged
from isatool.isa.model import Instruction, Kind


def mark_masked(instructions: list[Instruction], lanes: int) -> None:
    mask = named("exec")[: lanes // 32]
    low = mask[0]
    narrowed = False
    saved: set[str] = set()
    for each in instructions:
        if each.width > 1 and each.kind is Kind.BRANCH:
            narrowed = False
        elif narrowed and each.width > 1:
            each.predicated, each.reads = True, merged(each.reads + mask)
        if each.opcode[0] == "s" or each.opcode == "v_cmpx" or each.condition:
            if low in each.writes:
                narrowed = not _restores(each, saved)
            if (
                each.destination
                and low in each.reads
                and ("saveexec" in each.opcode or each.opcode == "s_mov")
            ):
                saved.add(each.destination.text)
            elif each.destination:
                saved.discard(each.destination.text)


def _restores(change: Instruction, saved: set[str]) -> bool:
    if change.opcode == "s_mov":
        return change.sources[0].immediate == "-1" or change.sources[0].text in saved
    return change.opcode in ("s_or", "s_wqm")
