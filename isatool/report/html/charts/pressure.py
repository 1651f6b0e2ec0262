"""Live registers along the program, against the limit."""

from bisect import bisect_left
from math import ceil
from typing import NamedTuple

from isatool.report.html.charts.axis import Axis
from isatool.results.program import ProgramResult

WIDTH, HEIGHT = 560, 170
_LEFT, _BOTTOM = 34, HEIGHT - 22


class Pressure(NamedTuple):
    outline: str
    limit_y: float | None
    hot: tuple[float, float] | None
    peak: tuple[float, float]
    peak_line: int
    x: Axis
    y: Axis


def pressure_chart(program: ProgramResult) -> Pressure | None:
    live, limit = program.live_registers, program.estimated.register_limit
    if not live:
        return None
    most = max(live)
    x = Axis(0, len(live), _LEFT, WIDTH - 14)
    y = Axis(0, max(most, limit or 0) * 1.12 or 1, _BOTTOM, 4)
    # The peak of each stretch is kept, so that thinning never hides how near the limit it comes.
    stride = ceil(len(live) / WIDTH)
    steps = "".join(
        f"V{y.at(max(live[start : start + stride]))}H{x.at(min(start + stride, len(live)))}"
        for start in range(0, len(live), stride)
    )
    loop = program.estimated.hot_loop
    hot = None
    if loop and loop.is_loop:
        first, last = (bisect_left(program.lines, line) for line in (loop.first_line, loop.last_line + 1))
        hot = (x.at(first), x.at(last))
    peak = live.index(most)
    return Pressure(
        outline=f"M{_LEFT} {_BOTTOM}{steps}V{_BOTTOM}Z",
        limit_y=y.at(limit) if limit else None,
        hot=hot,
        peak=(x.at(peak + 0.5), y.at(most)),
        peak_line=program.lines[peak],
        x=x,
        y=y,
    )
