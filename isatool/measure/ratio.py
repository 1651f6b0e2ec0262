"""The ratio of two sides' times, its verdict, and an interval that stays valid whenever sampling stops.

Each round gives a difference: the logarithm of right over left. A coin decides which side runs first, so
whatever the device does to the two turns (drift, a slow spell, a spike) is as likely to raise the
difference as to lower it. The differences are thus symmetric about the true value, with no assumption
that the times are independent, normal or stationary.

To test a candidate value, bet round by round that the differences lie above it. At the true value the
bet is fair, and by Ville's inequality the chance that the stake ever grows 200-fold is at most 0.5%,
whenever the sampling stops. The interval holds the values that neither this bet nor its mirror rules out.
"""

import math
from typing import NamedTuple

import numpy as np

from isatool.measure.stats import CONFIDENCE, Logs, is_outlier
from isatool.results.timing import Verdict

FEWEST_ROUNDS = 12
"""A round at best doubles a bet. This many let the boldest one win alone, from its share of the stake."""

_WINNINGS = 2 / (1 - CONFIDENCE)
# The stake is split over bets fixed in advance, since the noise is not known. A bet wins or loses in
# proportion to the difference up to its reach, and at most its boldness: that bounds what a spike can do.
_REACH = (1e-4 * 3.0 ** np.arange(9)).reshape(-1, 1, 1)
_BOLDNESS = np.array([0.99, 0.5, 0.15]).reshape(-1, 1)
_LOG_STAKES = np.log(np.array([0.5, 0.3, 0.2]) / _REACH.size)
_RESOLUTION = 1e-6

# These limit how many more outliers one side has than the other, in standard deviations.
_SUSPECT_SKEW = 1.4
_PROVEN_SKEW = 2.6
_SUSPECT_SHARE = 0.05
"""An excess of outliers in a smaller share of the rounds does not prolong the sampling."""

DISPATCH_COST_SECONDS = 3e-6
"""An allowance for how far two APIs differ in the fixed cost that falls between a dispatch's timestamps.

On an H100, one trivial kernel reads 2.3 us longer through OpenCL than through Vulkan.
"""
_SHARE_OF_GAP = 0.05
"""A large gap needs to be known only to this share of itself."""
_SHARE_OF_MARGIN = 0.2
"""A ratio that sits on the margin never gets a verdict: give up when it is known this closely."""
NOTABLE_SPREAD = 0.08
"""Each placement of the buffers gets few samples, so a smaller spread between them may be noise."""


class Ratio(NamedTuple):
    """The centre and the interval are logarithms of right over left."""

    centre: float
    interval: tuple[float, float] | None
    skewed: bool = False
    """One side has a slow or fast mode of its own, so no single ratio describes the rounds."""
    may_be_skewed: bool = False
    """More rounds are needed to tell."""


def estimate_ratio(left: Logs, right: Logs, margin: float) -> Ratio:
    differences = right - left
    quarter = len(differences) // 4
    centre = float(np.sort(differences)[quarter : len(differences) - quarter].mean())
    if len(differences) < FEWEST_ROUNDS:
        return Ratio(centre, None)

    outliers = np.sign(differences - centre)[is_outlier(differences, centre, margin)]
    excess = abs(float(outliers.sum()))
    skew = excess / math.sqrt(max(len(outliers), 1))
    skewed = skew >= _PROVEN_SKEW
    suspect = _SUSPECT_SKEW <= skew < _PROVEN_SKEW and excess >= _SUSPECT_SHARE * len(differences)

    held = [centre, _lower_bound(differences), -_lower_bound(-differences)]
    if skewed:
        # The typical round and the total time disagree, and a user may mean either.
        held += [float(np.median(differences)), math.log(np.exp(right).sum() / np.exp(left).sum())]
    return Ratio(centre, (min(held), max(held)), skewed, suspect)


def _lower_bound(differences: Logs) -> float:
    """Bisection finds it, because every bet wins more as the candidate falls."""
    ruled_out, possible = float(differences.min() - _REACH.max()), float(differences.max())
    while possible - ruled_out > _RESOLUTION:
        candidate = (ruled_out + possible) / 2
        outcomes = np.clip((differences - candidate) / _REACH, -1, 1)
        log_wealth = np.log1p(_BOLDNESS * outcomes).sum(axis=-1) + _LOG_STAKES
        if np.logaddexp.reduce(log_wealth, axis=None) >= math.log(_WINNINGS):
            ruled_out = candidate
        else:
            possible = candidate
    return ruled_out


def verdict_of(ratio: Ratio, margin: float) -> Verdict:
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


def is_precise_enough(ratio: Ratio, margin: float) -> bool:
    """True if more samples would add nothing."""
    if ratio.interval is None or ratio.may_be_skewed:
        return False
    low, high = ratio.interval
    half_width = (high - low) / 2
    if verdict_of(ratio, margin) == "inconclusive":
        return half_width <= margin * _SHARE_OF_MARGIN
    return half_width <= max(margin, abs(ratio.centre) * _SHARE_OF_GAP)


def is_within_placement(ratio: float, spread: float) -> bool:
    """True if moving the buffers could reverse the gap. The slowest placement took `spread` longer."""
    return spread > NOTABLE_SPREAD and max(ratio, 1 / ratio) - 1 < spread / 2
