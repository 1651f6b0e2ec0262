"""The findings in which two programs differ, and their shares of the gap."""

from math import floor
from typing import NamedTuple

from msgspec.structs import replace

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.gap import LoopCosts
from isatool.analysis.findings import rank
from isatool.analysis.findings.arithmetic import address_arithmetic
from isatool.analysis.findings.schedule import simd_choice
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.bounds import PerLatency
from isatool.analysis.model.timeline import LEVELS
from isatool.analysis.model.work import lane_share
from isatool.results.finding import Finding, Range, SideName

# Three views of one loss: time spent waiting for loads.
_WAITING = {"exposed-load-latency", "serialised-loads", "fallback-scheduler"}


# A cause that both sides have is a difference when it is this many times as large on one of them.
_TIMES_WORSE = 1.5
# An excess cost under this share of the side's time is no difference.
_LEAST_EXCESS = 0.05


class _Side(NamedTuple):
    name: SideName
    analysis: Analysis
    cost: PerLatency
    """The cycles for each unit of work. With no equal work, each side's own time counts as 1."""
    work: float


def differing_findings(
    left: Analysis, right: Analysis, costs: LoopCosts | None, slower: SideName | None
) -> list[Finding]:
    """Ranks the slower side's first, since the others' remedies would only widen the gap."""
    whole = (1.0,) * len(LEVELS)
    sides = _Side("left", left, whole, 1), _Side("right", right, whole, 1)
    if costs and costs.are_the_hot_loops:
        sides = (
            _Side("left", left, costs.left, costs.work.left),
            _Side("right", right, costs.right, costs.work.right),
        )
    findings = []
    for side, other in (sides, sides[::-1]):
        shared = {finding.id: finding for finding in other.analysis.result.findings}
        differing = [
            finding
            for finding in side.analysis.result.findings
            if (
                _has_more_addressing(side, other, costs)
                if finding.id == address_arithmetic.RULE.id
                else finding.id not in shared or _is_worse(finding, side, shared[finding.id], other)
            )
        ]
        shares = {}
        if costs and costs.are_the_hot_loops and costs.slower_in_core == side.name:
            shares = gap_shares(differing, side.analysis, side.cost, other.analysis, other.cost)
        findings += [replace(each, side=side.name, gap_share=shares.get(each.id)) for each in differing]
    return sorted(
        findings,
        key=lambda each: (slower not in (None, each.side), -sum(each.gap_share or ()), rank(each), each.id),
    )


def _has_more_addressing(side: _Side, other: _Side, costs: LoopCosts | None) -> bool:
    """The rule's thresholds are shares of the loop, which a slower side can escape by doing more of the rest.

    So the counts are compared, whether or not the other side has the finding.
    """
    if costs and costs.slower_in_core == other.name:
        return False
    per_work = costs is not None and costs.are_the_hot_loops
    ours, theirs = (
        _addressing(each) / (each.work if per_work else _messages(each)) for each in (side, other)
    )
    return ours > _TIMES_WORSE * theirs


def _addressing(side: _Side) -> float:
    program = side.analysis.program
    return sum(
        lane_share(program, program.instructions[index])
        for index in side.analysis.hot_with_role(Role.ADDRESS)
    )


def _messages(side: _Side) -> int:
    return len(side.analysis.hot_with_role(Role.SEND)) or 1


def _is_worse(finding: Finding, side: _Side, same: Finding, other: _Side) -> bool:
    if finding.id == simd_choice.ID:
        # Each side is compared with its own other widths, so the two findings are never the same.
        return True
    if finding.id == "fallback-scheduler":
        ours, theirs = (each.analysis.program.reported.schedulers_passed_over or () for each in (side, other))
        return len(ours) > len(theirs)
    if side.analysis.program.fragment or other.analysis.program.fragment:
        # An excerpt may be cut or unrolled to any length, so only the size of its loads can be compared.
        widest, others = (max(_load_sizes(*each), default=0) for each in ((finding, side), (same, other)))
        return widest > _TIMES_WORSE * others
    if _bytes_loaded(finding, side) > _TIMES_WORSE * _bytes_loaded(same, other):
        return True
    if finding.id not in side.analysis.wins or finding.id not in other.analysis.wins:
        return len(finding.lines) > _TIMES_WORSE * len(same.lines)
    lost = (saved_by(finding.id, each.analysis, each.cost) for each in (side, other))
    return all(
        here > _TIMES_WORSE * there and here - there > _LEAST_EXCESS * time
        for here, there, time in zip(*lost, side.cost, strict=True)
    )


def _bytes_loaded(finding: Finding, side: _Side) -> float:
    """Returns the bytes that the finding's loads fill, for each lane and unit of work.

    Waiting for eight registers is another fault than waiting for a block of one, even at a like cost.
    """
    return sum(_load_sizes(finding, side)) / side.work


def _load_sizes(finding: Finding, side: _Side) -> list[float]:
    """Returns the bytes for each lane of each of the finding's loads."""
    program, lines = side.analysis.program, set(finding.lines)
    loads = [load for load in side.analysis.loads if program.instructions[load.index].line in lines]
    lanes = program.simd_width or 1
    return [load.registers * program.register_bytes / lanes for load in loads]


def gap_shares(
    findings: list[Finding], slow: Analysis, slow_cost: PerLatency, fast: Analysis, fast_cost: PerLatency
) -> dict[str, Range]:
    """Costs are for one unit of work. The shares add up to 1 at most, at their upper ends too.

    A cause explains what removing it would save, less what the faster side loses to the same cause.
    Causes that overlap are credited together with the most that any one of them would save.
    """
    priced = [finding for finding in findings if finding.id in slow.wins]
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
    if analysis.cost is None or name not in analysis.wins:
        return (0,) * len(cost)
    shares = analysis.wins[name][: len(cost)]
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
