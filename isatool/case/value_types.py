"""The names that a case file and a loaded case both use, and the bytes of a number of each element type."""

import math
import struct
from typing import Literal, get_args

from isatool.case.interface import SPEC_FORMATS

ElementType = Literal[
    "bfloat16", "float16", "float32", "float64",
    "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
]  # fmt: skip
Filter = Literal["nearest", "linear"]
Address = Literal["edge", "border", "repeat", "mirror"]
Feature = Literal["full-subgroups", "varying-subgroups", "robust2"]
"""These are Vulkan's two flags for a pipeline's stage, and robustBufferAccess2."""


def bits_of(element: str) -> int:
    return 32 if element == "bool" else int(element.lstrip("bfloatuin"))


def is_float(element: str) -> bool:
    return "float" in element


def to_bytes(value: float, element: str) -> bytes:
    """Raises ValueError if the type cannot hold the value."""
    try:
        if element == "bfloat16":
            return _bfloat16_bits(value).to_bytes(2, "little")
        whole = not is_float(element) and isinstance(value, float) and value.is_integer()
        return struct.pack(SPEC_FORMATS[element], int(value) if whole else value)
    except (struct.error, OverflowError):
        raise ValueError(f"{element} cannot hold {value}.") from None


def from_bytes(data: bytes, element: str) -> int | float:
    layout, data = ("<f", b"\0\0" + data) if element == "bfloat16" else (SPEC_FORMATS[element], data)
    value: int | float = struct.unpack(layout, data)[0]
    return value


def bitcast_source(target: str, source: str | None, of_float: bool) -> str:
    """Returns the type whose bits a cast takes. An expression's values have lost their own width."""
    for element in filter(None, (target, source)):
        if element not in get_args(ElementType):
            raise ValueError(f"{element!r} is not one of the types {', '.join(get_args(ElementType))}.")
    if source is None and of_float and bits_of(target) == 8:
        raise ValueError("no float has 8 bits. Name the type to cast from, as a third argument.")
    return source or f"{'float' if of_float else 'uint'}{bits_of(target)}"


def _bfloat16_bits(value: float) -> int:
    """Rounds to the nearest, and a tie to even."""
    bits = int.from_bytes(struct.pack("<f", value), "little")
    return bits >> 16 if math.isnan(value) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
