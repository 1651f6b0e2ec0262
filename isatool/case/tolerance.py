"""How far an element may be from its reference, before anything is measured."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from isatool.case.array_expression import Values
from isatool.case.model import Array

# About a thousand roundings for float32, which covers long sums in any order. Ten for float16, where more
# would let real faults through.
DEFAULT_RTOL = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-11}
# Small enough for the temporaries to stay in cache.
_CHUNK = 2**16
# That of the smallest double, as frexp gives it.
_LEAST_EXPONENT = -1073
_BINADES = 1024 - _LEAST_EXPONENT + 1


class Tolerance(NamedTuple):
    rtol: float
    atol: float
    ceiling: float | None = None
    """The most that rounding may be measured to add. None where the case leaves no room for any allowance."""


def tolerance_of(array: Array, reference: Values) -> Tolerance:
    rtol = DEFAULT_RTOL.get(array.type, 0.0) if array.rtol is None else array.rtol
    if array.atol is not None or array.rtol == 0:
        return Tolerance(rtol, array.atol or 0.0)
    if array.image is not None and array.image.normalized:
        # Both APIs let the conversion from float round to either neighbour.
        return Tolerance(rtol, 1.0, 0.0)
    if not rtol:
        return Tolerance(0.0, 0.0, 0.0)
    smallest, median = _typical_magnitudes(reference)
    # Both APIs may flush subnormal numbers to zero.
    subnormal = float(np.finfo(array.type).tiny) if array.type in DEFAULT_RTOL else 0.0
    return Tolerance(rtol, min(max(rtol * smallest, subnormal), rtol * median), 2 * rtol * median)


def chunks(size: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, size, _CHUNK))


def distance(values: Values, reference: Values) -> Values:
    """0 for equal elements and for two NaNs, and infinite where only one is finite or a NaN."""
    with np.errstate(all="ignore"):
        if values.dtype == reference.dtype and values.dtype.kind != "f":
            # A double cannot tell neighbouring 64-bit integers apart, but their unsigned difference can.
            gap = np.maximum(values, reference) - np.minimum(values, reference)
            whole: Values = gap.view(f"u{gap.dtype.itemsize}").astype(np.float64)
            return whole
        error: Values = np.abs(np.subtract(values, reference, dtype=np.float64))
        if (unordered := np.isnan(error)).any():
            alike = (values == reference) | (np.isnan(values) & np.isnan(reference))
            error[unordered] = np.where(alike, 0, np.inf)[unordered]
    return error


def _typical_magnitudes(reference: Values) -> tuple[float, float]:
    """The median of the smallest population of values, and that of all, each to the nearest binade.

    Sums that cancel spread evenly around zero, so their number doubles with each binade up to their typical
    size. Where it stops doubling for long, larger values are another population, such as a mask or outliers.
    """
    flat = reference.reshape(-1)
    counts, zeros = np.zeros(_BINADES, np.int64), 0
    for part in chunks(flat.size):
        values = flat[part][np.isfinite(flat[part])]
        zeros += values.size - int(np.count_nonzero(values))
        counts += np.bincount(np.frexp(values[values != 0])[1] - _LEAST_EXPONENT, minlength=_BINADES)
    up_to = np.cumsum(counts)
    if not (total := up_to[-1]):
        return 0.0, 0.0

    def binade(count: float) -> int:
        return int(np.searchsorted(up_to, count))

    def magnitude(count: float) -> float:
        return float(np.ldexp(0.7, binade(count) + _LEAST_EXPONENT))

    median = binade(total / 2)
    crosses_zero = np.count_nonzero(counts[max(median - 7, 0) : median + 1]) >= 6
    if zeros >= 10 and not crosses_zero:
        return 0.0, magnitude(total / 2)
    for low in np.flatnonzero(counts[:median]):
        count = up_to[low]
        stalled = binade(2 * count) - low
        # So few and so small, beside values that cross zero, are what rounding leaves of an exact zero.
        residue = crosses_zero and count < total / 50 and low < median - 16
        # The chance that an even spread stalls so long is about 2 to the power of minus this product.
        if (stalled - 3) * count >= 12 and not residue:
            return magnitude(up_to[low + stalled - 1] / 2), magnitude(total / 2)
    return magnitude(total / 2), magnitude(total / 2)
