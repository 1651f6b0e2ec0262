"""Chooses the workgroups of a launch that are run."""

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np

from isatool.emulation.threads import Array

Groups = tuple[int, int, int]


def batches(groups: Groups, most: int | None, size: int) -> Iterator[tuple[Array, Array]]:
    """Yields workgroups as x, y and z, and how many of the launch's each stands for."""
    total = prod(groups)
    if most is None or total <= most:
        for start in range(0, total, size):
            numbers = np.arange(start, min(start + size, total))
            yield np.stack(np.unravel_index(numbers, groups, order="F"), axis=1), np.ones_like(numbers)
        return
    chosen, weights = _sample(groups, most)
    for start in range(0, len(chosen), size):
        yield chosen[start : start + size], weights[start : start + size]


def _sample(groups: Groups, most: int) -> tuple[Array, Array]:
    """Each corner, edge and face of the grid, and its inside, gets its share and at least one."""
    chosen, weights = [], []
    for ranges in product(*map(_parts, groups)):
        size = prod(map(len, ranges))
        count = min(max(most * size // prod(groups), 1), size)
        chosen.append(np.stack([_spread(each, count, axis) for axis, each in enumerate(ranges)], axis=1))
        weights.append(np.diff([size * number // count for number in range(count + 1)]))
    # Two workgroups that came out the same must run only once.
    distinct, which = np.unique(np.concatenate(chosen), axis=0, return_inverse=True)
    summed = np.zeros(len(distinct), np.int64)
    np.add.at(summed, which.ravel(), np.concatenate(weights))
    return distinct, summed


def _parts(length: int) -> list[range]:
    return [each for each in (range(1), range(1, length - 1), range(max(length - 1, 1), length)) if each]


def _spread(places: range, count: int, axis: int) -> Array:
    """Takes places near the middles of equal steps, which suits work that grows evenly along an axis.

    Their low bits count up, or a step of 64 would see only one phase of work that repeats every 4 workgroups.
    """
    steps = np.arange(count)
    middles = (2 * steps + 1) * len(places) // (2 * count)
    period = 1 << max(min(len(places) // count, count).bit_length() - 1, 0)
    shifts = (middles[0] + steps - middles + period // 2) % period - period // 2
    return np.random.default_rng(axis).permutation(places.start + middles + shifts)


def sampling_error(lengths: Array, weights: Array) -> float:
    """Returns about how far a sample's total may be from the launch's, as a share: two standard errors.

    The spread is taken from neighbours in the sample, so work that grows evenly adds little.
    """
    lengths, scaled = lengths.astype(np.float64), weights > 1
    steps, stood_for = np.diff(lengths[scaled]), weights[scaled].astype(np.float64)
    fewer = np.minimum(stood_for[1:], stood_for[:-1])
    variance = fewer * (fewer - 1) @ steps**2 / 2 * len(stood_for) / max(len(steps), 1)
    return round(float(2 * np.sqrt(variance) / max(weights @ lengths, 1)), 3)
