"""Names the best setting of one target and toolchain. A setting with a wrong result is never named."""

from collections.abc import Sequence

from msgspec.structs import replace

from isatool.analysis.diff.ratio import Ratio, chained
from isatool.base.progress import progress
from isatool.case.load import with_reference
from isatool.case.model import Case
from isatool.engine.cost import score
from isatool.report.prose.ratios import cost_fields
from isatool.results.finding import SideName
from isatool.results.sweep import AUTO, SIMD, TARGET, TOOLCHAIN, Best, PairedTiming
from isatool.workflows.sweep.axes import Setting
from isatool.workflows.sweep.edits import changes_for
from isatool.workflows.sweep.points import Point, Sweeper

_TIE = 1.02
"""Of settings this close to the cheapest, the one that changes least is named."""


def find_best(sweeper: Sweeper, points: Sequence[Point], members: Sequence[int]) -> Best:
    """Ranks the points at the indices `members`, and fills in the cost ratios of their rows."""
    compiled = [index for index in members if points[index].row.compiled]
    current = next((index for index in compiled if points[index].row.current), None)
    reference = next(iter(compiled), None) if current is None else current
    named = points[members[0] if reference is None else reference].row
    best = Best(
        target=named.target,
        toolchain=named.toolchain,
        row=None,
        reference=reference,
        ranked_by="estimated",
        passed_over=[],
        edits=[],
        advice=[],
    )
    if reference is None:
        return best
    ratios = _ratios(points, compiled, reference, sweeper.side)
    for index, ratio in ratios.items():
        points[index].row = replace(points[index].row, **cost_fields(ratio))
    scores = _measured(sweeper, points, compiled, reference)
    if scores:
        best.ranked_by = "measured"
    else:
        scores = {reference: 1.0} | {
            at: score(ratio) for at, ratio in ratios.items() if isinstance(ratio, Ratio)
        }
    for index in (each for each in compiled if each not in scores and points[each].row.status == "ok"):
        row = points[index].row
        untimed = (
            "it is for other buffers, and the case has no `flops`" if row.measured else "it was not timed"
        )
        row.unranked = untimed if best.ranked_by == "measured" else str(ratios[index])
        best.unranked.append(index)
    best.row = _best_correct(sweeper, points, scores, reference, best.passed_over)
    if best.row == reference and best.unranked:
        # It has beaten only some of the others, and may be the slowest of all.
        best.row = None
    if best.row is not None and current is not None and best.row != current:
        best.duel = _paired_timing(sweeper, points[current], points[best.row])
        beaten = best.duel is None or best.duel.verdict == "faster" or best.ranked_by == "estimated"
        best.row = best.row if beaten else current
    if best.row is not None and best.row != current:
        changed = _changed(points[best.row], None if current is None else points[current])
        best.edits, best.advice = changes_for(sweeper, points[best.row].row, changed)
    return best


def _ratios(
    points: Sequence[Point], compiled: list[int], reference: int, side: SideName
) -> dict[int, Ratio | str]:
    """A setting that cannot be compared with the reference is compared through those that do equal work."""
    ratios = {index: points[index].cost_over(points[reference], side) for index in compiled}
    links = [(at, ratio) for at, ratio in ratios.items() if isinstance(ratio, Ratio) and at != reference]
    for link, first in links:
        for index in (at for at in compiled if first.equal_work and isinstance(ratios[at], str)):
            second = points[index].cost_over(points[link], side)
            if isinstance(second, Ratio) and second.equal_work:
                ratios[index] = ratio = chained(first, second)
                links.append((index, ratio))
    return ratios


def _measured(
    sweeper: Sweeper, points: Sequence[Point], compiled: list[int], reference: int
) -> dict[int, float]:
    """Scores the points by time, or returns nothing if another target or toolchain was timed."""
    timed = {index: measured for index in compiled if (measured := points[index].row.measured)}
    if not timed or TARGET in points[reference].row.setting:
        return {}
    if any(sweeper.run(points[index]).foreign for index in timed):
        return {}
    written, scores = sweeper.case.sides[sweeper.side], {}
    for index, measured in timed.items():
        side = _case(points[index]).sides[sweeper.side]
        if work := side.flops or side.traffic_bytes:
            scores[index] = measured.seconds / work
        elif side.arrays == written.arrays:
            scores[index] = measured.seconds
    return scores


def _best_correct(
    sweeper: Sweeper, points: Sequence[Point], scores: dict[int, float], reference: int, passed: list[int]
) -> int | None:
    """Returns the best point whose result is not wrong. On a CPU, a point is first run here."""
    while scores:
        near = [index for index, cost in scores.items() if cost <= min(scores.values()) * _TIE]
        index = min(near, key=lambda each: (len(_changed(points[each], points[reference])), scores[each]))
        sweeper.verify(points[index])
        if points[index].row.status == "ok":
            return index
        passed.append(index)
        del scores[index]
    return None


def _changed(point: Point, current: Point | None) -> Setting:
    before = current.row.setting if current else {}
    return {
        axis: value
        for axis, value in point.row.setting.items()
        if axis not in (TARGET, TOOLCHAIN) and value != before.get(axis, AUTO if axis == SIMD else None)
    }


def _paired_timing(sweeper: Sweeper, current: Point, best: Point) -> PairedTiming | None:
    """Separate timings drift, and the fastest of many is also the luckiest. Taking turns settles both."""
    setup, side = sweeper.setup, sweeper.side
    ours, theirs = (_case(point).sides[side] for point in (current, best))
    if not (setup and current.row.measured and best.row.measured):
        return None
    if (ours.arrays, ours.flops, ours.traffic_bytes) != (theirs.arrays, theirs.flops, theirs.traffic_bytes):
        return None
    from isatool.engine.run.execute import execution_of, measure

    toolchain = best.place[1]
    with progress().step(f"Timing {best.row.label} against {current.row.label}"):
        measurement = measure(
            with_reference(_case(best), side, (_case(current), side), at="right"),
            device=setup.device,
            toolchains={"left": toolchain, "right": toolchain} if toolchain else None,
            plan=setup.plan,
            deadline=setup.deadline,
        )
    timing = execution_of(measurement).timing
    if timing is None or timing.ratio is None:
        return None
    return PairedTiming(
        device=timing.device, ratio=timing.ratio, ratio_ci=timing.ratio_ci, verdict=timing.verdict
    )


def _case(point: Point) -> Case:
    assert point.case is not None
    return point.case
