"""Runs the sides in rounds: a warm-up until the times settle, then samples until they are precise."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from isatool.base.errors import EnvironmentFailure
from isatool.measure.plan import Plan, Reading, Sampler
from isatool.measure.ratio import FEWEST_ROUNDS, estimate_ratio, is_precise_enough
from isatool.measure.stats import Logs, change, half_width
from isatool.results.finding import SideName
from isatool.results.timing import Stop

# The device's clock is not the host's: allow for a slightly different rate, and for a coarse tick.
_CLOCK_RATE_SLACK = 1.02
_CLOCK_TICK_SLACK = 20e-6

_SHORTEST_BATCH_SECONDS = 0.5e-3
"""A batch this long keeps the device awake between messages, and averages out the tick of its clock."""
_LONGEST_ROUND_SECONDS = 20e-3
"""This is host time, because the other side may be far slower, or restore its inputs between dispatches."""
_GROWTH_PER_ROUND = 8
_SHORTEST_WARM_UP_SECONDS = 0.04
"""Clock governors act every 10 ms or so: steady times over a shorter span prove nothing."""
_FEWEST_WARM_UP_ROUNDS = 9
_WARM_UP_SHARE_OF_TIME = 1 / 3

OVERRUN = 10
"""A slow kernel on a GPU may take this many times the planned time, if that gets it an interval."""
MOST_ROUNDS = 10_000
_FIRST_CHECK = 32
"""The first check of precision waits for enough rounds to meet a mode that has one sample in ten."""
_CHECK_GROWTH = 1.2
"""The device idles during a check, so checks get rarer."""


@dataclass
class SideSamples:
    """One side's readings, as columns."""

    name: SideName
    sampler: Sampler
    at: list[float] = field(default_factory=list)
    dispatches: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    """Each is the time of one dispatch."""
    overheads: list[float | None] = field(default_factory=list)
    """Each is the host's time for a whole batch, less the device's."""


class Interleaver:
    """A round is one batch of each side in a random order, which the ratio's interval relies on."""

    def __init__(self, sides: list[SideSamples], seed: int, clock: Callable[[], float]) -> None:
        self.sides = sides
        self.batch = 1
        """All sides share one batch size, so that a batch's fixed cost weighs equally on them."""
        self._random = random.Random(seed)
        self._clock = clock
        self._start = clock()

    @property
    def elapsed(self) -> float:
        return self._clock() - self._start

    @property
    def rounds(self) -> int:
        return len(self.sides[0].seconds)

    def logs(self, first_round: int) -> list[Logs]:
        return [np.log(side.seconds[first_round:]) for side in self.sides]

    def take_round(self) -> None:
        for side in self._random.sample(self.sides, len(self.sides)):
            side.at.append(self.elapsed)
            device, host = self._run(side)
            side.dispatches.append(self.batch)
            side.seconds.append(device / self.batch)
            side.overheads.append(None if host is None else max(host - device, 0.0))

    def _run(self, side: SideSamples) -> Reading:
        before = self._clock()
        reading = side.sampler(self.batch)
        wall = self._clock() - before if reading.host_seconds is None else reading.host_seconds
        if not 0 < reading.device_seconds <= wall * _CLOCK_RATE_SLACK + _CLOCK_TICK_SLACK:
            raise EnvironmentFailure(
                f"The {side.name} side's timestamps are impossible: the device says that a batch of "
                f"{self.batch} took {reading.device_seconds * 1e6:.6g} us, while {wall * 1e6:.6g} us passed "
                "on the host. No time from this driver can be trusted: try another driver or device."
            )
        return reading


def warm_up(runs: Interleaver, plan: Plan) -> bool | None:
    """Sets `runs.batch`. Says whether the times are steady, or None if time ran out before it could tell."""
    steady = None
    first_round = 0
    next_check = _FEWEST_WARM_UP_ROUNDS
    while True:
        before = runs.elapsed
        runs.take_round()
        batch = _next_batch(runs, runs.elapsed - before, 1 if plan.cache == "cold" else plan.max_batch)
        if batch != runs.batch:
            runs.batch = batch
            steady, first_round, next_check = None, runs.rounds, runs.rounds + _FEWEST_WARM_UP_ROUNDS
        elif runs.rounds >= next_check and runs.elapsed >= _SHORTEST_WARM_UP_SECONDS:
            steady = all(_is_steady(side.seconds[first_round:], plan.margin) for side in runs.sides)
            next_check = runs.rounds + 1 + runs.rounds // 8
        if steady or runs.elapsed >= plan.max_seconds * _WARM_UP_SHARE_OF_TIME:
            return steady


def _next_batch(runs: Interleaver, round_seconds: float, max_batch: int) -> int:
    """A batch only grows, so that it settles: a device gets faster as it wakes."""
    fastest = min(side.seconds[-1] for side in runs.sides)
    limit = min(max_batch, runs.batch * min(_GROWTH_PER_ROUND, _LONGEST_ROUND_SECONDS / round_seconds))
    batch = runs.batch
    while batch * fastest < _SHORTEST_BATCH_SECONDS and 2 * batch <= limit:
        batch *= 2
    return batch


def _is_steady(seconds: list[float], margin: float) -> bool:
    """Compares the last two thirds. They lengthen as the warm-up goes on, and so see slower ramps."""
    _, middle, last = np.array_split(np.log(seconds), 3)
    moved, error = change(middle, last)
    return abs(moved) <= max(margin, error)


def sample(runs: Interleaver, plan: Plan, may_overrun: bool) -> Stop:
    """Takes rounds until the result is precise or a limit is reached, and returns which it was."""
    first, started = runs.rounds, runs.elapsed
    next_check = _FIRST_CHECK
    while True:
        runs.take_round()
        rounds = runs.rounds - first
        if rounds >= next_check:
            if _is_precise(runs.logs(first), plan.margin):
                return "precision"
            next_check = math.ceil(rounds * _CHECK_GROWTH)
        if rounds >= MOST_ROUNDS:
            return "samples"
        if runs.elapsed >= plan.max_seconds:
            interval_at = started + (runs.elapsed - started) / rounds * FEWEST_ROUNDS
            if not (may_overrun and rounds < FEWEST_ROUNDS and interval_at <= plan.max_seconds * OVERRUN):
                return "time"


def _is_precise(logs: list[Logs], margin: float) -> bool:
    if len(logs) == 2:
        return is_precise_enough(estimate_ratio(logs[0], logs[1], margin), margin)
    width = half_width(logs[0])
    return width is not None and width <= margin
