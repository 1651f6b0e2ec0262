"""A sheet's chart as lines, one for each series, over a logarithmic axis."""

from math import ceil, log2
from typing import NamedTuple

from isatool.base.wording import number
from isatool.report.html.charts.axis import Axis
from isatool.report.view.sheets.model import Chart, Column

WIDTH, HEIGHT = 460, 190
LEFT, BOTTOM = 48, HEIGHT - 22
_MAX_LABELS = 7


class Polyline(NamedTuple):
    series: int
    points: list[tuple[float, float, str]]
    """The position of each point, and its tooltip."""


class SweepPlot(NamedTuple):
    lines: list[Polyline]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def lay_out(chart: Chart, columns: list[Column]) -> SweepPlot:
    steps = list(chart.steps)
    highest = max((cell.value for row in chart.rows for cell in row if cell.value is not None), default=1)
    x = Axis(log2(steps[0]), log2(steps[-1]), LEFT + 10, WIDTH - 26)
    y = Axis(0, highest * 1.08, BOTTOM, 8)
    lines = []
    for series, at in enumerate(at for at, column in enumerate(columns) if column.numeric):
        points = [
            (x.at(log2(step)), y.at(value), f"{columns[at].title}, {label}: {number(value)} {chart.unit}")
            for (step, label), row in zip(chart.steps.items(), chart.rows, strict=True)
            if (value := row[at].value) is not None
        ]
        if points:
            lines.append(Polyline(series, points))
    labelled = steps[:: ceil(len(steps) / _MAX_LABELS)]
    return SweepPlot(lines, [(x.at(log2(step)), chart.steps[step]) for step in labelled], y.ticks(4))
