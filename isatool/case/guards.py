"""Poisoned memory beside a buffer, which shows a write past its end and spoils a result that reads there."""

import numpy as np

from isatool.case.array_expression import Values
from isatool.case.contents import poison, same_bits
from isatool.case.model import Array

GUARD_BYTES = 8 << 20


def guard_of(array: Array) -> Values:
    return np.full(GUARD_BYTES // np.dtype(array.type).itemsize, poison(array, 0))


def first_touched(array: Array, guard: memoryview, start: int) -> int | None:
    """As an index into the array. The guard begins `start` bytes after the array does."""
    intact = same_bits(np.frombuffer(guard, array.type), poison(array, 0))
    return None if intact.all() else start // np.dtype(array.type).itemsize + int(intact.argmin())
