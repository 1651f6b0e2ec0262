"""Types, immediates and register regions, down to the bytes that they touch."""

import struct
from functools import cache, lru_cache
from typing import NamedTuple

from isatool.isa.dialect import Garbled
from isatool.isa.footprints import span, spread
from isatool.isa.model import Footprint, Operand, RegisterFile
from isatool.isa.patterns import pattern

TYPES = {
    "b": "s8", "ub": "u8", "w": "s16", "uw": "u16", "d": "s32", "ud": "u32", "q": "s64", "uq": "u64",
    "hf": "f16", "f": "f32", "df": "f64", "nf": "f64", "bf": "bf16", "tf32": "tf32", "bf8": "bf8",
    "hf8": "f8", "s4": "s4", "u4": "u4", "s2": "s2", "u2": "u2", "e2m1": "f4",
    "v": "s16", "uv": "u16", "vf": "f32",
}  # fmt: skip
TYPE_BITS = {name: int(name.lstrip("sufbt")) for name in TYPES.values()}
_VECTORS = ("v", "uv", "vf")
_FLOAT_FORMATS = {"f16": "<e", "f32": "<f", "f64": "<d"}

FLAG_BYTES = 4
MAX_REGISTERS = 512
_FILES = {
    "r": RegisterFile.GENERAL,
    "g": RegisterFile.GENERAL,
    "acc": RegisterFile.ACCUMULATOR,
    "f": RegisterFile.FLAG,
    "a": RegisterFile.ADDRESS,
    "s": RegisterFile.SCALAR,
}
_SPECIAL = ["sr", "cr", "ce", "n", "ip", "tdr", "tm", "dbg", "sp", "fc", "msg", "mme"]
_BASES = {name: int(base) for name, base in _FILES.items()}
_BASES |= {name: RegisterFile.SPECIAL + 16 * index for index, name in enumerate(_SPECIAL)}
_BASES["mask"] = _BASES["ce"]
STATE_REGISTER = _BASES["sr"]
REGISTER_NAME = rf"(?:(?:{'|'.join(sorted(_BASES, key=len, reverse=True))})\d{{1,3}}|ip|ce|sp|tdr)"
_NUMBERED = pattern(r"([a-z]+)(\d*)")


class Region(NamedTuple):
    """Rows of `width` elements that lie `horizontal` apart; the rows lie `vertical` apart."""

    vertical: int | None
    """None when each row has an address register of its own (VxH)."""
    width: int
    horizontal: int


PACKED = Region(1, 1, 0)


def type_named(letters: str) -> str:
    if letters not in TYPES:
        raise Garbled(letters)
    return TYPES[letters]


@cache
def type_bytes(type_name: str) -> int:
    return max(TYPE_BITS[type_name] // 8, 1)


@lru_cache(maxsize=2048)
def register_named(name: str) -> int:
    """Returns the model's number for `r12`, `acc0`, `cr0` and the like."""
    parts = _NUMBERED.fullmatch(name)
    if not parts or parts[1] not in _BASES:
        raise Garbled(name)
    number = int(parts[2] or 0)
    if number >= (MAX_REGISTERS if parts[1] in "rg" else 16):
        raise Garbled(name)
    return _BASES[parts[1]] + number


@lru_cache(maxsize=1024)
def _region_mask(region: Region, lanes: int, size: int) -> int:
    vertical, width, horizontal = region
    if vertical is None or not width:
        raise Garbled(region)
    mask = 0
    for lane in range(lanes):
        mask |= ((1 << size) - 1) << (lane // width * vertical + lane % width * horizontal) * size
    return mask


def direct(
    text: str, name: str, offset: int, region: Region, type_name: str, modifier: str, lanes: int, size: int
) -> Operand:
    """`offset` is in bytes, and `size` is that of a general register."""
    if name == "null":
        return Operand(text, (), type_name)
    register = register_named(name)
    mask = _region_mask(region, lanes, type_bytes(type_name))
    footprint = spread(register, mask << offset, FLAG_BYTES if name[0] == "f" else size)
    broadcast = region.vertical == 0 and (region.horizontal == 0 or region.width == 1)
    return Operand(text, footprint, type_name, broadcast, None, False, False, modifier)


def indirect(text: str, word: int, region: Region, type_name: str, modifier: str, lanes: int) -> Operand:
    """`word` counts the 16-bit parts of the address register."""
    if not region.width:
        raise Garbled(text)
    addresses = max(lanes // region.width, 1) if region.vertical is None else 1
    footprint = span(RegisterFile.ADDRESS.value, 2 * word, 2 * addresses, 64)
    broadcast = region.vertical == 0 and (region.horizontal == 0 or region.width == 1)
    return Operand(text, footprint, type_name, broadcast, indirect=True, modifier=modifier)


def immediate(text: str, value: str, letters: str) -> Operand:
    type_name = type_named(letters)
    try:
        # Mesa turns a float zero into a vector of zeros, so that the instruction can be compacted.
        per_lane = letters in _VECTORS and int(value, 16) != 0
        spelled = f"{int(value, 16):#010x}" if per_lane else _spell(value, type_name)
    except (ValueError, OverflowError) as error:
        raise Garbled(text) from error
    return Operand(text, (), type_name, immediate=spelled, per_lane_immediate=per_lane)


def _spell(value: str, type_name: str) -> str:
    """Spells the value in decimal. Compilers print a float either as its bits or as its value."""
    bits = TYPE_BITS[type_name]
    hexadecimal = value.lstrip("-").startswith("0x")
    if layout := _FLOAT_FORMATS.get(type_name):
        if "nan" in value:
            return "nan"
        raw = (
            int(value, 16).to_bytes(bits // 8, "little") if hexadecimal else struct.pack(layout, float(value))
        )
        return format(struct.unpack(layout, raw)[0], ".17g" if bits == 64 else ".9g")
    number = int(value, 16 if hexadecimal else 10) % (1 << bits)
    return str(number - (1 << bits) if type_name[0] == "s" and number >> (bits - 1) else number)


def flag_bits(flag: str, lane_offset: int, lanes: int, control: str = "") -> Footprint:
    """Returns the bytes of a flag such as `f0.1` that belong to an instruction's lanes.

    `any16h` and the like combine aligned groups of bits, and `anyv` the same bits of f0 and f1, as in
    `flags_read` in Mesa's back end.
    """
    name, _, half = flag.partition(".")
    group = int(control[3:-1]) if control.endswith("h") else 1
    start = (int(half or 0) * 16 | lane_offset) // group * group
    first, end = start // 8, -(-(start + max(lanes, group)) // 8)
    names = ("f0", "f1") if control.endswith("v") else (name,)
    return sum((span(register_named(each), first, end - first, FLAG_BYTES) for each in names), ())
