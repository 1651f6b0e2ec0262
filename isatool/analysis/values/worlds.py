"""Stands in for what is not known with random values, in many worlds at once.

An array has a row for each world, and a column for each lane or one for them all. Sums and products of
random values agree in all worlds only if they always agree. Random values seldom meet a rare case, such as
`x == 5`, so whatever could hide one is replaced here by noise that shows every case.
"""

from functools import cache
from random import Random
from typing import Any

import numpy as np

from isatool.emulation.threads import Array, Mask

WORLDS = 64
_EDGE_WORLDS = 8
"""In the first worlds, unknown values are near zero, where carries run through every bit. In as many more,
they are less than a thread has lanes."""
_POOL_COLUMNS = 1021
_MOST_COLUMNS = 256


@cache
def _pool() -> Array:
    words = np.frombuffer(Random(0).randbytes(4 * WORLDS * (_POOL_COLUMNS + _MOST_COLUMNS)), np.uint32)
    return words.reshape(WORLDS, -1)


class Worlds:
    """The same program always gets the same noise."""

    def __init__(self) -> None:
        self._random = Random(1)
        self.comparisons: list[Array] | None = None
        """If it is a list, it collects the difference between the operands of each comparison."""

    def bits(self, columns: int = 1) -> Array:
        """Returns random words. Two slices of a pool are far quicker than new ones."""
        first, second = divmod(self._random.randrange(_POOL_COLUMNS**2), _POOL_COLUMNS)
        pool = _pool()
        words: Array = pool[:, first : first + columns] + pool[::-1, second : second + columns]
        return words

    def coins(self, columns: int = 1) -> Mask:
        return self.bits(columns) >= 1 << 31

    def unknown(self, columns: int = 1) -> Array:
        return _with_edges(self.bits(columns))

    def word_at(self, addresses: Array) -> Array:
        """Returns unknown words that are the same whenever the addresses are."""
        words = addresses + _pool()[:, :1]
        for factor in (0x85EBCA6B, 0xC2B2AE35):
            words = (words ^ words >> 16) * np.uint32(factor)
        return _with_edges(words ^ words >> 16)

    def result_of(self, sources: list[Array], lanes: int) -> Array:
        """Returns a result that is known only to be the same in lanes whose sources are all the same."""
        return self.unknown(1 if all(map(is_uniform, sources)) else lanes)

    def fair(self, flags: Mask) -> Mask:
        """Makes each lane's flag constant, or else true in half the worlds. A long `and` is seldom true."""
        varies = np.logical_or.reduce(flags != flags[0], axis=0)
        if not varies.any():
            return flags
        columns = 1 if is_uniform(flags[:, varies]) else flags.shape[1]
        return np.where(varies, self.coins(columns), flags)

    def comparable(self, a: Array, b: Any) -> tuple[Array, Array]:
        """Returns stand-ins for the operands of a comparison, which are in every order that those may be."""
        b = np.asarray(b, a.dtype).reshape(np.shape(b) or (1, 1))
        if a.dtype.kind == "f":
            return self.bits(1 if is_uniform(a) and is_uniform(b) else max(a.shape[1], b.shape[1])) % 3, _ONE
        difference = (a - b).view(f"i{a.itemsize}")
        if self.comparisons is not None:
            self.comparisons.append(difference.astype(np.int64))
        actual = (a > b).astype(np.uint32) + (a >= b)
        is_settled = np.logical_and.reduce(difference == difference[0], axis=0)
        if is_settled.all():
            return actual, _ONE
        (a_ones, a_any, a_low, a_high), (b_ones, b_any, b_low, b_high) = _bounds(a), _bounds(b)
        may_equal = (a_ones & ~b_any | b_ones & ~a_any) == 0
        may_be_less, may_be_more = a_low < b_high, a_high > b_low
        order = self.bits(1 if is_uniform(a) and is_uniform(b) else difference.shape[1]) % 3
        # Where the order that was drawn cannot be, another takes its place.
        unequal = np.where(may_be_less, np.where(may_be_more, order & 2, 0), 2)
        is_possible = np.where(order == 0, may_be_less, may_be_more) & (order != 1)
        drawn = np.where(is_possible, order, np.where(may_equal, 1, unequal))
        return np.where(is_settled, actual, drawn).astype(np.uint32), _ONE

    def chosen(self, result: Array, sources: list[Array], lanes: int) -> Array:
        """For a minimum, a clamp and the like, whose other case may never come up."""
        return result if all(map(is_constant, sources)) else self.result_of(sources, lanes)

    def cut(self, result: Array, sources: list[Array]) -> Array:
        """For an operation that drops bits. `(n + lane) >> 10` is the same in all lanes, but for rare `n`."""
        if result.shape[1] > 1 and any(_may_cross(result, each) for each in sources if each.shape[1] > 1):
            return self.unknown(result.shape[1])
        return result


_ONE = np.ones((1, 1), np.uint32)


def _with_edges(words: Array) -> Array:
    words[2:_EDGE_WORLDS] = words[2:_EDGE_WORLDS].view(np.int32) >> 30
    words[_EDGE_WORLDS : 2 * _EDGE_WORLDS] >>= 27
    words[0], words[1] = 0, 0xFFFFFFFF
    return words


def is_uniform(values: Array) -> bool:
    """True if all lanes agree in each world."""
    return values.shape[1] == 1 or not np.count_nonzero(values != values[:, :1])


def is_constant(values: Array) -> bool:
    """True if all worlds agree in each lane."""
    return len(values) == 1 or not np.count_nonzero(values != values[0])


def distances(values: Array) -> Array:
    """Returns how far each lane is from the first, in a signed type."""
    found: Array = (values - values[:, :1]).view(f"i{values.itemsize}")
    return found


def _bounds(values: Array) -> tuple[Array, Array, Array, Array]:
    """Returns each lane's bits that are always set and ever set, and the least and most that they allow."""
    ones, ever = np.bitwise_and.reduce(values, axis=0), np.bitwise_or.reduce(values, axis=0)
    sign = (ones ^ ever) & np.iinfo(values.dtype).min
    return ones, ever, ones | sign, ever & ~sign


def _may_cross(result: Array, source: Array) -> bool:
    """True if the result's lanes are evenly placed in these worlds only because no carry came up."""
    if source.dtype.kind not in "iu" or is_constant(source ^ source[:, :1]) or is_constant(result):
        return False
    before, after = distances(source), distances(result)
    if not (is_constant(before) and is_constant(after)):
        return False
    source, result = (each.view(f"u{each.itemsize}") for each in (source, result))
    span, kept = int(np.abs(before[0]).max()), int(np.bitwise_or.reduce(result, axis=None))
    if kept < 4 * span and np.array_equal(source.astype(np.uint64) & kept, result):
        return False
    new_span = int(np.abs(after[0]).max())
    is_in_proportion = np.array_equal(before[0] * np.int64(new_span), after[0] * np.int64(span))
    keeps_top = 2 * kept * span >= min(int(source.max()), 2**32 - 1) * new_span
    return not (new_span and is_in_proportion and keeps_top)
