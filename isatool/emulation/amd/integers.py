"""The meaning of the integer instructions of GCN and RDNA, from AMD's instruction set manuals.

A signature has a type for each operand: numpy's code, `m` for a mask with a bit for each lane, or `c` for
the scalar condition, which no operand names.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from isatool.emulation.threads import Array

Compute = Callable[..., Any]


class Meaning(NamedTuple):
    """`compute` gives a tuple if there are several results."""

    compute: Compute
    results: list[str]
    sources: list[str]


COMPARISONS: dict[str, Compute] = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "lg": np.not_equal,
}
_LOGIC: dict[str, Compute] = {
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "andn2": lambda a, b: a & ~b,
    "andn1": lambda a, b: ~a & b,
    "orn2": lambda a, b: a | ~b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
}
_RESPELLINGS = tuple(
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        ("_(?:e32|e64|sdwa)$|_nc(?=_)|(?<=^v)_dual", ""),
        ("_not1", "n2"),
        ("_not0", "n1"),
        ("(?<=_add)(?:_co_ci|c_co)", "c"),
        ("_(?:sub_co_ci|subb_co)", "_subb"),
        ("_(?:subrev_co_ci|subbrev_co)", "_subbrev"),
        ("(?<=^s_add|^s_sub|^v_mad)_co|(?<=^s_addk)_co", ""),
    )
)


def _low24(values: Array) -> Array:
    result: Array = values << 8 >> 8
    return result


def _wide(a: Array, b: Array) -> Array:
    result: Array = np.multiply(a, b, dtype=f"{a.dtype.kind}8")
    return result


def _count(values: Array, bits: int = 32) -> Array:
    result: Array = values & bits - 1
    return result


def _added(a: Array, b: Array, carry: Any = False) -> tuple[Array, Array]:
    total = a.astype(np.uint64) + b + carry
    return total, total >> 32 != 0


def _subtracted(a: Array, b: Array, borrow: Any = False) -> tuple[Array, Array]:
    total = a.astype(np.int64) - b - borrow
    return total, total < 0


def _field(values: Array, offset: Array, width: Array) -> Array:
    """The field of a signed type is extended by its own top bit."""
    offset, width = offset.astype(values.dtype), np.minimum(width, 32).astype(values.dtype)
    return np.where(width, values >> offset << 32 - width >> 32 - width, 0)


def _lanes_below(first: int) -> Compute:
    """Takes the lanes' numbers as a last source."""

    def compute(mask: Array, total: Array, lane: Array) -> Any:
        below = (np.uint64(1) << lane.astype(np.uint64)) - np.uint64(1) >> first
        return np.bitwise_count(mask & below.astype(np.uint32)) + total

    return compute


def _tested(compute: Compute) -> Compute:
    """Most scalar instructions set the condition if their result is not zero."""
    return lambda *values: (result := compute(*values), result != 0)


def _shifted_and_added(shift: int) -> Compute:
    return lambda a, b: _added(a.astype(np.uint64) << shift, b)


