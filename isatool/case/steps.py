"""What a device is asked to do, in the same words for every API."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from isatool.case.interface import Parameter
from isatool.case.model import DeviceAddress, LocalMemory, Sampler, Side

Size = tuple[int, ...]

_ANY_POINTER = Parameter(name="", kind="pointer", writable=True)


def in_3d(size: Size) -> tuple[int, int, int]:
    x, y, z = (*size, 1, 1)[:3]
    return x, y, z


class Window(Struct, frozen=True):
    """The part of an allocation that a view or an address stands for."""

    allocation: str
    offset: int
    nbytes: int


class Memory(Struct, frozen=True):
    """A buffer or image, by name."""

    name: str
    sampler: Sampler | None = None
    """Only a combined image has one."""
    window: Window | None = None

    @property
    def allocation(self) -> str:
        return self.window.allocation if self.window else self.name

    @property
    def offset(self) -> int:
        return self.window.offset if self.window else 0


def memory_at(side: Side, address: DeviceAddress) -> Memory:
    array = side.arrays[address.buffer]
    if not (array.view or address.offset):
        return Memory(address.buffer)
    start, allocation = array.span.start + address.offset, side.allocation_of(address.buffer)
    return Memory(address.buffer, window=Window(allocation, start, array.nbytes - address.offset))


Single = Memory | LocalMemory | Sampler | bytes
Value = Single | tuple[Single, ...]
"""A tuple has one for each descriptor of an array. It is empty for a descriptor that is left unbound."""


def elements_of(value: Value) -> tuple[Single, ...]:
    return value if isinstance(value, tuple) else (value,)


def bound_memories(
    parameters: Sequence[Parameter], values: Sequence[Value]
) -> Iterator[tuple[Parameter, str]]:
    """Yields the name of each buffer and image of a dispatch, with the parameter that takes it."""
    for parameter, value in zip(parameters, values, strict=True):
        yield from ((parameter, each.name) for each in elements_of(value) if isinstance(each, Memory))


def accesses(
    side: Side, parameters: Sequence[Parameter], values: Sequence[Value]
) -> Iterator[tuple[Parameter, str]]:
    """Yields what `bound_memories` does, and what the addresses in those buffers lead to, as pointers.

    Nothing declares how a kernel uses memory whose address it gets as a number.
    """
    found = [
        (_ANY_POINTER if parameter.kind == "scalar" else parameter, name)
        for parameter, name in bound_memories(parameters, values)
    ]
    for parameter, name in found:
        yield parameter, name
        for _, address in side.arrays[side.allocation_of(name)].addresses:
            if (_ANY_POINTER, address.buffer) not in found:
                found.append((_ANY_POINTER, address.buffer))


class Dispatch(Struct, kw_only=True, frozen=True):
    kernel: int
    """The kernel's index, in the order of building."""
    items: Size
    """The global size, which is a multiple of `group_size`."""
    group_size: Size | None
    """None leaves it to OpenCL's driver."""
    values: tuple[Value, ...]
    """It has one value per parameter of the kernel's interface."""

    @property
    def local_memory_bytes(self) -> int:
        return sum(value.nbytes for value in self.values if isinstance(value, LocalMemory))


class Copy(Struct, frozen=True):
    """Copies one buffer or image to another of the same shape, or into a larger buffer. It is never timed."""

    source: str
    destination: str
    offset: int = 0
    """Where the bytes go in the destination."""


Step = Dispatch | Copy
