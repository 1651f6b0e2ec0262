"""A quick ratio for a search. It decides only what to try next, and is never shown as a proof."""

import math
import secrets
import time
from collections.abc import Callable

import numpy as np

from isatool.measure.plan import Sampler
from isatool.measure.sampling import Interleaver, SideSamples
from isatool.measure.stats import deviation

_FEWEST_TO_LOSE, _FEWEST_WHEN_SLOW, _FEWEST_TO_SETTLE, _MOST_ROUNDS = 2, 3, 6, 40
_WIN, _CLEAR_LOSS = 0.99, 0.02
_STANDARD_ERROR = 0.0015
_LONGEST_SECONDS = 0.12


def screen(
    original: Sampler,
    variant: Sampler,
    batch: int,
    to_beat: float,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """Returns the variant's time over the original's. It stops early if that is clearly above `to_beat`.

    A lucky winner would hide every true gain after it, so a winner is timed twice and the worse counts.
    """
    ratio = _ratio(original, variant, batch, to_beat, clock)
    return max(ratio, _ratio(original, variant, batch, to_beat, clock)) if ratio < to_beat * _WIN else ratio


def _ratio(
    original: Sampler, variant: Sampler, batch: int, to_beat: float, clock: Callable[[], float]
) -> float:
    runs = Interleaver(
        [SideSamples("left", original), SideSamples("right", variant)], secrets.randbits(32), clock
    )
    runs.batch = batch
    # The first round records the commands and wakes the device, so it does not count.
    runs.take_round()
    while True:
        runs.take_round()
        before, after = runs.logs(1)
        differences, rounds = after - before, len(before)
        has_lost = rounds >= _FEWEST_TO_LOSE and differences.min() > math.log(to_beat) + _CLEAR_LOSS
        is_settled = rounds >= _FEWEST_TO_SETTLE and deviation(differences) < _STANDARD_ERROR * rounds**0.5
        is_slow = rounds >= _FEWEST_WHEN_SLOW and runs.elapsed > _LONGEST_SECONDS
        if has_lost or is_settled or is_slow or rounds >= _MOST_ROUNDS:
            return math.exp(np.median(differences))