_VECTOR: dict[str, tuple[str, Compute]] = {
    "mov_b32": ("u4 = u4", lambda a: a),
    "mov_b64": ("u8 = u8", lambda a: a),
    "not_b32": ("u4 = u4", np.invert),
    **{f"{name}_b32": ("u4 = u4 u4", _LOGIC[name]) for name in ("and", "or", "xor", "xnor")},
    **dict.fromkeys(("add_u32", "add_i32"), ("u4 = u4 u4", np.add)),
    **dict.fromkeys(("sub_u32", "sub_i32"), ("u4 = u4 u4", np.subtract)),
    "subrev_u32": ("u4 = u4 u4", lambda a, b: b - a),
    "add_co_u32": ("u4 m = u4 u4", _added),
    "addc_u32": ("u4 m = u4 u4 m", _added),
    "sub_co_u32": ("u4 m = u4 u4", _subtracted),
    "subb_u32": ("u4 m = u4 u4 m", _subtracted),
    "subrev_co_u32": ("u4 m = u4 u4", lambda a, b: _subtracted(b, a)),
    "subbrev_u32": ("u4 m = u4 u4 m", lambda a, b, borrow: _subtracted(b, a, borrow)),
    "add3_u32": ("u4 = u4 u4 u4", lambda a, b, c: a + b + c),
    "add_lshl_u32": ("u4 = u4 u4 u4", lambda a, b, count: a + b << _count(count)),
    "lshl_add_u32": ("u4 = u4 u4 u4", lambda a, count, b: (a << _count(count)) + b),
    "lshl_add_u64": ("u8 = u8 u4 u8", lambda a, count, b: (a << _count(count, 8)) + b),
    "lshl_or_b32": ("u4 = u4 u4 u4", lambda a, count, b: a << _count(count) | b),
    "and_or_b32": ("u4 = u4 u4 u4", lambda a, b, c: a & b | c),
    "or3_b32": ("u4 = u4 u4 u4", lambda a, b, c: a | b | c),
    "xor3_b32": ("u4 = u4 u4 u4", lambda a, b, c: a ^ b ^ c),
    "xad_u32": ("u4 = u4 u4 u4", lambda a, b, c: (a ^ b) + c),
    "lshlrev_b32": ("u4 = u4 u4", lambda count, a: a << _count(count)),
    "lshrrev_b32": ("u4 = u4 u4", lambda count, a: a >> _count(count)),
    "ashrrev_i32": ("i4 = i4 i4", lambda count, a: a >> _count(count)),
    "lshlrev_b64": ("u8 = u4 u8", lambda count, a: a << _count(count, 64)),
    "lshrrev_b64": ("u8 = u4 u8", lambda count, a: a >> _count(count, 64)),
    "ashrrev_i64": ("i8 = i4 i8", lambda count, a: a >> _count(count, 64)),
    "alignbit_b32": ("u4 = u4 u4 u4", lambda a, b, count: (a.astype(np.uint64) << 32 | b) >> _count(count)),
    "bfe_u32": ("u4 = u4 u4 u4", lambda a, offset, width: _field(a, _count(offset), _count(width))),
    "bfe_i32": ("i4 = i4 u4 u4", lambda a, offset, width: _field(a, _count(offset), _count(width))),
    "bfi_b32": ("u4 = u4 u4 u4", lambda mask, a, b: a & mask | b & ~mask),
    "mul_lo_u32": ("u4 = u4 u4", np.multiply),
    "mul_hi_u32": ("u4 = u4 u4", lambda a, b: _wide(a, b) >> 32),
    "mul_hi_i32": ("i4 = i4 i4", lambda a, b: _wide(a, b) >> 32),
    "mul_u32_u24": ("u4 = u4 u4", lambda a, b: _low24(a) * _low24(b)),
    "mul_i32_i24": ("i4 = i4 i4", lambda a, b: _low24(a) * _low24(b)),
    "mul_hi_u32_u24": ("u4 = u4 u4", lambda a, b: _wide(_low24(a), _low24(b)) >> 32),
    "mad_u32_u24": ("u4 = u4 u4 u4", lambda a, b, c: _low24(a) * _low24(b) + c),
    "mad_i32_i24": ("i4 = i4 i4 i4", lambda a, b, c: _low24(a) * _low24(b) + c),
    "mad_u32_u16": ("u4 = u4 u4 u4", lambda a, b, c: (a & 0xFFFF) * (b & 0xFFFF) + c),
    "mad_u64_u32": ("u8 m = u4 u4 u8", lambda a, b, c: (total := _wide(a, b) + c, total < c)),
    "mad_i64_i32": ("i8 m = i4 i4 i8", lambda a, b, c: (total := _wide(a, b) + c, total < c)),
    "min_u32": ("u4 = u4 u4", np.minimum),
    "max_u32": ("u4 = u4 u4", np.maximum),
    "min_i32": ("i4 = i4 i4", np.minimum),
    "max_i32": ("i4 = i4 i4", np.maximum),
    "cndmask_b32": ("u4 = u4 u4 m", lambda a, b, mask: np.where(mask, b, a)),
    "mbcnt_lo_u32_b32": ("u4 = u4 u4 lane", _lanes_below(0)),
    "mbcnt_hi_u32_b32": ("u4 = u4 u4 lane", _lanes_below(32)),
}
_SCALAR: dict[str, tuple[str, Compute]] = {
    "mov_b32": _VECTOR["mov_b32"],
    "mov_b64": _VECTOR["mov_b64"],
    "movk_i32": ("i4 = i2", lambda a: a),
    "addk_i32": ("i4 = i4 i2", np.add),
    "mulk_i32": ("i4 = i4 i2", np.multiply),
    "add_i32": ("i4 = i4 i4", np.add),
    "sub_i32": ("i4 = i4 i4", np.subtract),
    "add_u32": ("u4 c = u4 u4", _added),
    "addc_u32": ("u4 c = u4 u4 c", _added),
    "sub_u32": ("u4 c = u4 u4", _subtracted),
    "subb_u32": ("u4 c = u4 u4 c", _subtracted),
    "add_u64": ("u8 = u8 u8", np.add),
    "sub_u64": ("u8 = u8 u8", np.subtract),
    "mul_u64": ("u8 = u8 u8", np.multiply),
    "mul_i32": _VECTOR["mul_lo_u32"],
    **{
        name: _VECTOR[name]
        for name in ("mul_hi_u32", "mul_hi_i32", "min_u32", "max_u32", "min_i32", "max_i32")
    },
    **{f"lshl{shift}_add_u32": ("u4 c = u4 u4", _shifted_and_added(shift)) for shift in range(1, 5)},
    "ashr_i32": ("i4 c = i4 i4", _tested(lambda a, count: a >> _count(count))),
    "ashr_i64": ("i8 c = i8 i4", _tested(lambda a, count: a >> _count(count, 64))),
    "bfe_u32": ("u4 c = u4 u4", _tested(lambda a, b: _field(a, _count(b), _count(b >> 16, 128)))),
    "bfe_i32": ("i4 c = i4 u4", _tested(lambda a, b: _field(a, _count(b), _count(b >> 16, 128)))),
    "bfm_b32": ("u4 = u4 u4", lambda width, at: (1 << _count(width)) - 1 << _count(at)),
    "bfm_b64": ("u8 = u4 u4", lambda width, at: (np.uint64(1) << _count(width, 64)) - 1 << _count(at, 64)),
    "sext_i32_i16": ("i4 = i4", lambda a: a << 16 >> 16),
}
for _bits, _type in ((32, "u4"), (64, "u8")):
    _SCALAR |= {
        f"not_b{_bits}": (f"{_type} c = {_type}", _tested(np.invert)),
        f"lshl_b{_bits}": (f"{_type} c = {_type} u4", _tested(lambda a, n: a << _count(n, 8 * a.itemsize))),
        f"lshr_b{_bits}": (f"{_type} c = {_type} u4", _tested(lambda a, n: a >> _count(n, 8 * a.itemsize))),
        f"cselect_b{_bits}": (f"{_type} = {_type} {_type} c", lambda a, b, holds: np.where(holds, a, b)),
        **{
            f"{name}_b{_bits}": (f"{_type} c = {_type} {_type}", _tested(each))
            for name, each in _LOGIC.items()
        },
    }

