"""One pass of a hot loop in time: sends in flight above, issue and stalls below."""

from typing import NamedTuple

from isatool.isa.model import Kind
from isatool.report.html.charts.axis import Axis
from isatool.report.view.model import SideView, View
from isatool.results.diff import WHOLE_JOB
from isatool.results.program import Timeline

WIDTH = 560
_MOST_LANES = 12
_MOST_SENDS = 600


class Mark(NamedTuple):
    x: float
    width: float
    style: str
    line: int
    lane: int = 0


class Strip(NamedTuple):
    title: str
    cycles: int
    sends: list[Mark]
    lanes: int
    issue: list[Mark]
    ticks: list[tuple[float, str]]


def timeline_strips(view: View) -> dict[str, list[Strip]]:
    """By side. Where the work is known, equal lengths stand for equal time on equal work."""
    timelines = {side.name: _timelines(side) for side in view.sides}
    longest = {name: max((each.cycles for _, each in found), default=1) for name, found in timelines.items()}
    if view.diff and (gap := view.diff.gap) and gap.work_unit != WHOLE_JOB:
        per_lane = {"left": gap.left_work, "right": gap.right_work}
        work = {side.name: per_lane[side.name] * (side.result.simd_width or 1) for side in view.sides}
        slowest = max(longest[name] / work[name] for name in work)
        longest = {name: round(slowest * work[name]) for name in work}
    return {
        side.name: [
            _strip(title, timeline, side, Axis(0, longest[side.name], 8, WIDTH - 20))
            for title, timeline in timelines[side.name]
        ]
        for side in view.sides
    }


def _timelines(side: SideView) -> list[tuple[str, Timeline]]:
    loop = side.result.estimated.hot_loop
    if loop is None:
        return []
    what_ifs = [(f"What if: {each.description}", each.timeline) for each in loop.what_if]
    return [("As compiled", loop.timeline), *what_ifs]


def _strip(title: str, timeline: Timeline, side: SideView, axis: Axis) -> Strip:
    sends: list[Mark] = []
    issue: list[Mark] = []
    lane_ends: list[float] = []
    next_ready = [start - stall for start, stall in zip(timeline.issue[1:], timeline.stall[1:], strict=True)]
    columns = (timeline.issue, timeline.stall, timeline.stalled_on, timeline.done)
    for line, start, stall, cause, done, until in zip(
        timeline.lines, *columns, [*next_ready, timeline.cycles], strict=False
    ):
        known = side.lines.get(line)
        kind = known.instruction.kind if known else None
        if stall and cause is not None:
            _extend(issue, axis.at(max(start - stall, 0)), axis.at(start), "stall", line)
        style = "mad" if kind in (Kind.MAD, Kind.MATRIX) else "other"
        _extend(issue, axis.at(start), axis.at(max(until, start + 1)), style, line)
        if kind is Kind.SEND and len(sends) < _MOST_SENDS:
            x, end = axis.at(start), axis.at(min(done, axis.high))
            space = known.load.space if known and known.load else "other"
            sends.append(Mark(x, max(round(end - x, 1), 1), f"send {space}", line, _lane(lane_ends, x, end)))
    return Strip(title, timeline.cycles, sends, max(len(lane_ends), 1), issue, axis.ticks())


def _extend(marks: list[Mark], start: float, end: float, style: str, line: int) -> None:
    """Joins neighbours of one style and drops what is too thin to see, to keep a long loop small."""
    if marks and marks[-1].style == style and start - marks[-1].x - marks[-1].width < 0.3:
        marks[-1] = marks[-1]._replace(width=round(end - marks[-1].x, 1))
    elif end > start:
        marks.append(Mark(start, round(end - start, 1), style, line))


def _lane(ends: list[float], start: float, end: float) -> int:
    free = next((lane for lane, busy_until in enumerate(ends) if busy_until <= start), None)
    if free is None and len(ends) < _MOST_LANES:
        ends.append(end)
        return len(ends) - 1
    lane = ends.index(min(ends)) if free is None else free
    ends[lane] = max(end, ends[lane])
    return lane
