"""Names the best setting of one target and toolchain. None is named that is wrong, or in doubt."""

from collections.abc import Sequence
from statistics import geometric_mean

from isatool.case.model import Case
from isatool.results.progress import progress
from isatool.results.sweep import AUTO, SIMD, TARGET, TOOLCHAIN, Best, Duel
from isatool.workflows.batch.cost import cost_ratio, cost_ratios
from isatool.workflows.batch.kernels import with_sides
from isatool.workflows.sweep.axes import Setting
from isatool.workflows.sweep.edits import changes_for
from isatool.workflows.sweep.points import Explorer, Point

_TIE = 1.02
"""Of settings this close to the cheapest, the one that changes least is named."""


def find_best(explorer: Explorer, points: Sequence[Point], members: Sequence[int]) -> Best:
    """`members` are indices into the points. Gives their rows their cost ratios."""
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
    for index in compiled:
        points[index].row.cost_ratio = cost_ratio(points[reference].row, points[index].row)
    scores = _measured(explorer, points, compiled, reference)
    if scores:
        best.ranked_by = "measured"
    else:
        scores = _estimated(points, compiled, reference)
    best.row = _first_fit(explorer, points, scores, reference, best.passed_over)
    if best.row is not None and current is not None and best.row != current:
        best.duel = _duel(explorer, points[current], points[best.row])
        beaten = best.duel is None or best.duel.verdict == "faster" or best.ranked_by == "estimated"
        best.row = best.row if beaten else current
    if best.row is not None and best.row != current:
        changed = _changed(points[best.row], None if current is None else points[current])
        best.edits, best.advice = changes_for(explorer.case, explorer.side, points[best.row].row, changed)
    return best


def _estimated(points: Sequence[Point], compiled: list[int], reference: int) -> dict[int, float]:
    scores = {reference: 1.0}
    for index in compiled:
        if ratios := cost_ratios(points[reference].row, points[index].row):
            # A win that does not hold at both ends of the latency range is not one.
            scores[index] = geometric_mean(ratios) if max(ratios) < 1 else max(ratios)
    return scores


def _measured(
    explorer: Explorer, points: Sequence[Point], compiled: list[int], reference: int
) -> dict[int, float]:
    """Empty where the times are not of the target and the toolchain that were asked for."""
    timed = {index: measured for index in compiled if (measured := points[index].row.measured)}
    if not timed or TARGET in points[reference].row.setting:
        return {}
    if any(explorer.trial(points[index]).foreign for index in timed):
        return {}
    written, scores = explorer.case.sides[explorer.side], {}
    for index, measured in timed.items():
        side = _case(points[index]).sides[explorer.side]
        if work := side.flops or side.traffic_bytes:
            scores[index] = measured.seconds / work
        elif side.arrays == written.arrays:
            scores[index] = measured.seconds
    return scores


def _first_fit(
    explorer: Explorer, points: Sequence[Point], scores: dict[int, float], reference: int, passed: list[int]
) -> int | None:
    """On a CPU a setting runs only when its turn comes here."""
    while scores:
        near = [index for index, score in scores.items() if score <= min(scores.values()) * _TIE]
        index = min(near, key=lambda each: (len(_changed(points[each], points[reference])), scores[each]))
        explorer.verify(points[index])
        if points[index].row.status == "ok" and not points[index].row.doubt:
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


def _duel(explorer: Explorer, current: Point, best: Point) -> Duel | None:
    """Separate timings drift, and the fastest of many is also the luckiest. Taking turns settles both."""
    stage, side = explorer.stage, explorer.side
    ours, theirs = (_case(point).sides[side] for point in (current, best))
    if not (stage and current.row.measured and best.row.measured):
        return None
    if (ours.arrays, ours.flops, ours.traffic_bytes) != (theirs.arrays, theirs.flops, theirs.traffic_bytes):
        return None
    from isatool.runtime.bench import open_bench

    toolchain = best.place[1]
    with (
        progress().step(f"Timing {best.row.label} against {current.row.label}"),
        open_bench(
            with_sides(_case(best), (_case(current), side), side),
            device=stage.device,
            toolchains={"left": toolchain, "right": toolchain} if toolchain else None,
            deadline=stage.deadline,
        ) as bench,
    ):
        bench.verify()
        timing = bench.time(stage.plan)
    assert timing.ratio is not None
    return Duel(device=timing.device, ratio=timing.ratio, ratio_ci=timing.ratio_ci, verdict=timing.verdict)


def _case(point: Point) -> Case:
    assert point.case is not None
    return point.case
