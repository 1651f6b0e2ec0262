"""Each finding's title, message and advice."""

from msgspec.structs import replace

from isatool.report.prose.findings import arithmetic, memory, parallelism, schedule
from isatool.report.prose.findings.words import Words
from isatool.report.prose.phrases import sentence
from isatool.results.evidence.arithmetic import ArithmeticEvidence
from isatool.results.evidence.memory import MemoryEvidence
from isatool.results.evidence.parallelism import ParallelismEvidence
from isatool.results.evidence.schedule import ScheduleEvidence
from isatool.results.finding import Finding
from isatool.results.program import ProgramResult

EXPECTED = schedule.EXPECTED | memory.EXPECTED | parallelism.EXPECTED | arithmetic.EXPECTED
"""By finding, what a bug report asks of the compiler."""


def worded_finding(finding: Finding, program: ProgramResult) -> Finding:
    title, clauses, advice = words_for(finding, program)
    if width := finding.narrower_width:
        advice += f" SIMD{width} gives each lane more registers: require it, and time it."
    return replace(finding, title=title, message=" ".join(map(sentence, clauses)), advice=advice)


def words_for(finding: Finding, program: ProgramResult) -> Words:
    found = finding.evidence
    if isinstance(found, ScheduleEvidence):
        return schedule.words_for(found, program)
    if isinstance(found, MemoryEvidence):
        return memory.words_for(found, program)
    if isinstance(found, ParallelismEvidence):
        return parallelism.words_for(found, program)
    if isinstance(found, ArithmeticEvidence):
        return arithmetic.words_for(found, program)
    raise ValueError(f"The finding {finding.id} has no evidence")
