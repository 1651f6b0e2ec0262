"""What the builds of one kernel at other SIMD widths do to the advice on it."""

from collections.abc import Sequence

from msgspec.structs import replace

from isatool.analysis.analyse import Analysis, analyse, facts_of
from isatool.analysis.findings.simd_choice import is_worse, width_ratio
from isatool.analysis.model.facts import Facts
from isatool.isa.model import Program
from isatool.results.diff import Diff
from isatool.results.finding import Finding, SideName
from isatool.results.program import ProgramResult


def narrower_is_worse(chosen: Facts, others: Sequence[Facts]) -> bool | None:
    """None if the width that the findings advise is not among `others`."""
    narrower = next((other for other in others if other.program.simd_width == chosen.narrower_width), None)
    return is_worse(width_ratio(chosen, narrower)) if narrower else None


def result_in_log(program: Program, log: Sequence[Program]) -> ProgramResult:
    """`log` is all the programs of its file, where Mesa prints each width that it compiled."""
    analysis = analyse(program)
    return (
        _without_narrower(analysis.result, analysis)
        if log_refutes_narrower(analysis, log)
        else analysis.result
    )


def log_refutes_narrower(analysis: Analysis, log: Sequence[Program]) -> bool:
    if len(log) < 2 or not analysis.narrower_width or not analysis.result.findings:
        return False
    # Most listings hold one program, and need not load the diff.
    from isatool.analysis.diff.pairing import widths_of_kernels

    variants = next(each for each in widths_of_kernels(log) if analysis.program in each)
    narrower = [facts_of(each) for each in variants if each.simd_width == analysis.narrower_width]
    return bool(narrower_is_worse(analysis, narrower))


def withdraw_narrower(diff: Diff, side: SideName, chosen: Facts) -> None:
    """Takes that advice out of the side's own findings, and out of the diff's."""
    setattr(diff, side, _without_narrower(diff.program(side), chosen))
    diff.findings = [_cut(each, chosen) if each.side == side else each for each in diff.findings]


def _without_narrower(result: ProgramResult, chosen: Facts) -> ProgramResult:
    return replace(result, findings=[_cut(each, chosen) for each in result.findings])


def _cut(finding: Finding, chosen: Facts) -> Finding:
    return replace(finding, advice=finding.advice.removesuffix(chosen.narrower_advice))
