"""A rule, and what it returns."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from isatool.analysis.model.bounds import PerLatency, savings, spread
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.results.evidence import Evidence
from isatool.results.finding import Finding, Origin, Range


class Cause(NamedTuple):
    finding: Finding
    cycles_without: PerLatency | None
    """The hot loop's cycles per lane with the cause removed."""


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
    cycles_without: PerLatency | None,
    *,
    is_register_pressure: bool = False,
) -> Cause:
    """`indices` are the instructions that show the cause."""
    shares = facts.win(cycles_without)
    finding = Finding(
        id=str(evidence.__struct_config__.tag),
        lines=facts.lines(indices),
        cost=spread(shares) if shares else None,
        evidence=evidence,
        narrower_width=facts.narrower_width if is_register_pressure else None,
    )
    return Cause(finding, cycles_without)
