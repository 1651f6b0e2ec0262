"""All that a probe needs of an API. Implementations live in a worker.

Whatever a device or API cannot do raises `Unsupported`, whose message becomes the test's reason.
"""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from isatool.measure.plan import Sampler
from isatool.results.probe_setup import MemoryKind

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Bytes: TypeAlias = "NDArray[np.uint8]"

GROUP_SIZE = 256
"""Work-items in a workgroup of every probe kernel."""
MOST_GROUPS = 61440
"""Below the 65,535 that every Vulkan device can launch."""
IMAGE_ROW_BYTES = 16384
"""An image is 2D, with rows of 4,096 texels of four bytes."""


class Unsupported(Exception):
    """The message is a whole sentence."""


@dataclass(eq=False)
class Memory:
    kind: MemoryKind
    nbytes: int
    handle: Any = None
    """The API's own. None for pageable memory, which the probes allocate themselves."""
    host: "Bytes | None" = None
    """Set for pageable, pinned and usm memory: the CPU may use it between commands."""


class Kernel(NamedTuple):
    """A bundled probe kernel. Its entry point has its name, and takes buffers and then 32-bit integers."""

    name: str
    defines: tuple[tuple[str, int], ...] = ()


class Rows(NamedTuple):
    row_bytes: int
    pitch: int
    """From one row to the next, at both ends."""


class Copy(NamedTuple):
    destination: Memory
    source: Memory
    nbytes: int
    """Of payload. An image is copied whole."""
    host_offset: int = 0
    """Into the end that has `host`."""
    rows: Rows | None = None
    blocking: bool = False
    """Each copy returns only when it has finished."""


class Fill(NamedTuple):
    destination: Memory
    nbytes: int
    word: int
    """32 bits."""


class Launch(NamedTuple):
    kernel: Kernel
    groups: int
    buffers: tuple[Memory, ...]
    scalars: tuple[int, ...]


Command = Copy | Fill | Launch


class Prober(Protocol):
    """A module's `open_prober(position, kernels)` makes one.

    `kernels` maps a Kernel to its code. It fills as tests arrive, so a kernel is built at its first launch.
    """

    largest_buffer: int
    """Bytes that one buffer may have, and one kernel argument may span."""

    def allocate(self, kind: MemoryKind, nbytes: int) -> Memory:
        """Never asked for `pageable` or `local`."""

    def free(self, memory: Memory) -> None: ...

    def mapped(self, memory: Memory, nbytes: int, write: bool) -> AbstractContextManager[Bytes]:
        """The first bytes, for the CPU to read or else to overwrite. Entering and leaving both block."""

    def sampler(self, command: Command) -> AbstractContextManager[Sampler]:
        """The sampler runs the command that many times, one after another, and waits.

        Its reading always has the host's time. Where the API has no timestamps, that is the device's too.
        """

    def start_delay(self, launch: Launch) -> AbstractContextManager[Sampler]:
        """As `sampler` for one launch, but the device's time is from submitting it to its start."""


@runtime_checkable
class HasTransferQueue(Protocol):
    """A prober whose API leaves the choice of a copy's engine to the program."""

    def transfer_queue(self) -> AbstractContextManager[Prober]:
        """A prober that only copies, and shares no memory with this one. Leaving frees all that it has."""


def raise_if_unsupported(error: Exception) -> None:
    """A probe kernel says what it cannot be built for with `#error Unsupported: ...`."""
    if refusal := re.search(r"Unsupported ?: (.*?) ?\.", str(error)):
        raise Unsupported(f"{refusal[1]}.")
