"""Times one side, or two against each other."""

import math
import secrets
import time
from collections.abc import Callable

import numpy as np

from isatool.measure.caveats import caveats
from isatool.measure.plan import Plan, Sampler, Work
from isatool.measure.ratio import CONFIDENCE, FEWEST_ROUNDS, estimate_ratio
from isatool.measure.side import describe_side, half_width
from isatool.measure.spread import Logs
from isatool.measure.turns import Track, Turns
from isatool.measure.verdict import DISPATCH_COST_SECONDS, is_tight, is_within_placement, judge
from isatool.measure.warm_up import warm_up
from isatool.results.finding import SIDES
from isatool.results.timing import DeviceKind, Stop, Timing

OVERRUN = 10
"""A slow kernel on a GPU may take this many times the planned time, if that gets it an interval."""
MOST_ROUNDS = 10_000
_FIRST_LOOK = 32
"""Enough rounds to meet a mode that only one sample in ten is in."""
_LOOK_GROWTH = 1.2
"""The device idles during a look, so looks get rarer."""

_DEFAULT_PLAN = Plan()
_UNKNOWN_WORK = (Work(), Work())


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
    tracks = [Track(name, sampler) for name, sampler in zip(SIDES, (left, right), strict=True) if sampler]
    if not tracks:
        raise ValueError("There is no side to time.")
    seed = secrets.randbits(32) if plan.seed is None else plan.seed
    turns = Turns(tracks, seed, clock)
    steady = warm_up(turns, plan)
    first = turns.rounds
    stopped_by = _sample(turns, plan, may_overrun=device_kind == "gpu")
    sampling_seconds = turns.elapsed

    logs = _logs(turns, first)
    ratio = estimate_ratio(logs[0], logs[1], plan.margin) if len(logs) == 2 else None
    # Drift moves each median, but not the ratio of paired samples. Anchor the times on both.
    level = float(np.mean([np.median(side) for side in logs]))
    offsets = (-ratio.centre / 2, ratio.centre / 2) if ratio else (0.0,)
    sides = {
        track.name: describe_side(
            track, first, math.exp(level + offset), work[SIDES.index(track.name)], plan.margin
        )
        for track, offset in zip(tracks, offsets, strict=True)
    }
    interval = ratio.interval if ratio else None
    verdict = judge(ratio, plan.margin) if ratio and device_kind == "gpu" else None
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
        rounds=turns.rounds - first,
        stopped_by=stopped_by,
        steady=steady,
        sampling_seconds=sampling_seconds,
        seed=seed,
        warnings=[],
    )
    timing.warnings = caveats(timing, ratio, placement_spread)
    return timing


def _sample(turns: Turns, plan: Plan, may_overrun: bool) -> Stop:
    first, started = turns.rounds, turns.elapsed
    next_look = _FIRST_LOOK
    while True:
        turns.take_round()
        rounds = turns.rounds - first
        if rounds >= next_look:
            if _is_precise(_logs(turns, first), plan.margin):
                return "precision"
            next_look = math.ceil(rounds * _LOOK_GROWTH)
        if rounds >= MOST_ROUNDS:
            return "samples"
        if turns.elapsed >= plan.max_seconds:
            interval_at = started + (turns.elapsed - started) / rounds * FEWEST_ROUNDS
            if not (may_overrun and rounds < FEWEST_ROUNDS and interval_at <= plan.max_seconds * OVERRUN):
                return "time"


def _logs(turns: Turns, first: int) -> list[Logs]:
    return [np.log(track.seconds[first:]) for track in turns.tracks]


def _is_precise(logs: list[Logs], margin: float) -> bool:
    if len(logs) == 2:
        return is_tight(estimate_ratio(logs[0], logs[1], margin), margin)
    reach = half_width(logs[0])
    return reach is not None and reach <= margin
