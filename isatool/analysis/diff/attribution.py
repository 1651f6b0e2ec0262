"""Divides the estimated gap among the slower side's findings."""

from math import floor

from isatool.analysis.analyse import Analysis
from isatool.analysis.model.bounds import PerLatency, savings
from isatool.analysis.model.timeline import LEVELS
from isatool.results.finding import Finding, Range

# Three views of one loss: time spent waiting for loads.
_WAITING = {"exposed-load-latency", "serialised-loads", "fallback-scheduler"}


def gap_shares(
    findings: list[Finding], slow: Analysis, slow_cost: PerLatency, fast: Analysis, fast_cost: PerLatency
) -> dict[str, Range]:
    """Costs are for one unit of work. The shares add up to 1 at most, at their upper ends too.

    A cause explains what removing it would save, less what the faster side loses to the same cause.
    Causes that overlap are credited together with the most that any one of them would save.
    """
    priced = [finding for finding in findings if finding.id in slow.cycles_without]
    excess = {
        finding.id: [
            max(here - there, 0)
            for here, there in zip(
                saved_by(finding.id, slow, slow_cost), saved_by(finding.id, fast, fast_cost), strict=True
            )
        ]
        for finding in priced
    }
    groups = _overlapping(priced)
    shares: dict[str, list[float]] = {name: [] for name in excess}
    for level in LEVELS:
        credited: dict[str, float] = {}
        for group in groups:
            saved = {finding.id: excess[finding.id][level] for finding in group}
            together = max(saved.values())
            credited |= {name: each and together * each / sum(saved.values()) for name, each in saved.items()}
        whole = max(slow_cost[level] - fast_cost[level], sum(credited.values()))
        for name, each in credited.items():
            shares[name].append(each / whole)
    # Causes peak at different latencies, and a reader will add the upper ends.
    scale = max(sum(max(each) for each in shares.values()), 1)
    return {
        name: (_rounded_down(min(*each, max(each) / scale)), _rounded_down(max(each) / scale))
        for name, each in shares.items()
    }


def saved_by(name: str, analysis: Analysis, cost: PerLatency) -> PerLatency:
    """Returns the part of the hot loop's `cost` that removing one cause would save."""
    if analysis.cost is None or name not in analysis.cycles_without:
        return (0,) * len(cost)
    shares = savings(analysis.cost.cycles_per_lane, analysis.cycles_without[name])
    return tuple(share * each for share, each in zip(shares, cost, strict=True))


def _overlapping(findings: list[Finding]) -> list[list[Finding]]:
    groups: list[list[Finding]] = []
    for finding in findings:
        joined = [group for group in groups if any(_overlap(finding, member) for member in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([finding, *(member for group in joined for member in group)])
    return groups


def _overlap(one: Finding, other: Finding) -> bool:
    return {one.id, other.id} <= _WAITING or not set(one.lines).isdisjoint(other.lines)


def _rounded_down(share: float) -> float:
    return floor(share * 1000 + 1e-9) / 1000
