"""A buffer in a card's memory."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from isatool.apis.host_memory import bytes_at
from isatool.probes.bindings.xrt import library
from isatool.probes.bindings.xrt.cards import Card
from isatool.probes.bindings.xrt.library import call


class Buffer:
    def __init__(
        self, card: Card, nbytes: int, p2p: bool = False, twin: NDArray[np.uint8] | None = None
    ) -> None:
        flags = library.XRT_BO_FLAGS_P2P if p2p else library.XRT_BO_FLAGS_NONE
        bank = min(card.banks())
        if twin is None:
            self.handle = call("xrtBOAlloc", _opened(card), nbytes, flags, bank)
        else:
            self.handle = call("xrtBOAllocUserPtr", _opened(card), twin.ctypes.data, nbytes, flags, bank)
        self.host = bytes_at(call("xrtBOMap", self.handle), nbytes)
        """An ordinary buffer's twin in the host's memory. Of a P2P buffer, the card's memory itself."""
        self._imports: dict[Card, int] = {}

    def to_card(self, nbytes: int) -> None:
        call("xrtBOSync", self.handle, library.XCL_BO_SYNC_BO_TO_DEVICE, nbytes, 0)

    def to_host(self, nbytes: int) -> None:
        call("xrtBOSync", self.handle, library.XCL_BO_SYNC_BO_FROM_DEVICE, nbytes, 0)

    def imported_by(self, other: Card) -> int:
        """A handle with which another card's DMA engine writes to what `host` maps."""
        if other not in self._imports:
            self._imports[other] = call("xrtBOImport", _opened(other), call("xrtBOExport", self.handle))
        return self._imports[other]

    def copy_to(self, handle: int, nbytes: int) -> None:
        call("xrtBOCopy", handle, self.handle, nbytes, 0, 0)

    def close(self) -> None:
        for handle in (*self._imports.values(), self.handle):
            call("xrtBOFree", handle)


@cache
def _opened(card: Card) -> int:
    return call("xrtDeviceOpenByBDF", card.address.encode())
