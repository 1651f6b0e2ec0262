"""A rule, and what it returns."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from isatool.analysis.model.bounds import Ends, savings, spread
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.results.finding import Finding, Origin, Range

WAYS_TO_FREE_REGISTERS = "unroll less, or give each work-item a smaller tile"


class Cause(NamedTuple):
    finding: Finding
    cycles_without: Ends | None
    """The hot loop's cycles per lane with the cause removed."""


class Rule(NamedTuple):
    id: str
    find: Callable[[Facts, WhatIfs | None], Cause | None]
    origin: Origin
    """Of the evidence that a program has the finding. Its cost is always an estimate."""
    expected: str
    """What a bug report asks of the compiler."""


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
    rule: Rule,
    *,
    title: str,
    evidence: Iterable[int],
    message: str,
    advice: str,
    cycles_without: Ends | None,
) -> Cause:
    shares = facts.win(cycles_without)
    finding = Finding(
        id=rule.id,
        lines=facts.lines(evidence),
        message=message,
        title=title,
        advice=advice,
        cost=spread(shares) if shares else None,
    )
    return Cause(finding, cycles_without)
