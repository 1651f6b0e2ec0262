"""What Intel's arithmetic instructions compute, as pure functions on arrays of the execution type."""

import ast
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from isatool.emulation import floats
from isatool.emulation.threads import Array, Mask, NotEmulated

Function = Callable[..., Any]

# A macro for division or square root leaves early for exponents beyond this share of the type's range. The
# hardware has two more bits of exponent in its mme registers, and leaves early for fewer values.
_MACRO_RANGE = 0.75


def _unsigned(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


def _bit_length(values: Array) -> Array:
    length: Array = np.frexp(values.astype(np.uint32))[1]
    return length


def _first_bit_from_top(values: Array) -> Array:
    """In a negative number, that is the first clear bit."""
    length = _bit_length(np.where(values < 0, ~values, values))
    return np.where(length, 32 - length, -1)


def _first_bit_from_bottom(values: Array) -> Array:
    return _bit_length(values & -values) - 1


def _reversed_bits(values: Array) -> Array:
    bits = np.unpackbits(values.astype(">u4", order="C").view(np.uint8), axis=1)
    return np.packbits(bits, axis=1, bitorder="little").view(np.uint32)


def _extracted(width: Array, offset: Array, values: Array) -> Array:
    """A field of a negative number may be negative too, so the type of `values` matters."""
    width, offset = (width & 31).astype(values.dtype), (offset & 31).astype(values.dtype)
    return np.where(width, values >> offset << 32 - width >> 32 - width, 0)


def _inserted(mask: Array, field: Array, base: Array) -> Array:
    result: Array = field << (_first_bit_from_bottom(mask) & 31).astype(field.dtype) & mask | base & ~mask
    return result


def _rotated_left(values: Array, count: Array) -> Array:
    values, bits = _unsigned(values), 8 * values.itemsize
    count = (count & bits - 1).astype(values.dtype)
    result: Array = values << count | values >> bits - count
    return result


def _dot_product(total: Array, a: Array, b: Array) -> Array:
    x, y = (np.ascontiguousarray(each)[..., None].view(f"{each.dtype.kind}1") for each in (a, b))
    result: Array = total + np.multiply(x, y, dtype=np.int64).sum(axis=-1)
    return result


def _quotient(a: Array, b: Array) -> Array:
    result: Array = (a - np.fmod(a, b)) // b
    return result


WRAPPING: dict[str, Function] = {
    "mov": lambda a: a,
    "add": np.add,
    "add3": lambda a, b, c: a + b + c,
    "mul": np.multiply,
    "mad": lambda a, b, c: a + b * c,
    "macl": np.multiply,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shl": np.left_shift,
    "bfi1": lambda width, offset: (np.ones_like(width) << (width & 31)) - 1 << (offset & 31),
    "bfi2": _inserted,
}
"""The low bits of these results depend only on the low bits of the sources, so any wide enough type does."""

EXACT: dict[str, Function] = {
    "min": np.minimum,
    "max": np.maximum,
    "avg": lambda a, b: (a >> 1) + (b >> 1) + ((a | b) & 1),
    "math.iqot": _quotient,
    "math.irem": np.fmod,
}
"""These need a type that holds every source's value."""

TYPED: dict[str, Function] = {
    "shr": lambda a, count: _unsigned(a) >> count.astype(f"u{a.itemsize}"),
    "asr": lambda a, count: a >> count.astype(a.dtype),
    "rol": _rotated_left,
    "ror": lambda a, count: _rotated_left(a, -count),
    "cbit": lambda a: np.bitwise_count(_unsigned(a)),
    "lzd": lambda a: 32 - _bit_length(a),
    "fbh": _first_bit_from_top,
    "fbl": _first_bit_from_bottom,
    "bfrev": _reversed_bits,
    "bfe": _extracted,
    "dp4a": _dot_product,
}
"""These take each source in its own type."""

WITH_ACCUMULATOR: dict[str, Callable[[Array, Array], tuple[Array, Array]]] = {
    "addc": lambda a, b: (a + b, a + b >> 32),
    "subb": lambda a, b: (a - b, a < b),
    "mach": lambda a, b: (a * b >> 32, a * b),
}
"""These take dwords as int64, and give the result and what is left in the accumulator.

A mach or macl finishes the product that a mul began there. Here they compute all of it from their sources.
"""

ROUNDED: dict[str, Function] = {
    "add": lambda a, b, rounding, dtype: floats.add(a, b, rounding),
    "mul": lambda a, b, rounding, dtype: floats.multiply(a, b, rounding),
    "mad": lambda a, b, c, rounding, dtype: floats.fma(b, c, a, rounding, dtype),
}
"""These follow the rounding mode. A mad rounds straight to the destination's type."""


def _minimum(a: Array, b: Array) -> Array:
    """A NaN loses, and a negative zero is the smaller one."""
    return np.where((a < b) | (b != b) | (a == b) & np.signbit(a), a, b)


def _maximum(a: Array, b: Array) -> Array:
    return np.where((a > b) | (b != b) | (a == b) & np.signbit(b), a, b)


def _fraction(values: Array) -> Array:
    below_one = np.nextafter(values.dtype.type(1), values.dtype.type(0))
    result: Array = np.minimum(values - np.floor(values), below_one)
    return result


def _in_double(function: Function) -> Function:
    """The math unit's approximations are not published, so its results are the correctly rounded ones."""
    return lambda *values: function(*(each.astype(np.float64) for each in values)).astype(values[0].dtype)


FLOAT: dict[str, Function] = {
    "mov": lambda a: a,
    "min": _minimum,
    "max": _maximum,
    "frc": _fraction,
    "rndd": np.floor,
    "rndu": np.ceil,
    "rnde": np.rint,
    "rndz": np.trunc,
    "math.inv": np.reciprocal,
    "math.sqt": np.sqrt,
    "math.fdiv": np.divide,
    "math.rsqt": _in_double(lambda a: 1 / np.sqrt(a)),
    "math.log": _in_double(np.log2),
    "math.exp": _in_double(np.exp2),
    "math.sin": _in_double(np.sin),
    "math.cos": _in_double(np.cos),
    "math.tanh": _in_double(np.tanh),
    "math.sigm": _in_double(lambda a: 1 / (1 + np.exp(-a))),
    "math.pow": _in_double(lambda a, b: np.abs(a) ** b),
}

CONDITIONS: dict[str, Function] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "un": lambda a, b: (a != a) | (b != b),
}


