"""A rule, and what it returns."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from isatool.analysis.model.bounds import PerLatency, savings, spread
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.launch import launch_win
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.results.evidence import Evidence
from isatool.results.finding import Finding, Origin, Range
from isatool.results.source_line import SourceLine


class Cause(NamedTuple):
    finding: Finding
    win: PerLatency | None
    """The share of the launch's time that removing the cause would save."""
    is_minor: bool = False
    """True if it costs too little to be raised, except as what sets the slower side of a diff apart."""


class Rule(NamedTuple):
    id: str
    find: Callable[[Facts, WhatIfs | None], Cause | None]
    origin: Origin
    """Where the evidence for the finding comes from. Its cost is always an estimate."""


def is_below_threshold(shares: PerLatency, worthwhile: Range) -> bool:
    """True unless the win reaches the lower threshold at every latency, and the upper one at some."""
    return min(shares) < worthwhile[0] or max(shares) < worthwhile[1]


def is_negligible(facts: Facts, cycles_without: PerLatency | None, worthwhile: Range) -> bool:
    """Judges the win with the data in a cache. A cause that has no estimate is not negligible."""
    if facts.cost is None or cycles_without is None:
        return False
    return is_below_threshold(savings(facts.cost.cycles_per_lane, cycles_without), worthwhile)


def cause(
    facts: Facts,
    evidence: Evidence,
    indices: Iterable[int],
    change: Change | None,
    *,
    is_register_pressure: bool = False,
) -> Cause:
    """`indices` are the instructions that show the cause, and `change` is what its remedy would do."""
    win = launch_win(facts, change) if change else None
    return _cause(facts, evidence, indices, win, facts.narrower_width if is_register_pressure else None)


def worthwhile_cause(
    facts: Facts, evidence: Evidence, indices: Iterable[int], change: Change, least: float
) -> Cause | None:
    """The cause is minor unless the remedy wins the share `least` at some end of the range."""
    win = launch_win(facts, change)
    return _cause(facts, evidence, indices, win, None)._replace(is_minor=max(win) < least) if win else None


def costliest(*causes: Cause | None) -> Cause | None:
    return max(filter(None, causes), key=lambda each: (not each.is_minor, sum(each.win or ())), default=None)


def _cause(
    facts: Facts, evidence: Evidence, indices: Iterable[int], win: PerLatency | None, width: int | None
) -> Cause:
    shown = [*indices]
    instructions = [facts.program.instructions[index] for index in shown]
    by_source = Counter[SourceLine]()
    for index, each in zip(shown, instructions, strict=True):
        if each.origin:
            by_source[each.origin] += round(facts.workload.executions[index])
    finding = Finding(
        id=str(evidence.__struct_config__.tag),
        lines=facts.lines(shown),
        source_lines=sorted({each.source_line for each in instructions if each.source_line}),
        source=[line for line, _ in by_source.most_common()],
        cost=spread(win) if win else None,
        evidence=evidence,
        narrower_width=width,
    )
    return Cause(finding, win)
