"""Student's t intervals, and measures of spread and change that are robust to outliers.

The robust measures take the logarithms of times, so a difference is a share of the time.
"""

import math
import statistics
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from isatool.results.timing import Interval

Logs = NDArray[np.float64]

_DEVIATIONS_PER_MAD = 1.4826
_MEDIAN_ERROR = math.sqrt(math.pi / 2)
"""The standard error of a median over that of a mean, for normal noise."""

_BISECTION_STEPS = 50
CONFIDENCE = 0.99
BLOCKS = 8


def deviation(logs: Logs) -> float:
    """The standard deviation that normal noise with this median absolute deviation would have."""
    return _DEVIATIONS_PER_MAD * float(np.median(np.abs(logs - np.median(logs))))


def is_outlier(logs: Logs, centre: float, margin: float) -> NDArray[np.bool_]:
    """Which values are outliers: far beyond the noise, and by enough to matter."""
    return np.abs(logs - centre) > max(4 * deviation(logs), 2 * margin)


def change(before: Logs, after: Logs) -> tuple[float, float]:
    """How far the median moved, and the standard error of that."""
    # Steps between neighbours show the noise without the trend that is being looked for.
    noise = deviation(np.concatenate([np.diff(before), np.diff(after)])) / math.sqrt(2)
    error = _MEDIAN_ERROR * noise * math.sqrt(1 / len(before) + 1 / len(after))
    return float(np.median(after) - np.median(before)), error


def half_width(logs: Logs) -> float | None:
    """Half the width of the median's interval. Medians of consecutive blocks absorb short correlation."""
    if len(logs) < BLOCKS:
        return None
    low, high = mean_interval([float(np.median(block)) for block in np.array_split(logs, BLOCKS)], CONFIDENCE)
    return (high - low) / 2


def mean_interval(values: Sequence[float], confidence: float) -> Interval:
    """The confidence interval of the mean of two or more values."""
    mean = statistics.fmean(values)
    width = critical_t(len(values) - 1, confidence) * statistics.stdev(values) / math.sqrt(len(values))
    return mean - width, mean + width


def critical_t(freedom: int, confidence: float) -> float:
    """The two-sided critical value of Student's t distribution."""
    low, high = 0.0, math.pi / 2
    for _ in range(_BISECTION_STEPS):
        middle = (low + high) / 2
        low, high = (middle, high) if _share_within(middle, freedom) < confidence else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def _share_within(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) * tan(angle)), by the finite series for whole degrees of freedom."""
    odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine if odd else 1.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return 2 / math.pi * (angle + total) if odd else total
