"""What a ratio's interval proves, and when more samples would add nothing."""

import math

from isatool.measure.ratio import Ratio
from isatool.results.timing import Verdict

DISPATCH_COST_SECONDS = 3e-6
"""An allowance for how far two APIs differ in the fixed cost that falls between a dispatch's timestamps.

On an H100, one trivial kernel reads 2.3 us longer through OpenCL than through Vulkan.
"""
_SHARE_OF_GAP = 0.05
"""A large gap needs to be known only to this share of itself."""
_SHARE_OF_MARGIN = 0.2
"""A ratio that sits on the margin never gets a verdict: give up when it is known this closely."""
NOTABLE_SPREAD = 0.08
"""Placements of buffers are told apart by few samples, so less than this may be their noise."""


def judge(ratio: Ratio, margin: float) -> Verdict:
    """The whole interval must lie on one side of the margin, so a small constant bias decides nothing."""
    if ratio.interval is None:
        return "inconclusive"
    low, high = ratio.interval
    limit = math.log1p(margin)
    if low > limit:
        return "slower"
    if high < -limit:
        return "faster"
    return "same" if -limit <= low and high <= limit else "inconclusive"


def is_tight(ratio: Ratio, margin: float) -> bool:
    if ratio.interval is None or ratio.may_be_lopsided:
        return False
    low, high = ratio.interval
    half_width = (high - low) / 2
    if judge(ratio, margin) == "inconclusive":
        return half_width <= margin * _SHARE_OF_MARGIN
    return half_width <= max(margin, abs(ratio.centre) * _SHARE_OF_GAP)


def is_within_placement(ratio: float, spread: float) -> bool:
    """Whether another placement of the buffers could turn a gap round, where some took `spread` longer."""
    return spread > NOTABLE_SPREAD and max(ratio, 1 / ratio) - 1 < spread / 2
