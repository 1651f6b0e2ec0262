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
    """Takes the middles of equal steps, which is exact for work that grows evenly along an axis."""
    middles: Array = places.start + (2 * np.arange(count) + 1) * len(places) // (2 * count)
    return np.random.default_rng(axis).permutation(middles)
