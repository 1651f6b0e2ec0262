"""What one side's samples say by themselves."""

import math
import statistics

import numpy as np

from isatool.measure.plan import Work
from isatool.measure.spread import Logs, change, deviation, far_from
from isatool.measure.turns import Track
from isatool.results.timing import Mode, Samples, SideTiming

_STRETCHES = 8
_STUDENT_T = 3.499
"""For 99%, with one degree of freedom fewer than there are stretches."""
_FEWEST_FOR_SPREAD = 3
_FEWEST_FOR_TREND = 9
_FEWEST_FOR_MODES = 30
_DRIFTED = 0.02
_THROTTLED = 0.05
_BEYOND_CHANCE = 4
"""In standard errors."""


def half_width(logs: Logs) -> float | None:
    """Of the median's interval, from the medians of consecutive stretches, which absorb short correlation."""
    if len(logs) < _STRETCHES:
        return None
    medians = [float(np.median(stretch)) for stretch in np.array_split(logs, _STRETCHES)]
    return _STUDENT_T * statistics.stdev(medians) / math.sqrt(_STRETCHES)


def describe_side(track: Track, warm_up: int, seconds: float, work: Work, margin: float) -> SideTiming:
    times = track.seconds[warm_up:]
    logs = np.log(times)
    median = statistics.median(times)
    reach = half_width(logs)
    drift, drifted = _drift(logs)
    batch = track.dispatches[-1]
    overheads = [overhead for overhead in track.overheads[warm_up:] if overhead is not None]
    return SideTiming(
        seconds=seconds,
        seconds_ci=None if reach is None else (seconds / math.exp(reach), seconds * math.exp(reach)),
        median=median,
        fastest=min(times),
        mean=statistics.fmean(times),
        noise=deviation(logs) if len(logs) >= _FEWEST_FOR_SPREAD else None,
        outliers=int(far_from(logs, math.log(median), margin).sum()),
        second_mode=_second_mode(logs, margin),
        drift=drift,
        drifted=drifted,
        throttled=_throttled(np.log(track.seconds[track.dispatches.index(batch) :])),
        batch=batch,
        launch_overhead=statistics.median(overheads) if overheads else None,
        gflops=None if work.flops is None else work.flops / seconds / 1e9,
        gbytes_per_second=None if work.bytes is None else work.bytes / seconds / 1e9,
        samples=Samples(at=track.at, dispatches=track.dispatches, seconds=track.seconds, warm_up=warm_up),
    )


def _drift(logs: Logs) -> tuple[float | None, bool]:
    if len(logs) < _FEWEST_FOR_TREND:
        return None, False
    first, _, last = np.array_split(logs, 3)
    moved, error = change(first, last)
    return math.expm1(moved), abs(moved) > max(_DRIFTED, _BEYOND_CHANCE * error)


def _throttled(logs: Logs) -> bool:
    """From the times alone, warm-up included: neither API tells the clock rate."""
    if len(logs) < 3 * _STRETCHES:
        return False
    stretches = np.array_split(logs, _STRETCHES)
    best = min(stretches[:-2], key=lambda stretch: float(np.median(stretch)))
    # The end's lower quartile, so that a slow mode which comes and goes does not count.
    end = np.concatenate(stretches[-2:])
    slowed = float(np.quantile(end, 0.25) - np.quantile(best, 0.75))
    return slowed > max(_THROTTLED, _BEYOND_CHANCE * change(best, end)[1])


def _second_mode(logs: Logs, margin: float) -> Mode | None:
    """Looks for a gap that takes up most of the range, once a tenth is cut from each end."""
    if len(logs) < _FEWEST_FOR_MODES:
        return None
    ordered = np.sort(logs)
    tenth = len(ordered) // 10
    gaps = np.diff(ordered[tenth:-tenth])
    if gaps.max() < max(0.6 * gaps.sum(), 4 * margin):
        return None
    smaller = min(np.split(ordered, [tenth + int(gaps.argmax()) + 1]), key=len)
    return Mode(seconds=math.exp(np.median(smaller)), share=len(smaller) / len(ordered))
