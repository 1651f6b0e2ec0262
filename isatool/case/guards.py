"""Poisoned memory beside a buffer, which shows a write past its end and spoils a result that reads there."""

import numpy as np

from isatool.case.array_expression import Values
from isatool.case.model import Array
from isatool.case.value_types import bits_of

GUARD_BYTES = 8 << 20
# An update in place, such as `+=`, keeps the bits of a quiet NaN, but not of one that signals.
_SIGNALLING_NANS = {"float16": 0x7DA5, "float32": 0x7FA5A5A5, "float64": 0x7FF5A5A5A5A5A5A5}


def guard_of(array: Array) -> Values:
    poison = _poison(array)
    return np.full(GUARD_BYTES // poison.itemsize, poison)


def first_touched(array: Array, guard: memoryview, start: int) -> int | None:
    """As an index into the array. The guard begins `start` bytes after the array does."""
    poison = _poison(array)
    intact = np.frombuffer(guard, poison.dtype) == poison
    return None if intact.all() else start // poison.itemsize + int(intact.argmin())


def _poison(array: Array) -> Values:
    size = bits_of(array.type) // 8
    return np.array(_SIGNALLING_NANS.get(array.type, int("A5" * size, 16)), f"u{size}")
