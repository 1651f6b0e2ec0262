"""The places where one step along an axis changes how the kernel is compiled."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal

from isatool.analysis.diff.ratio import Ratio
from isatool.report.prose.ratios import ratio_assumption
from isatool.report.view.sheets.wording import GUESSED, axis_label, describe_spills, more_or_less
from isatool.results.diff import MARGIN
from isatool.results.finding import SideName
from isatool.results.sweep import AUTO, SIMD, TARGET, TOOLCHAIN, SweepCliff, SweepRow
from isatool.toolchain.resolve import SYSTEM
from isatool.workflows.sweep.axes import Axes
from isatool.workflows.sweep.points import Point

Direction = Literal["worse", "better", "other"]

_STEEP = 1.25
"""A step in cost of this size is a cliff by itself, if it holds at both ends of the latency range."""


def find_cliffs(
    points: Sequence[Point], axes: Axes, side: SideName, names: Mapping[str, str]
) -> list[SweepCliff]:
    asked = [index for index, point in enumerate(points) if point.row.asked and not point.lacks_width]
    cliffs: list[SweepCliff] = []
    # Targets have no order, and costs on two of them cannot be compared.
    for axis in (name for name in axes if name != TARGET):
        # A step leads to the next setting that was built, over any that --where left out.
        lines: dict[tuple[str, ...], list[tuple[int, int]]] = {}
        for index in asked:
            setting = points[index].row.setting
            if (axis, setting[axis]) != (SIMD, AUTO):
                rest = tuple(value for name, value in setting.items() if name != axis)
                lines.setdefault(rest, []).append((axes[axis].index(setting[axis]), index))
        for (_, before), (_, after) in sorted(step for line in lines.values() for step in pairwise(line)):
            cliffs += _cliff(points, (before, after), axis, axes, side, names)
    return cliffs


def _cliff(
    points: Sequence[Point],
    step: tuple[int, int],
    axis: str,
    axes: Axes,
    side: SideName,
    names: Mapping[str, str],
) -> Iterator[SweepCliff]:
    before, after = (points[index] for index in step)
    compared = after.cost_over(before, side)
    ratio = compared if isinstance(compared, Ratio) else None
    reported = list(_events(before.row, after.row, axis))
    if events := reported or list(_steps_in_cost(ratio)):
        directions: set[Direction] = {way for _, way in events if way != "other"}
        if ratio:
            # A fallback that lowers the cost is not worse, and a recovery that raises it is not better.
            directions |= (
                {"better"} if max(ratio.core) < 1 else {"worse"} if min(ratio.core) > MARGIN else set()
            )
        message = _sentence(before.row, after.row, axis, axes, [text for text, _ in events], ratio, names)
        yield SweepCliff(
            axis=axis,
            before=step[0],
            after=step[1],
            direction=directions.pop() if len(directions) == 1 else "other",
            origin="reported" if reported else "estimated",
            message=message,
            assumption=ratio_assumption(ratio) if ratio else None,
        )


def _events(before: SweepRow, after: SweepRow, axis: str) -> Iterator[tuple[str, Direction]]:
    if before.compiled != after.compiled:
        yield ("compiles it", "better") if after.compiled else ("no longer compiles it", "worse")
    if not (before.compiled and after.compiled):
        return
    if before.simd_width != after.simd_width and axis != SIMD:
        verb = "narrows" if (after.simd_width or 0) < (before.simd_width or 0) else "widens"
        yield f"{verb} from SIMD{before.simd_width} to SIMD{after.simd_width}", "other"
    old, new = before.reported.scheduler, after.reported.scheduler
    if old and new and old != new:
        if not (fall := after.fall_from(before)):
            yield f"goes from scheduler mode {old} to {new}", "other"
        elif fall > 0:
            yield f"falls back from scheduler mode {old} to {new}", "worse"
        else:
            yield f"recovers from scheduler mode {old} to {new}", "better"
    if after.spills and not before.spills:
        yield f"starts to spill ({describe_spills(after)})", "worse"
    elif before.spills and not after.spills:
        yield "stops spilling", "better"


def _steps_in_cost(ratio: Ratio | None) -> Iterator[tuple[str, Direction]]:
    low, high = (min(ratio.core), max(ratio.core)) if ratio else (1, 1)
    if low > _STEEP:
        yield "gives costlier code", "worse"
    elif high < 1 / _STEEP:
        yield "gives cheaper code", "better"


def _sentence(
    before: SweepRow,
    after: SweepRow,
    axis: str,
    axes: Axes,
    events: list[str],
    ratio: Ratio | None,
    names: Mapping[str, str],
) -> str:
    varied = [
        axis_label(name, value, names)
        for name, value in after.setting.items()
        if name not in (axis, TOOLCHAIN) and len(axes[name]) > 1
    ]
    compiler = after.toolchain or before.toolchain or "the compiler"
    compiler = "the system's driver" if compiler == SYSTEM else compiler
    what = " and ".join(filter(None, [", ".join(events[:-1]), events[-1]]))
    context = f" ({', '.join(varied)})" if varied else ""
    if axis == TOOLCHAIN:
        text = f"After {before.toolchain}{context}, {compiler} {what}"
    else:
        text = f"At {axis_label(axis, after.setting[axis], names)}{context}, {compiler} {what}"
    if ratio:
        previous = before.toolchain if axis == TOOLCHAIN else axis_label(axis, before.setting[axis], names)
        cost = GUESSED * bool(ratio.assumptions) + more_or_less(ratio.range)
        text += f": the same work costs an estimated {cost} than with {previous}"
    return f"{text}."
