"""Runs the sides until the batch size is found and the times have stopped moving."""

import numpy as np

from isatool.measure.plan import Plan
from isatool.measure.spread import change
from isatool.measure.turns import Turns

_SHORTEST_BATCH_SECONDS = 0.5e-3
"""Long enough to keep the device awake between messages, and to average out the tick of its clock."""
_LONGEST_ROUND_SECONDS = 20e-3
"""On the host's clock: the other side may be far slower, or restore its inputs between dispatches."""
_GROWTH_PER_ROUND = 8
_SHORTEST_SECONDS = 0.04
"""Clock governors act every 10 ms or so: a shorter calm proves nothing."""
_FEWEST_ROUNDS = 9
_SHARE_OF_TIME = 1 / 3


def warm_up(turns: Turns, plan: Plan) -> bool | None:
    """Sets `turns.batch`. Says whether the times are steady, or None if time ran out before it could tell."""
    steady = None
    first_round = 0
    next_look = _FEWEST_ROUNDS
    while True:
        before = turns.elapsed
        turns.take_round()
        batch = _next_batch(turns, turns.elapsed - before, 1 if plan.cache == "cold" else plan.max_batch)
        if batch != turns.batch:
            turns.batch = batch
            steady, first_round, next_look = None, turns.rounds, turns.rounds + _FEWEST_ROUNDS
        elif turns.rounds >= next_look and turns.elapsed >= _SHORTEST_SECONDS:
            steady = all(_is_steady(track.seconds[first_round:], plan.margin) for track in turns.tracks)
            next_look = turns.rounds + 1 + turns.rounds // 8
        if steady or turns.elapsed >= plan.max_seconds * _SHARE_OF_TIME:
            return steady


def _next_batch(turns: Turns, round_seconds: float, max_batch: int) -> int:
    """A batch only grows, so that it settles: a device gets faster as it wakes."""
    fastest = min(track.seconds[-1] for track in turns.tracks)
    limit = min(max_batch, turns.batch * min(_GROWTH_PER_ROUND, _LONGEST_ROUND_SECONDS / round_seconds))
    batch = turns.batch
    while batch * fastest < _SHORTEST_BATCH_SECONDS and 2 * batch <= limit:
        batch *= 2
    return batch


def _is_steady(seconds: list[float], margin: float) -> bool:
    """Compares the last two thirds. They lengthen as the warm-up goes on, and so see slower ramps."""
    _, middle, last = np.array_split(np.log(seconds), 3)
    moved, error = change(middle, last)
    return abs(moved) <= max(margin, error)
