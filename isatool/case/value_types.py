"""The names that a case file and a loaded case both use for element types and sampler modes."""

from typing import Literal

ElementType = Literal[
    "float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"
]
Filter = Literal["nearest", "linear"]
Address = Literal["edge", "border", "repeat", "mirror"]


def bits_of(element: str) -> int:
    return int(element.lstrip("floatuin"))
