"""The findings in which two programs differ, and their shares of the gap."""

from math import floor
from typing import NamedTuple

from msgspec.structs import replace

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.effects import effects
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.bounds import PerLatency
from isatool.analysis.model.timeline import MIDDLE
from isatool.results.diff import MARGIN, SLIGHT_GAP
from isatool.results.evidence.parallelism import SmallLaunch
from isatool.results.evidence.schedule import SimdChoice
from isatool.results.finding import Finding, Range, SideName

# Three views of one loss: time spent waiting for loads.
_WAITING = {"exposed-load-latency", "serialised-loads", "fallback-scheduler"}
# A cause that both sides have is a difference when it is this many times as large on one of them.
_TIMES_WORSE = 1.5
# An excess cost under this share of the side's time is no difference.
_LEAST_EXCESS = 0.05
# The shares of the gap from which a minor finding is listed: in any case, and as the only lead.
_NOTABLE_SHARE, _LEAST_SHARE = 0.2, 0.02
_MUCH_OF_THE_CODE = 0.25
_ENDS = 4
"""The three latencies, and data in memory."""


class _Side(NamedTuple):
    name: SideName
    analysis: Analysis
    time: PerLatency
    """For equal work, as a multiple of the left's."""

    def lost_to(self, finding: Finding) -> PerLatency:
        """Returns the part of `time` that removing this side's cause of that kind would save."""
        shares = self.analysis.wins.get(finding.id, (0,) * _ENDS)
        return tuple(share * each for share, each in zip(shares, self.time, strict=True))


def differing_findings(
    left: Analysis, right: Analysis, estimated: PerLatency | None, timed: float | None
) -> list[Finding]:
    """Takes the right's time over the left's, where it is known. The clock overrules the estimate.

    The slower side's findings come first, since the others' remedies would only widen the gap.
    """
    if timed and max(timed, 1 / timed) < SLIGHT_GAP:
        return []
    ratios = (timed,) * _ENDS if timed else estimated[:_ENDS] if estimated else (1,) * _ENDS
    sides = _Side("left", left, (1,) * _ENDS), _Side("right", right, ratios)
    ranked = []
    for side, other in (sides, sides[::-1]):
        gaps = _gaps(side, other, SLIGHT_GAP if timed else MARGIN)
        differing = [
            each for each in side.analysis.result.findings if _differs(each, side, other, bool(gaps))
        ]
        if gaps:
            differing += _minor_findings(side, other, gaps, is_only_lead=bool(timed) and not differing)
        excesses = {finding.id: _excess(finding, side, other) for finding in differing}
        if gaps:
            following = effects(
                {name: sum(each) for name, each in excesses.items()}, side.analysis.other_side
            )
            differing = [each for each in differing if each.id not in following]
        priced = [each for each in differing if each.id in side.analysis.wins]
        shares = _gap_shares(priced, excesses, gaps) if gaps else {}
        for each in differing:
            # Another SIMD width is a way round the causes, and so has no share beside theirs.
            rank = not gaps, each.id not in shares, -sum(excesses[each.id]), -sum(each.cost or ())
            ranked.append((rank, replace(each, side=side.name, gap_share=shares.get(each.id))))
    return [finding for _, finding in sorted(ranked, key=lambda each: each[0])]


def _differs(finding: Finding, side: _Side, other: _Side, is_slower: bool) -> bool:
    if _has_same_launch(finding, side.analysis, other.analysis):
        return False
    # Most loops compute addresses, so that is a difference only where it explains a gap.
    if finding.id == "address-arithmetic" and not (is_slower and _addresses_more(side, other)):
        return False
    same = next((each for each in other.analysis.result.findings if each.id == finding.id), None)
    return not same or _is_worse(finding, side, same, other)


def _minor_findings(side: _Side, other: _Side, gaps: dict[int, float], is_only_lead: bool) -> list[Finding]:
    """A cause that is small beside the kernel's time may still be much of the gap.

    Where the clock proves a gap that nothing else explains, the model has priced something too low. Then the
    costliest is named, if it has some of the gap or is much of what runs.
    """
    shares = [
        (max(_excess(each, side, other)[end] / gap for end, gap in gaps.items()), each)
        for each in side.analysis.minor_findings
        if sum(side.lost_to(each)) > _TIMES_WORSE * sum(other.lost_to(each))
        and _differs(each, side, other, is_slower=True)
    ]
    notable = [each for share, each in shares if share >= _NOTABLE_SHARE]
    if notable or not is_only_lead:
        return notable
    return [
        each
        for share, each in sorted(shares, key=lambda each: -each[0])
        if share >= _LEAST_SHARE or _share_of_executions(each, side.analysis) >= _MUCH_OF_THE_CODE
    ][:1]


def _share_of_executions(finding: Finding, analysis: Analysis) -> float:
    lines, executions = set(finding.lines), analysis.workload.executions
    counts = zip(analysis.program.instructions, executions, strict=True)
    return sum(count for each, count in counts if each.line in lines) / (sum(executions) or 1)


def _addresses_more(side: _Side, other: _Side) -> bool:
    return _addressing(side) > _TIMES_WORSE * _addressing(other)


