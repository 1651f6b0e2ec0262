"""The statistics of one side's samples: noise, drift, throttling and a second mode."""

import math
import statistics

import numpy as np

from isatool.measure.plan import Work
from isatool.measure.sampling import SideSamples
from isatool.measure.stats import BLOCKS, Logs, change, deviation, half_width, is_outlier
from isatool.results.timing import Mode, Samples, SideTiming

_FEWEST_FOR_SPREAD = 3
_FEWEST_FOR_TREND = 9
_FEWEST_FOR_MODES = 30
_DRIFTED = 0.02
_THROTTLED = 0.05
_SIGNIFICANT_STANDARD_ERRORS = 4


def describe_side(
    samples: SideSamples, warm_up: int, seconds: float, work: Work, margin: float
) -> SideTiming:
    times = samples.seconds[warm_up:]
    logs = np.log(times)
    median = statistics.median(times)
    width = half_width(logs)
    drift, drifted = _drift(logs)
    batch = samples.dispatches[-1]
    overheads = [overhead for overhead in samples.overheads[warm_up:] if overhead is not None]
    return SideTiming(
        seconds=seconds,
        seconds_ci=None if width is None else (seconds / math.exp(width), seconds * math.exp(width)),
        median=median,
        fastest=min(times),
        mean=statistics.fmean(times),
        noise=deviation(logs) if len(logs) >= _FEWEST_FOR_SPREAD else None,
        outliers=int(is_outlier(logs, math.log(median), margin).sum()),
        second_mode=_second_mode(logs, margin),
        drift=drift,
        drifted=drifted,
        throttled=_throttled(np.log(samples.seconds[samples.dispatches.index(batch) :])),
        batch=batch,
        launch_overhead=statistics.median(overheads) if overheads else None,
        gflops=None if work.flops is None else work.flops / seconds / 1e9,
        gbytes_per_second=None if work.bytes is None else work.bytes / seconds / 1e9,
        samples=Samples(
            at=samples.at, dispatches=samples.dispatches, seconds=samples.seconds, warm_up=warm_up
        ),
    )


def _drift(logs: Logs) -> tuple[float | None, bool]:
    if len(logs) < _FEWEST_FOR_TREND:
        return None, False
    first, _, last = np.array_split(logs, 3)
    moved, error = change(first, last)
    return math.expm1(moved), abs(moved) > max(_DRIFTED, _SIGNIFICANT_STANDARD_ERRORS * error)


def _throttled(logs: Logs) -> bool:
    """Throttling is inferred from the times, warm-up included, because no API reports the clock rate."""
    if len(logs) < 3 * BLOCKS:
        return False
    blocks = np.array_split(logs, BLOCKS)
    best = min(blocks[:-2], key=lambda block: float(np.median(block)))
    # The end's lower quartile is used, so that a slow mode which comes and goes does not count.
    end = np.concatenate(blocks[-2:])
    slowed = float(np.quantile(end, 0.25) - np.quantile(best, 0.75))
    return slowed > max(_THROTTLED, _SIGNIFICANT_STANDARD_ERRORS * change(best, end)[1])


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
