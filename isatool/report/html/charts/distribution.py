"""Histograms of both sides' samples, on one time axis."""

from collections import Counter
from typing import NamedTuple

from isatool.report.html.charts.axis import Axis
from isatool.report.view.wording import time_unit
from isatool.results.timing import SideTiming, Timing

WIDTH, ROW_HEIGHT = 1120, 64
_BINS = 140


class Histogram(NamedTuple):
    bars: list[tuple[float, float]]
    """The position and height of each."""
    typical_x: float
    beyond: int
    """Samples past the end of the axis."""
    timing: SideTiming


class Distribution(NamedTuple):
    histograms: list[Histogram]
    bar_width: float
    ticks: list[tuple[float, str]]
    unit: str


def distribution_chart(timing: Timing) -> Distribution:
    sides = [side for side in (timing.left, timing.right) if side]
    scale, unit = time_unit(min(side.seconds for side in sides))
    samples = [
        sorted(each / scale for each in side.samples.seconds[side.samples.warm_up :]) for side in sides
    ]
    # One stray sample must not squeeze all the others into a single bar.
    low, high = min(each[0] for each in samples), max(each[int(len(each) * 0.98)] for each in samples)
    margin = max(high - low, high / 200) / 20
    axis = Axis(low - margin, high + margin, 24, WIDTH - 24)
    bar_width = (axis.end - axis.start) / _BINS
    histograms = []
    for side, values in zip(sides, samples, strict=True):
        bins = Counter(int((axis.at(value) - axis.start) / bar_width) for value in values if value <= high)
        height = (ROW_HEIGHT - 22) / max(bins.values())
        bars = [
            (round(axis.start + at * bar_width, 1), round(n * height, 1)) for at, n in sorted(bins.items())
        ]
        histograms.append(Histogram(bars, axis.at(side.seconds / scale), len(values) - bins.total(), side))
    return Distribution(histograms, round(bar_width - 1, 1), axis.ticks(10), unit)
