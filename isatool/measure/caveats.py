"""What a reader should know before trusting a timing, in sentences."""

import math
from collections.abc import Iterator

from isatool.measure.ratio import FEWEST_ROUNDS, Ratio
from isatool.measure.verdict import NOTABLE_SPREAD, is_within_placement, judge
from isatool.results.timing import SideTiming, Timing

_SHORT_SAMPLE_SECONDS = 50e-6
_LONG_OVERHEAD_SECONDS = 10e-3


def caveats(timing: Timing, ratio: Ratio | None, placement_spread: float) -> list[str]:
    if timing.device_kind == "cpu":
        return [f"Timed on a CPU ({timing.device}): the times say nothing about a GPU, and get no verdict."]
    by_luck = timing.verdict == "inconclusive" and is_within_placement(timing.ratio or 1, placement_spread)
    found = list(_about_ratio(timing, ratio)) if ratio and not by_luck else []
    if placement_spread > NOTABLE_SPREAD:
        found.append(
            f"Where the buffers lie in memory changed a side's time by up to {placement_spread:.0%}. Each "
            f"side was timed at its fastest placement{', but so small a gap may still be luck' * by_luck}."
        )
    if timing.steady is False:
        found.append("The times were still moving when the warm-up ended: allow more time.")
    for name, side in (("left", timing.left), ("right", timing.right)):
        if side:
            found += _about_side(name, side)
    return found


def _about_ratio(timing: Timing, ratio: Ratio) -> Iterator[str]:
    assert timing.left is not None
    assert timing.right is not None
    if timing.verdict != judge(ratio, timing.margin):
        gap = abs(timing.right.seconds - timing.left.seconds)
        yield (
            f"The sides are only {gap * 1e6:.2g} us apart. The fixed cost of a dispatch can differ that much "
            "between APIs: make the case larger to see whether the kernels differ."
        )
    elif ratio.interval is None:
        all_rounds = len(timing.left.samples.seconds)
        needed = math.ceil(timing.sampling_seconds / all_rounds * (FEWEST_ROUNDS + 1))
        yield (
            f"A verdict needs {FEWEST_ROUNDS} samples of each side, and there was time for {timing.rounds}: "
            f"allow {needed} s, or make the case smaller."
        )
    elif ratio.lopsided:
        yield (
            "One side has outliers that the other lacks. The interval is widened to hold both the "
            "typical ratio and the ratio of the total times."
        )
    elif timing.verdict == "inconclusive" and timing.stopped_by == "precision":
        yield f"The difference is about as large as the margin of {timing.margin * 100:g}%."
    elif timing.verdict == "inconclusive":
        yield "The samples were too noisy for a verdict: allow more time, or stop other work on the device."


def _about_side(name: str, side: SideTiming) -> Iterator[str]:
    if side.throttled:
        yield f"The {name} side slowed down and stayed slow: the device throttled, or other work began on it."
    elif side.drifted:
        yield f"The {name} side's time drifted by {side.drift:+.1%} while it was sampled."
    if side.second_mode:
        yield (
            f"The {name} side has two speeds: {side.second_mode.share:.0%} of its samples take "
            f"{side.second_mode.seconds / side.median:.2f} times the median."
        )
    sample = side.seconds * side.batch
    if sample < _SHORT_SAMPLE_SECONDS:
        yield (
            f"A sample of the {name} side lasts only {sample * 1e6:.3g} us, which is too near "
            "the resolution of the timestamps: make the case larger."
        )
    if side.launch_overhead is not None and side.launch_overhead > max(sample, _LONG_OVERHEAD_SECONDS):
        yield (
            f"The host waited {side.launch_overhead * 1e3:.3g} ms longer for each batch of the {name} side "
            "than its timestamps show: the device is shared, or the timestamps miss a part of the work."
        )
