"""IEEE arithmetic that numpy lacks: directed rounding, the fused multiply-add, and flushing to zero.

Narrow types are computed in float64 and rounded to odd, after which a second rounding is harmless.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Literal

import numpy as np

from isatool.emulation.threads import Array

Rounding = Literal["nearest", "zero", "up", "down"]
Type = np.dtype[Any] | type[np.generic]

_TO_WHOLE = {"nearest": np.rint, "zero": np.trunc, "up": np.ceil, "down": np.floor}
# These are arrays because numpy converts a scalar at every use, which on few lanes is a third of the work.
_SMALLEST_NORMAL = {size: np.array(np.finfo(f"f{size}").smallest_normal) for size in (2, 4, 8)}
# A float64 that lies halfway between two floats of each size has zeros in these bits.
_BELOW_A_TIE = {2: np.array((1 << 41) - 1), 4: np.array((1 << 28) - 1)}
_SPLITTER = 2.0**27 + 1
# Two float64 products further apart than this only decide which way the sum is rounded.
_FAR_APART = 200
_LARGEST_HALF = 0x7BFF
_PERTURBS_HALVES = ContextVar("perturbs_halves", default=False)


@contextmanager
def perturbing_halves() -> Iterator[None]:
    """A run inside this shows how far the rounding of half arithmetic reaches in the outputs."""
    token = _PERTURBS_HALVES.set(True)
    try:
        yield
    finally:
        _PERTURBS_HALVES.reset(token)


def perturbed(results: Array) -> Array:
    """An ISA passes the results of its half arithmetic through this. Usually they stay as they are.

    In a perturbed run each moves to a neighbour, which a hash of its bits chooses, so that twins still agree.
    """
    if results.dtype != np.float16 or not _PERTURBS_HALVES.get():
        return results
    moved: Array = _neighbours_of_halves().take(results.view(np.uint16))
    return moved


@cache
def _neighbours_of_halves() -> Array:
    bits = np.arange(1 << 16, dtype=np.uint16)
    neighbours = np.where(bits * np.uint16(40503) >> 15, bits + 1, bits - 1)
    return np.where((bits & 0x7FFF) - 1 < _LARGEST_HALF - 1, neighbours, bits).view(np.float16)


def flushed(values: Array) -> Array:
    """Turns subnormals into zeros of their sign. With none to turn, it may return `values` itself."""
    is_normal = np.abs(values) >= _SMALLEST_NORMAL[values.itemsize]
    kept: Array = values * is_normal if 0 in is_normal.tobytes() else values
    return kept


def narrowed(values: Array, dtype: Type, rounding: Rounding = "nearest") -> Array:
    """Converts floats or integers to a float type."""
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8:
        low = values & 0x7FF
        total, error = _two_sum((values - low).astype(np.float64), low.astype(np.float64))
        return _rounded(total, error, dtype, rounding)
    nearest: Array = values.astype(dtype)
    if rounding == "nearest":
        return nearest
    return _directed(nearest, values.astype(np.float64) - nearest, rounding)


def to_bfloat16(values: Array, rounding: Rounding = "nearest") -> Array:
    """Returns the bits, as uint16. `values` are float32."""
    bits = values.view(np.uint32)
    away: dict[str, Any] = {"up": values > 0, "down": values < 0, "zero": False}
    bias = 0x7FFF + (bits >> 16 & 1) if rounding == "nearest" else np.uint32(0xFFFF) * away[rounding]
    return (np.where(np.isnan(values), bits | 0x400000, bits + bias) >> 16).astype(np.uint16)


def from_bfloat16(bits: Array) -> Array:
    widened: Array = np.left_shift(bits, 16, dtype=np.uint32)
    return widened.view(np.float32)


def whole(values: Array, rounding: Rounding) -> Array:
    rounded: Array = _TO_WHOLE[rounding](values)
    return rounded


def to_integer(values: Array, dtype: Type, rounding: Rounding = "zero") -> Array:
    """Saturates, and gives 0 for NaN."""
    limits, rounded = np.iinfo(dtype), whole(values.astype(np.float64), rounding)  # type: ignore[type-var]
    too_large = rounded >= float(limits.max + 1)
    inside = np.where(too_large | np.isnan(rounded), 0, np.maximum(rounded, float(limits.min))).astype(dtype)
    return np.where(too_large, np.array(limits.max, dtype), inside)


def add(a: Array, b: Array, rounding: Rounding = "nearest") -> Array:
    total: Array = a + b
    return total if rounding == "nearest" else fma(a, np.ones((), a.dtype), b, rounding)


def multiply(a: Array, b: Array, rounding: Rounding = "nearest") -> Array:
    product: Array = a * b
    if rounding == "nearest":
        return product
    return fma(a, b, np.copysign(np.zeros((), product.dtype), product), rounding)


def fma(a: Array, b: Array, c: Array, rounding: Rounding = "nearest", dtype: Type | None = None) -> Array:
    """Rounds `a * b + c` once, to `dtype` or else to the type of `c`."""
    dtype = np.dtype(dtype or c.dtype)
    if dtype.itemsize == 8:
        return _signed_zeros(_fma64(a, b, c, rounding), a * b, c, rounding)
    if rounding == "nearest" and a.itemsize == b.itemsize == c.itemsize == dtype.itemsize == 2:
        # A finite sum of halves is inexact only if the product is tiny beside `c`, which is far from a tie.
        halves: Array = (np.multiply(a, b, dtype=np.float64) + c).astype(dtype)
        return halves
    product, c = np.multiply(a, b, dtype=np.float64), c.astype(np.float64)
    total = product + c
    if rounding != "nearest":
        return _signed_zeros(_rounded(*_two_sum(product, c), dtype, rounding), product, c, rounding)
    result: Array = total.astype(dtype)
    doubtful = np.logical_not(total.view(np.int64) & _BELOW_A_TIE[result.itemsize])
    # Only a sum that was rounded to a tie is rounded wrongly the second time. Most ties are exact.
    if 1 not in doubtful.tobytes():
        return result
    doubtful &= np.abs(total - result) > 0
    if np.count_nonzero(doubtful):
        doubtful &= (total - product != c) | (total - c != product)
    if np.count_nonzero(doubtful):
        np.copyto(result, _to_odd(*_two_sum(product, c)), "same_kind", doubtful)
    return result


def _fma64(a: Array, b: Array, c: Array, rounding: Rounding) -> Array:
    """Boldo and Melquiond's method, on operands scaled to about 1 so that no part overflows or underflows."""
    (x, x_power), (y, y_power), (z, z_power) = (np.frexp(each) for each in np.broadcast_arrays(a, b, c))
    power = x_power + y_power
    scale = np.where(z == 0, power, np.maximum(power, z_power))
    high, low = (np.ldexp(each, np.maximum(power - scale, -_FAR_APART)) for each in _two_product(x, y))
    total, rest = _two_sum(np.ldexp(z, np.maximum(z_power - scale, -_FAR_APART)), high)
    total, error = _two_sum(total, _to_odd(*_two_sum(rest, low)))
    result = np.ldexp(total, scale)
    # A subnormal result was rounded again, and the error of the first rounding breaks a tie of the second.
    lost = total - np.ldexp(result, -scale)
    was_tie = (np.abs(lost) == np.ldexp(0.5, -1074 - scale)) & (lost * np.sign(error) > 0)
    result = np.where(was_tie, np.nextafter(result, np.copysign(np.inf, lost)), result)
    error = np.where(lost == 0, error, np.where(was_tie, -lost, lost))
    is_plain = np.isfinite(a) & np.isfinite(b) & np.isfinite(c) & (x * y != 0)
    special = np.where(np.isfinite(a) & np.isfinite(b) & np.isinf(c), c, a * b + c)
    return np.where(is_plain, _directed(result, error, rounding), special)