def _addressing(side: _Side) -> float:
    """Returns the time for addresses, with those that another finding has, by the share of instructions."""
    roles, executions = side.analysis.roles, side.analysis.workload.executions
    addressing = sum(count for role, count in zip(roles, executions, strict=True) if role is Role.ADDRESS)
    return side.time[MIDDLE] * addressing / (sum(executions) or 1)


def _has_same_launch(finding: Finding, ours: Analysis, theirs: Analysis) -> bool:
    """Too few threads cost more beside another fault, but explain no gap if the other side has as few."""
    if not (ours.launch_model and theirs.launch_model):
        return False
    here, there = ours.launch_model.grid, theirs.launch_model.grid
    if finding.id == "low-occupancy":
        return there.resident_groups * there.group_threads <= here.resident_groups * here.group_threads
    if not isinstance(finding.evidence, SmallLaunch):
        return False
    if finding.evidence.shape == "narrow":
        return theirs.lanes_filled <= ours.lanes_filled
    grids = {(each.workgroups, side.launch.workgroup_lanes) for each, side in ((here, ours), (there, theirs))}
    return len(grids) == 1 and (
        finding.evidence.shape == "few" or here.resident_groups == there.resident_groups
    )


def _gaps(side: _Side, other: _Side, least: float) -> dict[int, float]:
    """Returns how much longer the side takes at each end of the range, if it is the slower one.

    An end at which memory holds up both sides alike has no gap to explain, and is left out.
    """
    times = list(zip(side.time, other.time, strict=True))
    if any(theirs > SLIGHT_GAP * ours for ours, theirs in times):
        return {}
    gaps = {end: ours - theirs for end, (ours, theirs) in enumerate(times) if ours >= least * theirs}
    return gaps if 2 * len(gaps) > len(times) else {}


def _excess(finding: Finding, side: _Side, other: _Side) -> PerLatency:
    """A cause explains what removing it would save, less what the other side loses to the same cause."""
    losses = zip(side.lost_to(finding), other.lost_to(finding), strict=True)
    return tuple(max(here - there, 0) for here, there in losses)


def _is_worse(finding: Finding, side: _Side, same: Finding, other: _Side) -> bool:
    if isinstance(finding.evidence, SimdChoice) and isinstance(same.evidence, SimdChoice):
        # Another width has no price in the launch, so each side's share of its own time is compared.
        wins_more = sum(finding.cost or ()) > _TIMES_WORSE * sum(same.cost or ())
        return wins_more or finding.evidence.simd_width != same.evidence.simd_width
    if finding.id == "fallback-scheduler":
        ours, theirs = (each.analysis.program.reported.schedulers_passed_over or () for each in (side, other))
        return len(ours) > len(theirs)
    # Waiting for eight registers is another fault than waiting for a block of one, even at a like cost.
    is_wider = _widest_load(finding, side) > _TIMES_WORSE * _widest_load(same, other)
    if side.analysis.program.fragment or other.analysis.program.fragment:
        # An excerpt may be cut or unrolled to any length, so only the size of its loads can be compared.
        return is_wider
    if is_wider and finding.id in _WAITING:
        return True
    if finding.id not in side.analysis.wins or finding.id not in other.analysis.wins:
        return len(finding.lines) > _TIMES_WORSE * len(same.lines)
    # An end at which the cause costs neither side anything tells nothing.
    losses = zip(side.lost_to(finding), other.lost_to(finding), side.time, strict=True)
    worse = [
        here > _TIMES_WORSE * there and here - there > _LEAST_EXCESS * time
        for here, there, time in losses
        if max(here, there) > _LEAST_EXCESS * time
    ]
    return bool(worse) and all(worse)


def _widest_load(finding: Finding, side: _Side) -> float:
    """Returns the most bytes that one of the finding's loads fills for each lane."""
    program, lines = side.analysis.program, set(finding.lines)
    loads = (load for load in side.analysis.loads if program.instructions[load.index].line in lines)
    registers = max((load.registers for load in loads), default=0)
    return registers * program.register_bytes / (program.simd_width or 1)


def _gap_shares(
    findings: list[Finding], excesses: dict[str, PerLatency], gaps: dict[int, float]
) -> dict[str, Range]:
    """The shares add up to 1 at most, at their upper ends too.

    Causes that overlap are credited together with the most that any one of them would save.
    """
    groups = _overlapping(findings)
    shares: dict[str, list[float]] = {finding.id: [] for finding in findings}
    for end, gap in gaps.items():
        credited: dict[str, float] = {}
        for group in groups:
            saved = {finding.id: excesses[finding.id][end] for finding in group}
            together = max(saved.values())
            credited |= {name: each and together * each / sum(saved.values()) for name, each in saved.items()}
        whole = max(gap, sum(credited.values()))
        for name, each in credited.items():
            shares[name].append(each / whole)
    # Causes peak at different latencies, and a reader will add the upper ends.
    scale = max(sum(max(each) for each in shares.values()), 1)
    return {
        name: (_rounded_down(min(*each, max(each) / scale)), _rounded_down(max(each) / scale))
        for name, each in shares.items()
    }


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
