"""Reads the syntax of IGA, Intel's assembler, down to every stride, type and immediate.

The dialects tell only which bytes an instruction touches, which is too little to execute it.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from isatool.emulation.threads import Array, NotEmulated

TYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(code)
    for name, code in {
        "ub": "u1",
        "b": "i1",
        "uw": "u2",
        "w": "i2",
        "ud": "u4",
        "d": "i4",
        "uq": "u8",
        "q": "i8",
        "hf": "f2",
        "bf": "u2",
        "f": "f4",
        "df": "f8",
    }.items()
}
"""How each type is stored. numpy has no bfloat16, so that is kept as its bits."""

_LABEL = re.compile(r"([A-Za-z_$.][\w$.]*):")
_INSTRUCTION = re.compile(
    r"(?:\((?P<no_mask>W)?&?(?:(?P<inverted>~)?(?P<flag>f\d\.\d)(?:\.(?P<control>\w+))?)?\) *)?"
    r"(?P<mnemonic>\w+)(?:\.(?P<suffix>\S+?))?"
    r"(?: *\((?P<width>\d+)(?:\|M(?P<offset>\d+))?\)|(?= |$))"
    r"(?: *\((?P<condition>\w\w?)\)(?P<sets>f\d\.\d))?"
    r"(?P<operands>[^{]*)(?:\{(?P<options>[^}]*)\})?"
)
_REGISTER = re.compile(
    r"(?P<negated>[-~])?(?P<absolute>\(abs\))?"
    r"(?:(?P<file>[a-z]+)(?P<number>\d*)(?:\.(?P<sub>\d+))?(?:\.(?:mme\d|nomme))?"
    r"|r\[a0(?:\.(?P<address>\d+))?(?:,(?P<displacement>-?\w+))?\])"
    r"(?:<(?:(?P<vertical>\d+);)?(?:(?P<row>\d+),)?(?P<horizontal>\d+)>)?(?::(?P<type>\w+))?"
)
_IMMEDIATE = re.compile(r"(-?(?:\d[\w.+-]*|inf|[qs]?nan(?:\(\w+\))?)):(\w+)")


class Code(NamedTuple):
    instructions: Sequence[str]
    """A line for each instruction of the program, with its comment."""
    labels: Mapping[str, int]


class Predicate(NamedTuple):
    flag: int
    """The first bit, counted through all flag registers."""
    inverted: bool
    control: str
    """How the bits of several channels are combined, such as `any16h`."""


class Decoded(NamedTuple):
    mnemonic: str
    suffix: str
    """All that follows the first dot: `inv` of `math.inv`, `ugm.d32.a64` of `load.ugm.d32.a64`."""
    width: int
    offset: int
    """The first channel."""
    no_mask: bool
    predicate: Predicate | None
    condition: str
    condition_flag: int
    saturates: bool
    operands: tuple[str, ...]
    options: frozenset[str]
    comment: str


class Register(NamedTuple):
    file: str
    """`r`, `acc`, `f`, `null` and so on."""
    number: int
    sub: int
    """In elements of the type."""
    type: str
    vertical: int | None
    row: int | None
    horizontal: int | None
    """The region is `<vertical;row,horizontal>`, and None stands for a part that is left out."""
    negated: bool = False
    absolute: bool = False
    address: int | None = None
    """For indirect addressing, the word of a0 that has the byte offset, to which `displacement` is added."""
    displacement: int = 0


class Immediate(NamedTuple):
    value: Array
    """It has one row, with one element or those of a packed vector."""
    type: str


def read_code(text: str) -> Code:
    instructions: list[str] = []
    labels = {}
    for line in map(str.strip, text.splitlines()):
        if label := _LABEL.match(line):
            labels[label[1]] = len(instructions)
        elif line and not line.startswith("//"):
            instructions.append(line)
    return Code(instructions, labels)


@lru_cache(maxsize=1 << 14)
def decode(line: str) -> Decoded:
    text, _, comment = line.partition("//")
    if not (parts := _INSTRUCTION.fullmatch(text.strip())):
        raise NotEmulated("The instruction cannot be read.")
    operands, flag = parts["operands"].replace(", ", ","), parts["flag"]
    return Decoded(
        mnemonic=parts["mnemonic"],
        suffix=parts["suffix"] or "",
        width=int(parts["width"] or 1),
        offset=int(parts["offset"] or 0),
        no_mask=bool(parts["no_mask"]),
        predicate=(flag and Predicate(_flag_bit(flag), bool(parts["inverted"]), parts["control"] or ""))
        or None,
        condition=parts["condition"] or "",
        condition_flag=_flag_bit(parts["sets"] or "f0.0"),
        saturates="(sat)" in operands,
        operands=tuple(operands.replace("(sat)", "").split()),
        options=frozenset((parts["options"] or "").replace(",", " ").split()),
        comment=comment.strip(),
    )


@lru_cache(maxsize=1 << 14)
def read_operand(text: str) -> Register | Immediate:
    if immediate := _IMMEDIATE.fullmatch(text):
        return _read_immediate(*immediate.groups())
    parts = _REGISTER.fullmatch(text)
    if not parts or (parts["type"] or "ud") not in TYPES:
        raise NotEmulated(f"The operand {text} is not known.")
    vertical, row, horizontal = (
        None if part is None else int(part) for part in parts.group("vertical", "row", "horizontal")
    )
    return Register(
        file=parts["file"] or "r",
        number=int(parts["number"] or 0),
        sub=int(parts["sub"] or 0),
        type=parts["type"] or "ud",
        vertical=vertical,
        row=row,
        horizontal=horizontal,
        negated=bool(parts["negated"]),
        absolute=bool(parts["absolute"]),
        address=None if parts["file"] else int(parts["address"] or 0),
        displacement=int(parts["displacement"] or "0", 0),
    )


def _flag_bit(name: str) -> int:
    return 32 * int(name[1]) + 16 * int(name[3])


def _read_immediate(text: str, type_name: str) -> Immediate:
    if type_name in ("v", "uv"):
        nibbles = int(text, 0) >> np.arange(0, 32, 4)[None] & 15
        if type_name == "v":
            return Immediate(((nibbles ^ 8) - 8).astype(np.int16), "w")
        return Immediate(nibbles.astype(np.uint16), "uw")
    if type_name == "vf":
        # Each byte has a sign, 3 bits of exponent and 4 of fraction.
        packed = int(text, 0) >> np.arange(0, 32, 8)[None] & 255
        bits = packed >> 7 << 31 | np.where(packed & 127, ((packed & 127) << 19) + (124 << 23), 0)
        return Immediate(bits.astype(np.uint32).view(np.float32), "f")
    if type_name not in TYPES:
        raise NotEmulated(f"The type {type_name} is not known.")
    dtype = TYPES[type_name]
    if "0x" in text.partition("(")[0] or (dtype.kind != "f" and type_name != "bf"):
        word = int(text, 0) % 256**dtype.itemsize
        return Immediate(np.array([[word]], f"u{dtype.itemsize}").view(dtype), type_name)
    if "nan" in text:
        return Immediate(_nan(text, dtype), type_name)
    if type_name == "bf":
        return Immediate(np.array([[float(text)]], np.float32), "f")
    return Immediate(np.array([[float(text)]], dtype), type_name)


def _nan(text: str, dtype: np.dtype[Any]) -> Array:
    """Integers are moved as floats too, so the payload of `-qnan(0x3FFFFF)` matters."""
    infinity = np.array([[-np.inf if text[0] == "-" else np.inf]], dtype)
    payload = int(text.partition("(")[2].rstrip(")") or "0", 0)
    quiet = 0 if "snan" in text else 1 << np.finfo(dtype).nmant - 1
    bits: Array = infinity.view(f"u{dtype.itemsize}") | quiet | payload
    return bits.view(dtype)
