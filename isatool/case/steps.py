"""What a device is asked to do, in the same words for every API."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from isatool.case.interface import Parameter
from isatool.case.model import LocalMemory, Sampler

Size = tuple[int, ...]


def in_3d(size: Size) -> tuple[int, int, int]:
    x, y, z = (*size, 1, 1)[:3]
    return x, y, z


class Memory(Struct, frozen=True):
    """A buffer or image, by name."""

    name: str
    sampler: Sampler | None = None
    """Only a combined image has one."""


Single = Memory | LocalMemory | Sampler | bytes
Value = Single | tuple[Single, ...]
"""A tuple has one for each descriptor of an array."""


def elements_of(value: Value) -> tuple[Single, ...]:
    return value if isinstance(value, tuple) else (value,)


def bound_memories(
    parameters: Sequence[Parameter], values: Sequence[Value]
) -> Iterator[tuple[Parameter, str]]:
    """Yields the name of each buffer and image of a dispatch, with the parameter that takes it."""
    for parameter, value in zip(parameters, values, strict=True):
        yield from ((parameter, each.name) for each in elements_of(value) if isinstance(each, Memory))


class Dispatch(Struct, kw_only=True, frozen=True):
    kernel: int
    """The kernel's index, in the order of building."""
    items: Size
    """The global size, which is a multiple of `group_size`."""
    group_size: Size | None
    """None leaves it to OpenCL's driver."""
    values: tuple[Value, ...]
    """It has one value per parameter of the kernel's interface."""


class Copy(Struct, frozen=True):
    """Copies one buffer or image to another of the same shape. It is never timed."""

    source: str
    destination: str


Step = Dispatch | Copy
