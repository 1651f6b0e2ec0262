"""Probes through XRT. A card runs only what its bitstream holds, so there are no kernels."""

import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from isatool.base.errors import EnvironmentFailure
from isatool.measure.plan import Reading, Sampler
from isatool.probes.backends.pairs.xrt import XrtPair
from isatool.probes.backends.protocol import Bytes, Command, Copy, Kernel, Launch, Memory, Prober, Unsupported
from isatool.probes.bindings.xrt.buffer import Buffer
from isatool.probes.bindings.xrt.cards import Card, cards
from isatool.probes.bindings.xrt.library import library
from isatool.results.device import Device
from isatool.results.probe_setup import MemoryKind


def devices() -> list[Device]:
    if not (found := cards()):
        raise EnvironmentFailure(
            "no card is ready and has memory in use. Load an xclbin that has some, with `xbutil program`."
        )
    library()
    return [card.describe() for card in found]


def open_prober(position: int, kernels: Mapping[Kernel, object]) -> Prober:
    return _XrtProber(cards()[position])


class _XrtProber:
    def __init__(self, card: Card) -> None:
        self._card = card
        self.largest_buffer = min(card.banks().items())[1]

    def allocate(self, kind: MemoryKind, nbytes: int) -> Memory:
        if kind == "pinned":
            raise Unsupported("XRT's pinned memory is each buffer's own twin: see the map and unmap rows.")
        if kind != "device":
            raise Unsupported("XRT has no such memory.")
        return Memory(kind, nbytes, Buffer(self._card, nbytes))

    def free(self, memory: Memory) -> None:
        memory.handle.close()

    @contextmanager
    def mapped(self, memory: Memory, nbytes: int, write: bool) -> Iterator[Bytes]:
        if not write:
            memory.handle.to_host(nbytes)
        yield memory.handle.host[:nbytes]
        if write:
            memory.handle.to_card(nbytes)

    @contextmanager
    def sampler(self, command: Command) -> Iterator[Sampler]:
        if not isinstance(command, Copy) or command.rows:
            raise Unsupported("XRT has only plain copies.")

        def sample(count: int) -> Reading:
            started = time.perf_counter()
            for _ in range(count):
                self._copy(command)
            seconds = time.perf_counter() - started
            return Reading(seconds, seconds)

        yield sample

    def start_delay(self, launch: Launch) -> AbstractContextManager[Sampler]:
        raise Unsupported("XRT runs none of the probes' kernels.")

    def _copy(self, copy: Copy) -> None:
        """To or from the host, it is what xrtBOWrite or xrtBORead and a sync do. Every call blocks."""
        part = slice(copy.host_offset, copy.host_offset + copy.nbytes)
        if copy.source.host is not None:
            with self.mapped(copy.destination, copy.nbytes, write=True) as twin:
                twin[:] = copy.source.host[part]
        elif copy.destination.host is not None:
            with self.mapped(copy.source, copy.nbytes, write=False) as twin:
                copy.destination.host[part] = twin
        else:
            copy.source.handle.copy_to(copy.destination.handle.handle, copy.nbytes)


open_pair = XrtPair
