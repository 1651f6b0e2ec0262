"""A probe's sweep as lines, one for each device, over a logarithmic axis."""

from math import ceil, log2
from typing import NamedTuple

from isatool.base.wording import number
from isatool.report.html.charts.axis import Axis
from isatool.report.view.probe import Sweep

WIDTH, HEIGHT = 460, 190
LEFT, BOTTOM = 48, HEIGHT - 22
_MOST_LABELS = 7


class Line(NamedTuple):
    column: int
    points: list[tuple[float, float, str]]
    """The place of each, and its value in words."""


class SweepChart(NamedTuple):
    lines: list[Line]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def sweep_chart(sweep: Sweep) -> SweepChart:
    columns = [sweep.values(column) for column in range(len(sweep.rows[0].cells))]
    highest = max((value for values in columns for value in values if value is not None), default=1)
    across = Axis(log2(sweep.steps[0]), log2(sweep.steps[-1]), LEFT + 10, WIDTH - 26)
    up = Axis(0, highest * 1.08, BOTTOM, 8)
    lines = [
        Line(
            column,
            [
                (across.at(log2(step)), up.at(value), f"{sweep.label(step)}: {number(value)} {sweep.unit}")
                for step, value in zip(sweep.steps, values, strict=True)
                if value is not None
            ],
        )
        for column, values in enumerate(columns)
    ]
    labelled = sweep.steps[:: ceil(len(sweep.steps) / _MOST_LABELS)]
    x_ticks = [(across.at(log2(step)), sweep.label(step)) for step in labelled]
    return SweepChart([line for line in lines if line.points], x_ticks, up.ticks(4))