def _is_ordinary(values: Array) -> Mask:
    limit = 2.0 ** int(np.finfo(values.dtype).maxexp * _MACRO_RANGE)
    result: Mask = (np.abs(values) < limit) & (np.abs(values) > 1 / limit)
    return result


def _begin_division(a: Array, b: Array) -> tuple[Array, Mask]:
    is_done = ~(_is_ordinary(a) & _is_ordinary(b) & _is_ordinary(a / b))
    return np.where(is_done, a / b, 1 / b), is_done


def _begin_square_root(a: Array) -> tuple[Array, Mask]:
    is_done = ~(_is_ordinary(a) & (a > 0))
    return np.where(is_done, np.sqrt(a), FLOAT["math.rsqt"](a)), is_done


MACROS: dict[str, Function] = {"math.invm": _begin_division, "math.rsqtm": _begin_square_root}
"""These give a first estimate, or else the final result, and the channels that have the latter."""


def saturated(values: Array, dtype: np.dtype[Any]) -> Array:
    """Clamps floats to between 0 and 1, with 0 for NaN, and integers to the range of the type."""
    if values.dtype.kind == "f":
        return np.where(values > 0, np.minimum(values, 1), 0)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    if values.dtype.kind != "O":
        low, high = max(low, np.iinfo(values.dtype).min), min(high, np.iinfo(values.dtype).max)
    clamped: Array = np.clip(values, low, high).astype(dtype)
    return clamped


def boolean_function(spelling: str) -> Function:
    """Returns the function of a bfn, which IGA spells as its truth table or as `(s0&~s1|s2)`."""
    operators: dict[type, Function] = {
        ast.BitAnd: operator.and_,
        ast.BitOr: operator.or_,
        ast.BitXor: operator.xor,
    }

    def truth_table(node: ast.expr) -> int:
        match node:
            case ast.Constant(int(table)):
                return table
            case ast.Name(name):
                return {"s0": 0xAA, "s1": 0xCC, "s2": 0xF0, "zeros": 0, "ones": 0xFF}[name]
            case ast.UnaryOp(ast.Invert(), operand):
                return ~truth_table(operand)
            case ast.BinOp(left, operation, right):
                return int(operators[type(operation)](truth_table(left), truth_table(right)))
        raise KeyError(node)

    try:
        table = truth_table(ast.parse(spelling, mode="eval").body)
    except (SyntaxError, KeyError):
        raise NotEmulated(f"The function {spelling} of a bfn is not known.") from None
    # Any such function is the exclusive OR of some products of its sources.
    products = [
        [source for source in range(3) if term >> source & 1]
        for term in range(8)
        if sum(table >> row & 1 for row in range(8) if row & term == row) % 2
    ]

    def function(*sources: Array) -> Array:
        zero = np.zeros((1, 1), sources[0].dtype)
        terms = (reduce(operator.and_, (sources[at] for at in each), ~zero) for each in products)
        return reduce(operator.xor, terms, zero)

    return function
