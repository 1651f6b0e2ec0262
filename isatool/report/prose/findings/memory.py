"""The words of findings on how data moves."""

from isatool.base.wording import counted
from isatool.report.prose.findings.words import USE_FEWER_REGISTERS, Words
from isatool.results.evidence.memory import MemoryEvidence, Spills
from isatool.results.program import ProgramResult

EXPECTED = {
    "spills": "The values stay in registers.",
}

_FOR_PRIVATE_ARRAYS = (
    "Index private arrays by constants, make them smaller, or move them to the workgroup's shared memory."
)


def words_for(found: MemoryEvidence, program: ProgramResult) -> Words:
    match found:
        case Spills():
            return _spills(found, program)


def _spills(found: Spills, program: ProgramResult) -> Words:
    title, advice = "Registers are spilled", f"Keep fewer values live: {USE_FEWER_REGISTERS}."
    if not found.spills + found.fills:
        return Words(
            title, ["the compiler reports spills, but none can be picked out in the listing"], advice
        )
    fact = f"{counted(found.spills, 'spill')} and {counted(found.fills, 'fill')} use scratch memory"
    if program.scope == "loop":
        fact += f", {found.in_hot_loop or 'none'} of them in the hot loop"
    if not found.to_private_arrays:
        return Words(title, [fact], advice)
    arrays = (
        f"of these, {found.to_private_arrays:,} go to private arrays, which the compiler counts as spills"
    )
    if found.to_private_arrays == found.spills + found.fills:
        return Words("A private array is kept in scratch memory", [fact, arrays], _FOR_PRIVATE_ARRAYS)
    return Words(title, [fact, arrays], f"{advice} {_FOR_PRIVATE_ARRAYS}")
