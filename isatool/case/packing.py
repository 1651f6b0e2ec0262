"""Numbers as the bytes that a kernel takes by value."""

import struct

from isatool.base.errors import InputError
from isatool.case.interface import SPEC_FORMATS, Member, Parameter
from isatool.case.model import Number, Scalar


def pack(scalar: Scalar, into: Parameter | Member) -> bytes:
    element = into.dtype or scalar.type
    if element is None:
        raise InputError(
            f'The type of {into.name} cannot be reflected. Write it as {{ type = "int32", value = ... }}.'
        )
    parts = [_pack_one(value, element, into.name) for value in scalar.values]
    if into.dtype is None:
        return b"".join(parts)
    if len(parts) != numbers_in(into):
        raise InputError(f"{into.name} takes {numbers_in(into)} number(s), but is given {len(parts)}.")
    # OpenCL gives a vector of three the size of one of four.
    padded = isinstance(into, Parameter) and into.index is not None and into.lanes == 3
    stride = 4 * len(parts[0]) if padded else _layout(into)[1]
    packed = [b"".join(parts[start : start + into.lanes]) for start in range(0, len(parts), into.lanes)]
    return b"".join(vector.ljust(stride, b"\0") for vector in packed)[: into.size]


def numbers_in(value: Parameter | Member) -> int:
    return _layout(value)[0] * value.lanes


def _layout(value: Parameter | Member) -> tuple[int, int]:
    """How many vectors an array or a matrix has, and the bytes from one to the next."""
    member = value if isinstance(value, Member) else next(iter(value.members), None)
    return (member.count or 1, member.stride or 0) if member else (1, 0)


def _pack_one(value: Number, element: str, name: str) -> bytes:
    whole = not element.startswith("float") and isinstance(value, float) and value.is_integer()
    try:
        return struct.pack(SPEC_FORMATS[element], int(value) if whole else value)
    except (struct.error, OverflowError):
        raise InputError(f"{name} is {element}, which cannot hold {value}.") from None
