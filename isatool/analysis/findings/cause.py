"""What a rule returns."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from isatool.analysis.bounds import Ends, savings, spread
from isatool.analysis.facts import Facts
from isatool.analysis.what_if import WhatIfs
from isatool.results.finding import Finding, Range


class Cause(NamedTuple):
    finding: Finding
    cycles_without: Ends | None
    """The hot loop's cycles per lane with the cause removed."""


Rule = Callable[[Facts, WhatIfs | None], Cause | None]


def win(facts: Facts, cycles_without: Ends | None) -> Ends | None:
    return savings(facts.cost.cycles_per_lane, cycles_without) if facts.cost and cycles_without else None


def is_negligible(facts: Facts, cycles_without: Ends | None, worthwhile: Range) -> bool:
    """Whether either end of the win falls short of that end of `worthwhile`. False with no estimate."""
    shares = win(facts, cycles_without)
    return shares is not None and (min(shares) < worthwhile[0] or max(shares) < worthwhile[1])


def cause(
    facts: Facts,
    name: str,
    *,
    title: str,
    evidence: Iterable[int],
    message: str,
    advice: str,
    cycles_without: Ends | None,
) -> Cause:
    shares = win(facts, cycles_without)
    finding = Finding(
        id=name,
        lines=facts.lines(evidence),
        message=message,
        title=title,
        advice=advice,
        cost=spread(shares) if shares else None,
    )
    return Cause(finding, cycles_without)
