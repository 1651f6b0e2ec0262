"""The meaning of float, half and double instructions, and of conversions.

MUFU's results are correctly rounded here. The hardware's may differ in the last bits.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from isatool.emulation import floats
from isatool.emulation.floats import Rounding
from isatool.emulation.nvidia.integers import COMPARISONS, INTEGER_TYPES, JOINS, setting_predicates
from isatool.emulation.nvidia.syntax import Compute, Form, Meaning, Table
from isatool.emulation.threads import Array

_ROUNDINGS: dict[str, Rounding] = {"RN": "nearest", "RZ": "zero", "RP": "up", "RM": "down"}
_TO_WHOLE: dict[str, Rounding] = {"ROUND": "nearest", "TRUNC": "zero", "CEIL": "up", "FLOOR": "down"}
_FLOAT_TYPES = {"F16": "f2", "F32": "f4", "F64": "f8"}
_SCALES = {"D8": 1 / 8, "D4": 1 / 4, "D2": 1 / 2, "M2": 2, "M4": 4, "M8": 8}
_TESTS: dict[str, Compute] = {
    **COMPARISONS,
    "NE": lambda a, b: (a < b) | (a > b),
    "LTU": lambda a, b: ~(a >= b),
    "LEU": lambda a, b: ~(a > b),
    "GTU": lambda a, b: ~(a <= b),
    "GEU": lambda a, b: ~(a < b),
    "EQU": lambda a, b: ~((a < b) | (a > b)),
    "NEU": np.not_equal,
    "NUM": lambda a, b: (a == a) & (b == b),
    "NAN": lambda a, b: (a != a) | (b != b),
}
_FUNCTIONS: dict[str, Compute] = {
    "RCP": np.reciprocal,
    "RSQ": lambda a: 1 / np.sqrt(a),
    "SQRT": np.sqrt,
    "EX2": np.exp2,
    "LG2": np.log2,
    "TANH": np.tanh,
    # The angle is in turns.
    "SIN": lambda a: np.sin(2 * np.pi * (a - np.rint(a))),
    "COS": lambda a: np.cos(2 * np.pi * (a - np.rint(a))),
}


def _canonical(values: Array) -> Array:
    """Every NaN of 16 or 32 bits that arithmetic gives has all bits set but the sign."""
    if values.itemsize < 8 and (is_nan := values != values).any():
        bits = np.array(256**values.itemsize // 2 - 1, f"u{values.itemsize}")
        return np.where(is_nan, bits.view(values.dtype), values)
    return values


def _saturated(values: Array) -> Any:
    return np.where(values > 0, np.minimum(values, 1), 0)


def _flushing(form: Form, compute: Compute) -> Compute:
    if not form.has("FTZ"):
        return compute
    return lambda *values: compute(
        *(floats.flushed(each) if each.dtype.kind == "f" else each for each in values)
    )


def _finished(form: Form, compute: Compute) -> Compute:
    """Applies FTZ to the sources and the result, and SAT."""
    finish = _saturated if form.has("SAT") else _canonical
    if form.has("FTZ"):
        return lambda *values: finish(floats.flushed(compute(*map(floats.flushed, values))))
    return lambda *values: finish(compute(*values))


def _arithmetic(type: str, function: Compute, count: int) -> Callable[[Form], Meaning]:
    def build(form: Form) -> Meaning:
        rounding = _ROUNDINGS[form.take(_ROUNDINGS, "RN")]
        compute: Compute = partial(function, rounding=rounding)
        if form.name == "FMUL" and (scale := _SCALES.get(form.take(_SCALES))):
            compute = partial(_scaled_product, scale, rounding)
        return form.means(f"{type} = {f'{type} ' * count}", _finished(form, compute))

    return build


def _scaled_product(scale: float, rounding: Rounding, a: Array, b: Array) -> Array:
    return floats.narrowed(np.multiply(a, b, dtype=np.float64) * scale, np.float32, rounding)


def packed(pairs: Array) -> Array:
    """Takes halves, or float32 that become bfloat16."""
    bits = pairs.view(np.uint16) if pairs.itemsize == 2 else floats.to_bfloat16(pairs)
    bits = np.where(pairs != pairs, np.uint16(0x7FFF), bits)
    words: Array = bits[..., -1].astype(np.uint32) << 16 | bits[..., 0]
    return words


def rounded_to_odd(function: Compute, *values: Array) -> Any:
    """A float32 that is rounded so can be rounded again, to bfloat16, with no second error."""
    down = function(*values, "down")
    return np.where(down.view(np.uint32) & 1, down, function(*values, "up"))


def _to_bfloat16(values: Array) -> Array:
    return packed(values[..., None]) & 0xFFFF


def _pair_type(form: Form) -> str:
    form.allow("MMA")
    return "b2" if form.has("BF16_V2") else "h2"


def _pair_arithmetic(function: Compute, count: int) -> Callable[[Form], Meaning]:
    def build(form: Form) -> Meaning:
        type = _pair_type(form)
        if form.name == "HADD2" and form.has("F32"):
            return form.means(
                f"f4 = {type} {type}",
                _finished(form, lambda a, b: np.add(a[..., 0], b[..., 0], dtype=np.float32)),
            )
        # Zeros plus an immediate are how the compiler moves any 32 bits.
        if form.operands[1:3] == ["-RZ", "RZ"] and form.operands[-1].startswith("0x"):
            return form.means("u4 = u4", lambda bits: bits, form.operands[::3])
        compute = _finished(form, function if type == "h2" else partial(rounded_to_odd, function))
        floor = (lambda a: np.where(a < 0, 0, a)) if form.has("RELU") else (lambda a: a)
        return form.means(
            f"u4 = {f'{type} ' * count}", lambda *values: packed(floor(floats.perturbed(compute(*values))))
        )

    return build


def _extreme(form: Form) -> Compute:
    """The last source chooses the minimum if it is true. A negative zero is less than a positive one."""
    keeps_nan = form.has("NAN")

    def of_two(a: Array, b: Array, least: Array) -> Array:
        is_less = (a < b) | (np.signbit(a) & (a == b))
        chosen = np.where(((is_less == least) & (a == a)) | (b != b), a, b)
        return _canonical(np.where((a != a) | (b != b), np.nan, chosen) if keeps_nan else chosen)

    return _flushing(form, lambda *values: reduce(partial(of_two, least=values[-1]), values[:-1]))


def _pair_extreme(form: Form) -> Meaning:
    sources, extreme = f"{_pair_type(form)} " * (3 if form.name == "VHMNMX" else 2), _extreme(form)
    return form.means(
        f"u4 = {sources} p", lambda *values: packed(extreme(*values[:-1], values[-1][..., None]))
    )


def _test(form: Form) -> Compute:
    return _flushing(form, _TESTS[form.need(_TESTS)])


def _compare_doubles(form: Form) -> Meaning:
    """MIN and MAX say whether the first source is that, and whether both are NaN."""
    if not (extreme := form.take(("MIN", "MAX"))):
        return setting_predicates(form, "f8 f8", _test(form), form.operands)
    join = JOINS[form.need(JOINS)]

    def compute(a: Array, b: Array, p: Array) -> tuple[Array, Array]:
        is_less = (a < b) | (np.signbit(a) & (a == b))
        is_first = ((is_less == (extreme == "MIN")) | (b != b)) & (a == a)
        return join(is_first, p), join((a != a) & (b != b), p)

    return form.means("p p = f8 f8 p", compute)


def _set(form: Form) -> Meaning:
    form.need(["BF"])
    test, join = _test(form), JOINS[form.need(JOINS)]
    return form.means("f4 = f4 f4 p", lambda a, b, p: join(test(a, b), p))


def _set_pair(form: Form) -> Meaning:
    type, test, join = _pair_type(form), _test(form), JOINS[form.need(JOINS)]
    true = np.uint32(0xFFFF if not form.has("BF") else 0x3C00 if type == "h2" else 0x3F80)

    def compute(a: Array, b: Array, p: Array) -> Any:
        bits = join(test(a, b), p[..., None]) * true
        return bits[..., -1] << 16 | bits[..., 0]

    return form.means(f"u4 = {type} {type} p", compute)


def _compare_pair(form: Form) -> Meaning:
    type, test = _pair_type(form), _test(form)
    if form.has("H_AND"):
        return setting_predicates(form, f"{type} {type}", lambda a, b: test(a, b).all(axis=2), form.operands)
    join = JOINS[form.need(JOINS)]
    return form.means(
        f"p p = {type} {type} p",
        lambda a, b, p: (join((found := test(a, b))[..., 0], p), join(found[..., -1], p)),
    )


def _needs_slow_division(a: Array, b: Array) -> Any:
    top, bottom = ((each.view(np.int32) >> 23 & 255) - 127 for each in (a, b))
    is_extreme = (top <= -103) | (top >= 128) | (bottom <= -126) | (bottom >= 125)
    return is_extreme | (top - bottom <= -125) | (top - bottom >= 127)


def _special_function(form: Form) -> Meaning:
    if name := form.take(("RCP64H", "RSQ64H")):
        function = _FUNCTIONS[name[:3]]

        def of_high_word(high: Array) -> Any:
            value = floats.flushed((high.view(np.uint32).astype(np.uint64) << 32).view(np.float64))
            return floats.flushed(function(value)).view(np.uint64) >> 32

        return form.means("u4 = f4", of_high_word)
    function = _FUNCTIONS[name := form.need(_FUNCTIONS)]
    if form.has("BF16"):
        return _converting(form, "u4", "b2", lambda a: _to_bfloat16(function(a)))
    if form.has("F16"):
        return _converting(
            form, "f2", "f2", lambda a: floats.perturbed(function(a.astype(np.float64)).astype(np.float16))
        )
    flush = (lambda a: a) if name == "TANH" else floats.flushed
    return form.means(
        "f4 = f4", lambda a: _canonical(flush(function(flush(a).astype(np.float64)).astype(np.float32)))
    )


def _converting(form: Form, result: str, source: str, convert: Compute) -> Meaning:
    """A value of less than 32 bits is in the low part of its register."""

    def compute(a: Array) -> Array:
        a = a[..., 0] if source in ("f2", "b2") else a.astype(source, copy=False)
        value: Array = _canonical(convert(a)) if result[0] == "f" else convert(a)
        return value.view(np.uint16) if result == "f2" else value

    read = {"f2": "h2", "b2": "b2"}.get(source, source if source[1] in "48" else "u4")
    operands = [
        word.replace(".H1", ".H1_H1") if read in ("h2", "b2") and word.endswith(".H1") else word
        for word in form.operands
    ]
    return form.means(f"{result if result[1] in '48' else 'u4'} = {read}", compute, operands)


def _float_type(form: Form) -> str:
    return _FLOAT_TYPES[form.take(_FLOAT_TYPES, "F32")]


def _to_integer(form: Form) -> Meaning:
    result = INTEGER_TYPES[form.take(INTEGER_TYPES, "S32")]
    source = "b2" if form.has("BF16") else _float_type(form)
    rounding = _TO_WHOLE[form.take(_TO_WHOLE, "ROUND")]
    for_nan = np.array(0 if form.has("NTZ") else 256 ** int(result[1]) // 2, f"u{result[1]}").view(result)
    convert = _flushing(
        form, lambda a: np.where(a != a, for_nan, floats.to_integer(a, np.dtype(result), rounding))
    )
    return _converting(form, result, source, convert)


def _to_bytes(form: Form) -> Meaning:
    """Packs two results below the low half of a third source."""
    form.need(["F32"])
    form.need(["NTZ"])
    byte = np.dtype(INTEGER_TYPES[form.need(("S8", "U8"))])
    rounding = _TO_WHOLE[form.take(_TO_WHOLE, "ROUND")]

    def convert(a: Array) -> Array:
        return np.where(a != a, 0, floats.to_integer(a, byte, rounding)).astype(np.uint8).astype(np.uint32)

    return form.means("u4 = f4 f4 u4", lambda a, b, c: c << 16 | convert(a) << 8 | convert(b))


def _narrowing(form: Form, result: str) -> Compute:
    return partial(floats.narrowed, dtype=np.dtype(result), rounding=_ROUNDINGS[form.take(_ROUNDINGS, "RN")])


def _from_integer(form: Form) -> Meaning:
    result, source = _float_type(form), INTEGER_TYPES[form.take(INTEGER_TYPES, "S32")]
    if form.has("BF16"):
        widen = partial(rounded_to_odd, lambda a, rounding: floats.narrowed(a, np.float32, rounding))
        return _converting(form, "u4", source, lambda a: _to_bfloat16(widen(a)))
    return _converting(form, result, source, _narrowing(form, result))


def _to_float(form: Form) -> Meaning:
    if form.has("BF16"):
        form.need(["F32"])
        if not form.mnemonic.startswith("F2F.BF16"):
            raise form.unknown()
        return form.means("u4 = f4", _to_bfloat16)
    result, source = _float_type(form), _float_type(form)
    return _converting(form, result, source, _finished(form, _narrowing(form, result)))


def _pack(form: Form) -> Meaning:
    form.need(["PACK_AB"])
    form.allow("F32")
    narrow: Compute = _narrowing(form, "f2") if form.take(("F16", "BF16")) != "BF16" else lambda a: a
    return form.means(
        "u4 = f4 f4", lambda high, low: packed(narrow(np.stack(np.broadcast_arrays(low, high), axis=2)))
    )


def _round(form: Form) -> Meaning:
    type, rounding = _float_type(form), _TO_WHOLE[form.take(_TO_WHOLE, "ROUND")]
    return _converting(form, type, type, _flushing(form, partial(floats.whole, rounding=rounding)))


TABLE: Table = {
    "FADD": _arithmetic("f4", floats.add, 2),
    "FMUL": _arithmetic("f4", floats.multiply, 2),
    "FFMA": _arithmetic("f4", floats.fma, 3),
    "DADD": _arithmetic("f8", floats.add, 2),
    "DMUL": _arithmetic("f8", floats.multiply, 2),
    "DFMA": _arithmetic("f8", floats.fma, 3),
    "HADD2": _pair_arithmetic(floats.add, 2),
    "HMUL2": _pair_arithmetic(floats.multiply, 2),
    "HFMA2": _pair_arithmetic(floats.fma, 3),
    "FMNMX": lambda form: form.means("f4 = f4 f4 p", _extreme(form)),
    "FMNMX3": lambda form: form.means("f4 = f4 f4 f4 p", _extreme(form)),
    "HMNMX2": _pair_extreme,
    "VHMNMX": _pair_extreme,
    "FSEL": lambda form: form.means("f4 = f4 f4 p", _flushing(form, lambda a, b, p: np.where(p, a, b))),
    "FSETP": lambda form: setting_predicates(form, "f4 f4", _test(form), form.operands),
    "DSETP": _compare_doubles,
    "HSETP2": _compare_pair,
    "FSET": _set,
    "HSET2": _set_pair,
    "FCHK": lambda form: form.means("p = f4 f4", _needs_slow_division),
    "MUFU": _special_function,
    "F2I": _to_integer,
    "I2F": _from_integer,
    "I2FP": _from_integer,
    "F2F": _to_float,
    "F2IP": _to_bytes,
    "F2FP": _pack,
    "FRND": _round,
}
