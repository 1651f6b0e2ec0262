"""A rule, and what it returns."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from isatool.analysis.model.bounds import Ends, savings, spread
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.results.evidence import Evidence
from isatool.results.finding import Finding, Origin, Range


class Cause(NamedTuple):
    finding: Finding
    cycles_without: Ends | None
    """The hot loop's cycles per lane with the cause removed."""


class Rule(NamedTuple):
    id: str
    find: Callable[[Facts, WhatIfs | None], Cause | None]
    origin: Origin
    """Of the evidence that a program has the finding. Its cost is always an estimate."""


def falls_short(shares: Ends, worthwhile: Range) -> bool:
    """A win must be there at both ends of the latency range, and sizeable at one."""
    return min(shares) < worthwhile[0] or max(shares) < worthwhile[1]


def is_negligible(facts: Facts, cycles_without: Ends | None, worthwhile: Range) -> bool:
    """Judged in the core, since the data may be in a cache. What has no estimate is not negligible."""
    if facts.cost is None or cycles_without is None:
        return False
    return falls_short(savings(facts.cost.cycles_per_lane, cycles_without), worthwhile)


def cause(
    facts: Facts,
    evidence: Evidence,
    indices: Iterable[int],
    cycles_without: Ends | None,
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
