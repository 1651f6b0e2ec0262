"""The confidence interval of a mean, by Student's t distribution."""

import math
import statistics
from collections.abc import Sequence

from isatool.results.timing import Interval

_HALVINGS = 50


def mean_interval(values: Sequence[float], confidence: float) -> Interval:
    """Takes two values or more."""
    mean = statistics.fmean(values)
    reach = critical_t(len(values) - 1, confidence) * statistics.stdev(values) / math.sqrt(len(values))
    return mean - reach, mean + reach


def critical_t(freedom: int, confidence: float) -> float:
    """The t within which, either side of 0, that share of the distribution lies."""
    low, high = 0.0, math.pi / 2
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if _share_within(middle, freedom) < confidence else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def _share_within(angle: float, freedom: int) -> float:
    """The finite series that holds for whole degrees of freedom, at t = sqrt(freedom) * tan(angle)."""
    odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return 2 / math.pi * (angle + total) if odd else total
