"""What the probes need of an API. Implementations run in a worker.

Whatever a device or API cannot do raises `Unsupported`, whose message becomes the test's reason.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, runtime_checkable

from isatool.base.errors import InputError, Unsupported
from isatool.measure.plan import Sampler
from isatool.results.probe_setup import MemoryKind

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Bytes: TypeAlias = "NDArray[np.uint8]"

GROUP_SIZE = 256
"""The workgroup size of every probe kernel."""
MAX_GROUPS = 61440
"""It stays below the 65,535 workgroups that every Vulkan device can launch."""
IMAGE_ROW_BYTES = 16384
"""An image is 2D, with rows of 4,096 texels of four bytes."""


@dataclass(eq=False)
class Allocation:
    kind: MemoryKind
    nbytes: int
    handle: Any = None
    """The API's handle. It is None for pageable memory, which the probes allocate themselves."""
    host: "Bytes | None" = None
    """A view of pageable, pinned or USM memory, which the CPU may use between commands."""


class ProbeKernel(NamedTuple):
    """A bundled probe kernel. Its entry point has its name, and takes buffers and then 32-bit integers."""

    name: str
    defines: tuple[tuple[str, int], ...] = ()


class CopyCommand(NamedTuple):
    destination: Allocation
    source: Allocation
    nbytes: int
    """The size of the payload. An image is always copied whole."""
    host_offset: int = 0
    """The offset into whichever allocation is in host memory."""
    row_bytes: int | None = None
    """If set, the copy is a rectangle with rows of this width, and with no gaps between them."""
    blocking: bool = False
    """Each copy returns only when it has finished."""


class FillCommand(NamedTuple):
    destination: Allocation
    nbytes: int
    word: int
    """The 32-bit pattern."""


class LaunchCommand(NamedTuple):
    kernel: ProbeKernel
    groups: int
    buffers: tuple[Allocation, ...]
    scalars: tuple[int, ...]


ProbeCommand = CopyCommand | FillCommand | LaunchCommand


class Prober(Protocol):
    """One device of one API. A backend's `open_prober(position, kernels)` creates it.

    `kernels` maps each kernel to its code. It grows as tests arrive, so kernels are built at first launch.
    """

    largest_buffer: int
    """The most bytes that one buffer may have, and that one kernel argument may span."""

    def allocate(self, kind: MemoryKind, nbytes: int) -> Allocation:
        """`kind` is never `pageable` or `local`."""

    def free(self, memory: Allocation) -> None: ...

    def mapped(self, memory: Allocation, nbytes: int, write: bool) -> AbstractContextManager[Bytes]:
        """Maps the first `nbytes` for the CPU to read or to overwrite. Entering and leaving both block."""

    def sampler(self, command: ProbeCommand) -> AbstractContextManager[Sampler]:
        """The sampler runs the command that many times, one after another, and waits.

        Its reading always has the host's time. Where the API has no timestamps, that is the device's too.
        """

    def start_delay(self, launch: LaunchCommand) -> AbstractContextManager[Sampler]:
        """Like `sampler` for one launch, but the device's time runs from submission to the kernel's start."""


@runtime_checkable
class HasTransferQueue(Protocol):
    """A prober whose API leaves the choice of a copy's engine to the program."""

    def transfer_queue(self) -> AbstractContextManager[Prober]:
        """Opens a prober that only copies, and shares no memory with this one. Leaving frees its memory."""


PathName = Literal["to-host", "from-host", "direct", "unflagged"]
"""The two hops of staging; the API's own copy; and that copy to a buffer not flagged for peers."""


class CopyPath(NamedTuple):
    copy: Callable[[], object]
    """Returns when the data is there."""
    received: Callable[[], Bytes]
    """Returns the destination's contents."""
    declared: bool | None = None
    on_host: "Bytes | None" = None
    """Host memory that holds the data afterwards if the API staged it, and only then."""
    before: Callable[[], object] = lambda: None
    """It is called before each copy, and is not timed."""


class PeerPair(Protocol):
    """Two devices with a buffer on each, from a backend's `open_pair(source, destination, nbytes, stack)`."""

    in_host_memory: bool
    """True if one of the devices has no memory of its own."""

    def load(self, data: Bytes) -> None:
        """Afterwards the source holds the data, and the destination and the host's buffers hold zeros."""

    def path(self, name: PathName) -> CopyPath:
        """Raises Unsupported if the devices have no such path."""


@contextmanager
def reporting_unsupported() -> Iterator[None]:
    """Turns a probe kernel's `#error Unsupported: ...` from a failed build into `Unsupported`."""
    try:
        yield
    except InputError as error:
        if refusal := re.search(r"Unsupported ?: (.*?) ?\.", str(error)):
            raise Unsupported(f"{refusal[1]}.") from None
        raise
