"""Probes through XRT. A card runs only what its bitstream holds, so there are no kernels."""

import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial

from isatool.base.errors import Unsupported
from isatool.measure.plan import Reading, Sampler
from isatool.probes.backends.protocol import (
    Allocation,
    Bytes,
    CopyCommand,
    CopyPath,
    LaunchCommand,
    PathName,
    ProbeCommand,
    ProbeKernel,
)
from isatool.probes.backends.xrt.cards import usable_cards
from isatool.probes.backends.xrt.library import XrtBuffer
from isatool.results.probe_setup import MemoryKind


class XrtProber:
    def __init__(self, position: int, kernels: Mapping[ProbeKernel, object]) -> None:
        self._card = usable_cards()[position]
        self.largest_buffer = min(self._card.banks().items())[1]

    def allocate(self, kind: MemoryKind, nbytes: int) -> Allocation:
        if kind == "pinned":
            raise Unsupported(
                "XRT's pinned memory is each buffer's backing store: see the map and unmap rows."
            )
        if kind != "device":
            raise Unsupported("XRT has no such memory.")
        return Allocation(kind, nbytes, XrtBuffer(self._card, nbytes))

    def free(self, memory: Allocation) -> None:
        memory.handle.close()

    @contextmanager
    def mapped(self, memory: Allocation, nbytes: int, write: bool) -> Iterator[Bytes]:
        if not write:
            memory.handle.to_host(nbytes)
        yield memory.handle.host[:nbytes]
        if write:
            memory.handle.to_card(nbytes)

    @contextmanager
    def sampler(self, command: ProbeCommand) -> Iterator[Sampler]:
        if not isinstance(command, CopyCommand) or command.row_bytes:
            raise Unsupported("XRT has only plain copies.")

        def sample(count: int) -> Reading:
            started = time.perf_counter()
            for _ in range(count):
                self._copy(command)
            seconds = time.perf_counter() - started
            return Reading(seconds, seconds)

        yield sample

    def start_delay(self, launch: LaunchCommand) -> AbstractContextManager[Sampler]:
        raise Unsupported("XRT runs none of the probes' kernels.")

    def _copy(self, copy: CopyCommand) -> None:
        """A transfer does what xrtBOWrite or xrtBORead and a sync would do. Every call blocks."""
        part = slice(copy.host_offset, copy.host_offset + copy.nbytes)
        if copy.source.host is not None:
            with self.mapped(copy.destination, copy.nbytes, write=True) as host_buffer:
                host_buffer[:] = copy.source.host[part]
        elif copy.destination.host is not None:
            with self.mapped(copy.source, copy.nbytes, write=False) as host_buffer:
                copy.destination.host[part] = host_buffer
        else:
            copy.source.handle.copy_to(copy.destination.handle.handle, copy.nbytes)


class XrtPair:
    """Copies to a P2P buffer, and to a buffer without that flag.

    Either way, the source's DMA engine writes to whatever the destination buffer maps. With the flag, that is
    the other card. Without it, that is the backing store in host memory, and a sync brings it to the card.
    """

    in_host_memory = False

    def __init__(self, source: int, destination: int, nbytes: int, stack: ExitStack) -> None:
        self._near, self._far = usable_cards()[source], usable_cards()[destination]
        self._nbytes, self._stack = nbytes, stack
        self._source = stack.enter_context(closing(XrtBuffer(self._near, nbytes)))
        # The two buffers share one backing store, so staging needs no copy by the CPU.
        self._staged = self._destination(host_buffer=self._source.host)

    def load(self, data: Bytes) -> None:
        self._source.host[:] = data
        self._source.to_card(self._nbytes)
        self._source.host[:] = 0
        self._staged.to_card(self._nbytes)

    def path(self, name: PathName) -> CopyPath:
        if name == "to-host":
            return CopyPath(partial(self._source.to_host, self._nbytes), lambda: self._source.host)
        if name == "from-host":
            return CopyPath(partial(self._staged.to_card, self._nbytes), partial(self._read, self._staged))
        return self._direct() if name == "direct" else self._unflagged()

    def _direct(self) -> CopyPath:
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
        # Where the DMA engine refuses, XRT copies with the CPU instead, through the source's backing store.
        return CopyPath(copy, buffer.host.copy, declared=True, on_host=self._source.host)

    def _unflagged(self) -> CopyPath:
        buffer = self._destination()
        imported = buffer.imported_by(self._near)

        def copy() -> None:
            self._source.copy_to(imported, self._nbytes)
            buffer.to_card(self._nbytes)

        return CopyPath(copy, partial(self._read, buffer), declared=False, on_host=buffer.host)

    def _destination(self, p2p: bool = False, host_buffer: "Bytes | None" = None) -> XrtBuffer:
        buffer = XrtBuffer(self._far, self._nbytes, p2p, host_buffer)
        self._stack.callback(buffer.close)
        buffer.host[:] = 0
        buffer.to_card(self._nbytes)
        return buffer

    def _read(self, buffer: XrtBuffer) -> Bytes:
        buffer.host[:] = 0
        buffer.to_host(self._nbytes)
        return buffer.host


open_prober = XrtProber
open_pair = XrtPair
