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
    """Of a combined image."""


Single = Memory | LocalMemory | Sampler | bytes
Value = Single | tuple[Single, ...]
"""A tuple has one for each descriptor of an array."""


def elements_of(value: Value) -> tuple[Single, ...]:
    return value if isinstance(value, tuple) else (value,)


def bound_memories(
    parameters: Sequence[Parameter], values: Sequence[Value]
) -> Iterator[tuple[Parameter, str]]:
    """Each buffer and image of a dispatch, by name, with the parameter that takes it."""
    for parameter, value in zip(parameters, values, strict=True):
        yield from ((parameter, each.name) for each in elements_of(value) if isinstance(each, Memory))


class Dispatch(Struct, kw_only=True, frozen=True):
    kernel: int
    """Counts the kernels in the order in which they were built."""
    items: Size
    """A multiple of `group_size`."""
    group_size: Size | None
    """None leaves it to OpenCL's driver."""
    values: tuple[Value, ...]
    """One for each parameter of the kernel's interface."""


class Copy(Struct, frozen=True):
    """Between two buffers or images of one shape. It is never timed."""

    source: str
    destination: str


Step = Dispatch | Copy
