"""What a device is asked to do, in the same words for both APIs."""

from msgspec import Struct

from isatool.case.model import LocalMemory, Sampler

Size = tuple[int, ...]


class Memory(Struct, frozen=True):
    """A buffer or image, by name."""

    name: str
    sampler: Sampler | None = None
    """Of a combined image."""


Value = Memory | LocalMemory | Sampler | bytes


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