_COMPARISON = re.compile(r"([sv])_cmp([kx]?)_([a-z]+)_([iu])(32|64)")
_SAVES_EXEC = re.compile(r"s_(\w+)_saveexec_b(32|64)")


@lru_cache(maxsize=1 << 10)
def meaning_of(mnemonic: str) -> Meaning | None:
    """A result that is left out of a signature, such as a signed overflow, is not computed.

    The operands are those that are written, and then `exec` for a `saveexec`. `addk` and `mulk` also read
    their result.
    """
    for pattern, spelling in _RESPELLINGS:
        mnemonic = pattern.sub(spelling, mnemonic)
    found = {"s": _SCALAR, "v": _VECTOR}.get(mnemonic[0], {}).get(mnemonic[2:])
    if (parts := _COMPARISON.fullmatch(mnemonic)) and parts[3] in COMPARISONS:
        type = f"{parts[4]}{int(parts[5]) // 8}"
        second = f"{parts[4]}2" if parts[2] == "k" else type
        found = f"{'c' if parts[1] == 's' else 'm'} = {type} {second}", COMPARISONS[parts[3]]
    elif (parts := _SAVES_EXEC.fullmatch(mnemonic)) and parts[1] in _LOGIC:
        type, logic = f"u{int(parts[2]) // 8}", _tested(_LOGIC[parts[1]])
        found = f"{type} {type} c = {type} {type}", lambda a, live: (live, *logic(a, live))
    return Meaning(found[1], *(each.split() for each in found[0].split("="))) if found else None