def _signed_zeros(result: Array, product: Array, c: Array, rounding: Rounding) -> Array:
    """Terms that cancel give a negative zero when rounding down."""
    if rounding != "down":
        return result
    return np.where((result == 0) & (product == -c), -(-product - c), result).astype(result.dtype)


def _rounded(total: Array, error: Array, dtype: Type, rounding: Rounding) -> Array:
    if np.dtype(dtype).itemsize == 8:
        return _directed(total, error, rounding)
    return narrowed(_to_odd(total, error), dtype, rounding)


def _directed(nearest: Array, error: Array, rounding: Rounding) -> Array:
    """`error` has the sign of the exact value minus the nearest one."""
    if rounding == "nearest":
        return nearest
    rises = rounding == "up" if rounding != "zero" else np.signbit(nearest)
    towards = np.where(rises, np.inf, -np.inf).astype(nearest.dtype)
    return np.where(np.where(rises, error > 0, error < 0), np.nextafter(nearest, towards), nearest)


def _to_odd(total: Array, error: Array) -> Array:
    is_moved = (np.abs(error) > 0) & (total.view(np.int64) & 1 == 0)
    return np.where(is_moved, np.nextafter(total, np.copysign(np.inf, error)), total)


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def _two_product(a: Array, b: Array) -> tuple[Array, Array]:
    a_high, b_high = (each * _SPLITTER - (each * _SPLITTER - each) for each in (a, b))
    a_low, b_low, product = a - a_high, b - b_high, a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
