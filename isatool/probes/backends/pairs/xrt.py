"""XRT's P2P buffers, and the same copy to a buffer without that flag.

Either way the source's DMA engine writes to whatever the destination's buffer maps. With the flag that is the
other card. Without it, that is the buffer's twin in host memory, and the card has nothing until a sync.
"""

from contextlib import ExitStack, closing
from functools import partial

from isatool.probes.backends.pairs.protocol import Way, WayName
from isatool.probes.backends.protocol import Bytes, Unsupported
from isatool.probes.bindings.xrt.buffer import Buffer
from isatool.probes.bindings.xrt.cards import cards


class XrtPair:
    in_host_memory = False

    def __init__(self, source: int, destination: int, nbytes: int, stack: ExitStack) -> None:
        self._near, self._far = cards()[source], cards()[destination]
        self._nbytes, self._stack = nbytes, stack
        self._source = stack.enter_context(closing(Buffer(self._near, nbytes)))
        # With one twin between them, staging needs no copy by the CPU.
        self._staged = self._destination(twin=self._source.host)

    def load(self, data: Bytes) -> None:
        self._source.host[:] = data
        self._source.to_card(self._nbytes)
        self._source.host[:] = 0
        self._staged.to_card(self._nbytes)

    def way(self, name: WayName) -> Way:
        if name == "to-host":
            return Way(partial(self._source.to_host, self._nbytes), lambda: self._source.host)
        if name == "from-host":
            return Way(partial(self._staged.to_card, self._nbytes), partial(self._read, self._staged))
        return self._direct() if name == "direct" else self._unflagged()

    def _direct(self) -> Way:
        state = self._far.p2p_state()
        if state == "not supported":
            raise Unsupported(f"The platform that is loaded on {self._far.address} has no P2P.")
        if state == "reboot":
            raise Unsupported(f"P2P was asked for on {self._far.address}, and starts after a warm reboot.")
        if state == "disabled":
            raise Unsupported(
                f"P2P is not enabled on {self._far.address}. Run `xbutil configure --p2p enable -d "
                f"{self._far.address}` (xrt-smi in newer releases) as root, and reboot."
            )
        buffer = self._destination(p2p=True)
        copy = partial(self._source.copy_to, buffer.imported_by(self._near), self._nbytes)
        # Where the DMA engine refuses, XRT copies with the CPU instead, by way of the source's twin.
        return Way(copy, buffer.host.copy, declared=True, on_host=self._source.host)

    def _unflagged(self) -> Way:
        buffer = self._destination()
        imported = buffer.imported_by(self._near)

        def copy() -> None:
            self._source.copy_to(imported, self._nbytes)
            buffer.to_card(self._nbytes)

        return Way(copy, partial(self._read, buffer), declared=False, on_host=buffer.host)

    def _destination(self, p2p: bool = False, twin: "Bytes | None" = None) -> Buffer:
        buffer = Buffer(self._far, self._nbytes, p2p, twin)
        self._stack.callback(buffer.close)
        buffer.host[:] = 0
        buffer.to_card(self._nbytes)
        return buffer

    def _read(self, buffer: Buffer) -> Bytes:
        buffer.host[:] = 0
        buffer.to_host(self._nbytes)
        return buffer.host
