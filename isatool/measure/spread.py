"""Measures of spread and change that outliers do not sway.

They take the logarithms of times, so a difference is a share of the time.
"""

import math

import numpy as np
from numpy.typing import NDArray

Logs = NDArray[np.float64]

_DEVIATIONS_PER_MAD = 1.4826
_MEDIAN_ERROR = math.sqrt(math.pi / 2)
"""The standard error of a median over that of a mean, for normal noise."""


def deviation(logs: Logs) -> float:
    """The standard deviation that normal noise with this median absolute deviation would have."""
    return _DEVIATIONS_PER_MAD * float(np.median(np.abs(logs - np.median(logs))))


def far_from(logs: Logs, centre: float, margin: float) -> NDArray[np.bool_]:
    """Which values are outliers: far beyond the noise, and by enough to matter."""
    return np.abs(logs - centre) > max(4 * deviation(logs), 2 * margin)


def change(before: Logs, after: Logs) -> tuple[float, float]:
    """How far the median moved, and the standard error of that."""
    # Steps between neighbours show the noise without the trend that is being looked for.
    noise = deviation(np.concatenate([np.diff(before), np.diff(after)])) / math.sqrt(2)
    error = _MEDIAN_ERROR * noise * math.sqrt(1 / len(before) + 1 / len(after))
    return float(np.median(after) - np.median(before)), error
