"""What a side's buffers hold before a run, what they should hold after, and the guards around them."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.array_expression import ArrayInterpreter
from isatool.case.model import Array, DataFile, ExpressionFill, RandomFill, Side
from isatool.case.storage import Values, decoded, encoded, host_type, overlaid, stored, values_in
from isatool.case.value_types import bits_of, is_float

Contents = dict[str, Values]

_FLOAT_HALVINGS = 12
# A prime, so that no stride meets the same values again.
_PERIOD = 524_287
GUARD_BYTES = 8 << 20
"""Poison beside a buffer shows a write past its end, and spoils a result that reads there."""
# An update in place, such as `+=`, keeps the bits of a quiet NaN, but not of one that signals.
_SIGNALLING_NANS = {
    "bfloat16": 0x7FA5,
    "float16": 0x7DA5,
    "float32": 0x7FA5A5A5,
    "float64": 0x7FF5A5A5A5A5A5A5,
}


def initial_contents(side: Side, repeating: bool = False, given: Contents | None = None) -> Contents:
    """Arrays with no fill are left out. With `repeating`, long random fills repeat, which is much faster.

    `given` replaces the contents of files.
    """
    contents: Contents = {}
    for name, array in side.arrays.items():
        key = f"arguments.{name}.fill"
        match array.fill:
            case RandomFill() as fill if repeating and array.size > _PERIOD:
                contents[name] = np.resize(_random(fill, replace(array, shape=(_PERIOD,)), name), array.shape)
            case RandomFill() as fill:
                contents[name] = _random(fill, array, name)
            case DataFile(path):
                contents[name] = given[name] if given and name in given else _loaded(path, array, key)
            case ExpressionFill(text):
                values = ArrayInterpreter({**side.parameters, **contents}).array(text, key)
                contents[name] = stored(_shaped(values, array, key), array.type)
        if views := side.views_of(name):
            raw = encoded(contents[name], array.type)
            contents |= {other: values_in(raw, view) for other, view in views.items()}
    return contents


def expected_outputs(side: Side, inputs: Mapping[str, Values]) -> Contents:
    expected: Contents = {}
    for name, array in side.arrays.items():
        key = f"arguments.{name}.expect"
        if isinstance(array.expect, DataFile):
            expected[name] = _loaded(array.expect.path, array, key)
        elif array.expect is not None:
            values = ArrayInterpreter({**side.parameters, **inputs}).array(array.expect, key)
            expected[name] = stored(_shaped(values, array, key), array.type)
        # Marked views are judged by themselves, so their bytes keep their fill in the parent's results.
        marked = {
            each: inputs[key] for key, each in side.views_of(name).items() if each.output or each.scratch
        }
        if marked and name in expected:
            expected[name] = overlaid(array, expected[name], marked)
    return expected


def poison(array: Array, attempt: int) -> Values:
    """Returns the sentinel that fills an output before it is written.

    The first is a NaN for floats, so that it spreads if it is read. The second differs from it in every
    type, to tell an element that was not written from one that happens to equal the first.
    """
    pattern = bytes([0x5A if attempt else 0xA5]) * (bits_of(array.type) // 8)
    if is_float(array.type) and not attempt:
        pattern = pattern[:-2] + b"\xfd\x7f"
    return decoded(np.frombuffer(pattern, np.uint8), array.type).reshape(())


def same_bits(values: Values, other: Values) -> Values:
    bits = f"u{values.dtype.itemsize}"
    equal: Values = values.view(bits) == other.view(bits)
    return equal


def jittered(values: Values, share: float, generator: np.random.Generator) -> Values:
    """Scales each float up or down, at random, by that share of itself."""
    factors = np.array([1 - share, 1 + share], values.dtype)
    with np.errstate(all="ignore"):
        moved: Values = values * factors[generator.integers(2, size=values.shape, dtype=np.uint8)]
    return moved


def _random(fill: RandomFill, array: Array, name: str) -> Values:
    generator = np.random.default_rng([fill.seed % 2**64, zlib.crc32(name.encode())])
    values = _uniform(fill, array, name, generator)
    values = _spread(values, fill, array, generator) if fill.wide else values
    # This cuts a bfloat16 short, since rounding it could reach `high`.
    return values_in(encoded(values, array.type), array)


def _spread(values: Values, fill: RandomFill, array: Array, generator: np.random.Generator) -> Values:
    most = _FLOAT_HALVINGS if is_float(array.type) else 8 * values.itemsize
    halvings = generator.integers(-most, most, array.shape, np.int8).clip(0)
    smaller = np.ldexp(values, -halvings) if is_float(array.type) else values >> halvings.astype(values.dtype)
    return np.where((fill.low <= smaller) & (smaller < fill.high), smaller, values)


def _uniform(fill: RandomFill, array: Array, name: str, generator: np.random.Generator) -> Values:
    element = host_type(array.type)
    if element.kind == "f":
        if max(abs(fill.low), abs(fill.high)) > float(np.finfo(element).max):
            raise InputError(f"arguments.{name}: `low` and `high` must fit {array.type}.")
        unit = generator.random(array.shape, np.float64 if element.itemsize == 8 else np.float32)
        values = (fill.low * (1 - unit) + fill.high * unit).astype(element, copy=False)
        # Rounding to the type can reach `high`, which is left out.
        np.minimum(values, np.nextafter(element.type(fill.high), element.type(fill.low)), out=values)
        return values
    try:
        return generator.integers(int(fill.low), int(fill.high), array.shape, element)
    except (ValueError, OverflowError):
        raise InputError(f"arguments.{name}: `low` and `high` must be whole and fit {array.type}.") from None


def _loaded(path: Path, array: Array, key: str) -> Values:
    """Maps the file, so that all its users share one copy, and a wrong size costs no memory."""
    return _raw_file(path, array, key) if path.suffix.lower() == ".bin" else _npy_file(path, array, key)


def _raw_file(path: Path, array: Array, key: str) -> Values:
    try:
        if (size := path.stat().st_size) != array.nbytes:
            raise InputError(
                f"{key}: {path.name} has {size:,} bytes, but {array.type} of shape {list(array.shape)} "
                f"takes {array.nbytes:,}."
            )
        return decoded(np.asarray(np.memmap(path, np.uint8, "r")), array.type).reshape(array.shape)
    except OSError as error:
        raise InputError(f"{key}: cannot read {path}: {error.strerror}.") from None


def _npy_file(path: Path, array: Array, key: str) -> Values:
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OSError, OverflowError) as error:
        raise InputError(f"{key}: {path.name} is not a .npy file of numbers: {error}") from None
    if values.dtype.name != array.type or values.size != array.size:
        raise InputError(
            f"{key}: {path.name} holds {values.dtype.name} of shape {list(values.shape)}, "
            f"but the argument is {array.type} of shape {list(array.shape)}."
        )
    return stored(values.reshape(array.shape), array.type)


def _shaped(values: Values, array: Array, key: str) -> Values:
    if values.size == array.size:
        return values.reshape(array.shape)
    try:
        return np.broadcast_to(values, array.shape)
    except ValueError:
        raise InputError(
            f"{key}: the result has shape {list(values.shape)}, but the argument has {list(array.shape)}."
        ) from None


def guard_of(array: Array) -> Values:
    pattern = _guard_poison(array)
    return np.full(GUARD_BYTES // pattern.itemsize, pattern)


def first_touched(array: Array, guard: memoryview, start: int) -> int | None:
    """Returns the first overwritten element as an index into the array. `start` is the guard's offset."""
    pattern = _guard_poison(array)
    intact = np.frombuffer(guard, pattern.dtype) == pattern
    return None if intact.all() else start // pattern.itemsize + int(intact.argmin())


def _guard_poison(array: Array) -> Values:
    size = bits_of(array.type) // 8
    return np.array(_SIGNALLING_NANS.get(array.type, int("A5" * size, 16)), f"u{size}")
