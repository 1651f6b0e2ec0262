"""The ratio of two sides' times, with an interval that may be looked at after every round.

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

from isatool.measure.spread import Logs, far_from

CONFIDENCE = 0.99
FEWEST_ROUNDS = 12
"""A round at best doubles a bet. This many let the boldest one win alone, from its share of the stake."""

_WINNINGS = 2 / (1 - CONFIDENCE)
# The stake is split over bets fixed in advance, since the noise is not known. A bet wins or loses in
# proportion to the difference up to its reach, and at most its boldness: that bounds what a spike can do.
_REACH = (1e-4 * 3.0 ** np.arange(9)).reshape(-1, 1, 1)
_BOLDNESS = np.array([0.99, 0.5, 0.15]).reshape(-1, 1)
_LOG_STAKES = np.log(np.array([0.5, 0.3, 0.2]) / _REACH.size)
_RESOLUTION = 1e-6

# Outliers on one side less those on the other, in standard deviations of a fair coin's count.
_SUSPECT_LEAN = 1.4
_PROVEN_LEAN = 2.6
_SUSPECT_SHARE = 0.05
"""Of the rounds. A rarer excess is not worth waiting on."""


class Ratio(NamedTuple):
    """As logarithms."""

    centre: float
    interval: tuple[float, float] | None
    lopsided: bool = False
    """One side has a slow or fast mode of its own, so no single ratio describes the rounds."""
    may_be_lopsided: bool = False
    """More rounds are needed to tell."""


def estimate_ratio(left: Logs, right: Logs, margin: float) -> Ratio:
    differences = right - left
    quarter = len(differences) // 4
    centre = float(np.sort(differences)[quarter : len(differences) - quarter].mean())
    if len(differences) < FEWEST_ROUNDS:
        return Ratio(centre, None)

    outliers = np.sign(differences - centre)[far_from(differences, centre, margin)]
    excess = abs(float(outliers.sum()))
    lean = excess / math.sqrt(max(len(outliers), 1))
    lopsided = lean >= _PROVEN_LEAN
    suspect = _SUSPECT_LEAN <= lean < _PROVEN_LEAN and excess >= _SUSPECT_SHARE * len(differences)

    held = [centre, _lower_bound(differences), -_lower_bound(-differences)]
    if lopsided:
        # The typical round and the total time disagree, and a user may mean either.
        held += [float(np.median(differences)), math.log(np.exp(right).sum() / np.exp(left).sum())]
    return Ratio(centre, (min(held), max(held)), lopsided, suspect)


def _lower_bound(differences: Logs) -> float:
    """By bisection: every bet wins more as the candidate falls."""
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
