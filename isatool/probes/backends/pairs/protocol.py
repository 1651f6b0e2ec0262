"""All that the peer probe needs of an API."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from isatool.probes.backends.protocol import Bytes

WayName = Literal["to-host", "from-host", "direct", "unflagged"]
"""The two hops of staging; the API's own copy; and that copy to a buffer not flagged for peers."""


class Way(NamedTuple):
    copy: Callable[[], object]
    """Returns when the data is there."""
    arrived: Callable[[], Bytes]
    """What the far end holds."""
    declared: bool | None = None
    on_host: "Bytes | None" = None
    """Host memory that holds the data afterwards if the API staged it, and only then."""
    before: Callable[[], object] = lambda: None
    """Needed before each copy, off the clock."""


class Pair(Protocol):
    """A module's `open_pair(source, destination, nbytes, stack)` makes one, and the ExitStack frees it."""

    in_host_memory: bool
    """One of the devices has no memory of its own."""

    def load(self, data: Bytes) -> None:
        """Afterwards the source holds the data, and the destination and the host's buffers hold zeros."""

    def way(self, name: WayName) -> Way:
        """Raises Unsupported."""
