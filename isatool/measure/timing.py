"""Times one side, or two against each other, and warns of what makes the result less certain."""

import math
import secrets
import time
from collections.abc import Callable, Iterator

import numpy as np

from isatool.measure.plan import Plan, Sampler, Work
from isatool.measure.ratio import (
    DISPATCH_COST_SECONDS,
    FEWEST_ROUNDS,
    NOTABLE_SPREAD,
    Ratio,
    estimate_ratio,
    is_within_placement,
    verdict_of,
)
from isatool.measure.sampling import Interleaver, SideSamples, sample, warm_up
from isatool.measure.side import describe_side
from isatool.measure.stats import CONFIDENCE
from isatool.results.finding import SIDES
from isatool.results.timing import DeviceKind, SideTiming, Timing

_DEFAULT_PLAN = Plan()
_UNKNOWN_WORK = (Work(), Work())

_SHORT_SAMPLE_SECONDS = 50e-6
_LONG_OVERHEAD_SECONDS = 10e-3


def time_sides(
    left: Sampler | None,
    right: Sampler | None,
    *,
    device: str,
    device_kind: DeviceKind,
    same_device: bool | None,
    across_apis: bool = False,
    placement_spread: float = 0.0,
    plan: Plan = _DEFAULT_PLAN,
    work: tuple[Work, Work] = _UNKNOWN_WORK,
    clock: Callable[[], float] = time.perf_counter,
) -> Timing:
    sampled = [
        SideSamples(name, sampler) for name, sampler in zip(SIDES, (left, right), strict=True) if sampler
    ]
    if not sampled:
        raise ValueError("There is no side to time.")
    seed = secrets.randbits(32) if plan.seed is None else plan.seed
    runs = Interleaver(sampled, seed, clock)
    steady = warm_up(runs, plan)
    first = runs.rounds
    stopped_by = sample(runs, plan, may_overrun=device_kind == "gpu")
    sampling_seconds = runs.elapsed

    logs = runs.logs(first)
    ratio = estimate_ratio(logs[0], logs[1], plan.margin) if len(logs) == 2 else None
    # Drift moves each median, but not the ratio of paired samples. Anchor the times on both.
    level = float(np.mean([np.median(side) for side in logs]))
    offsets = (-ratio.centre / 2, ratio.centre / 2) if ratio else (0.0,)
    sides = {
        samples.name: describe_side(
            samples, first, math.exp(level + offset), work[SIDES.index(samples.name)], plan.margin
        )
        for samples, offset in zip(sampled, offsets, strict=True)
    }
    interval = ratio.interval if ratio else None
    verdict = verdict_of(ratio, plan.margin) if ratio and device_kind == "gpu" else None
    differs = verdict in ("faster", "slower")
    if (
        differs
        and across_apis
        and abs(sides["left"].seconds - sides["right"].seconds) < DISPATCH_COST_SECONDS
    ):
        verdict = "inconclusive"
    if differs and ratio and is_within_placement(math.exp(ratio.centre), placement_spread):
        verdict = "inconclusive"
    timing = Timing(
        device=device,
        device_kind=device_kind,
        same_device=same_device if ratio else None,
        ratio=math.exp(ratio.centre) if ratio else None,
        ratio_ci=(math.exp(interval[0]), math.exp(interval[1])) if interval else None,
        verdict=verdict,
        confidence=CONFIDENCE,
        margin=plan.margin,
        cache=plan.cache,
        left=sides.get("left"),
        right=sides.get("right"),
        rounds=runs.rounds - first,
        stopped_by=stopped_by,
        steady=steady,
        sampling_seconds=sampling_seconds,
        seed=seed,
        warnings=[],
    )
    timing.warnings = _warnings(timing, ratio, placement_spread)
    return timing


def _warnings(timing: Timing, ratio: Ratio | None, placement_spread: float) -> list[str]:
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
    if timing.verdict != verdict_of(ratio, timing.margin):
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
    elif ratio.skewed:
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
