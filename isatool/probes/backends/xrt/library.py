"""XRT's C interface, and a buffer in a card's memory."""

import ctypes
import os
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isatool.apis.host_memory import bytes_at
from isatool.base.errors import EnvironmentFailure
from isatool.probes.backends.xrt.cards import Card

XRT_BO_FLAGS_NONE = 0
XRT_BO_FLAGS_P2P = 1 << 30
XCL_BO_SYNC_BO_TO_DEVICE = 0
XCL_BO_SYNC_BO_FROM_DEVICE = 1

SIGNATURES: dict[str, tuple[Any, tuple[Any, ...]]] = {
    "xrtDeviceOpenByBDF": (c_void_p, (c_char_p,)),
    "xrtBOAlloc": (c_void_p, (c_void_p, c_size_t, c_uint64, c_uint32)),
    "xrtBOAllocUserPtr": (c_void_p, (c_void_p, c_void_p, c_size_t, c_uint64, c_uint32)),
    "xrtBOFree": (c_int, (c_void_p,)),
    "xrtBOMap": (c_void_p, (c_void_p,)),
    "xrtBOSync": (c_int, (c_void_p, c_int, c_size_t, c_size_t)),
    "xrtBOCopy": (c_int, (c_void_p, c_void_p, c_size_t, c_size_t, c_size_t)),
    "xrtBOExport": (c_int, (c_void_p,)),
    "xrtBOImport": (c_void_p, (c_void_p, c_int)),
}
_RETURN_A_STATUS = ("xrtBOFree", "xrtBOSync", "xrtBOCopy")

# The library for PCIe cards, which links the one with the interface. Asked for alone, that one would look
# for this under $XILINX_XRT/lib, where distributions do not put it.
_SONAME = "libxrt_core.so.2"


def call(name: str, *arguments: object) -> int:
    """XRT's own logging overwrites errno, so the cause of a failure cannot be reported."""
    result: int | None = _function(name)(*arguments)
    if result is None or result < 0 or (result and name in _RETURN_A_STATUS):
        raise EnvironmentFailure(f"{name} failed. The kernel's log (dmesg) may say why.")
    return result


@cache
def _function(name: str) -> Callable[..., Any]:
    function = load_library()[name]
    function.restype, function.argtypes = SIGNATURES[name]
    return function


@cache
def load_library() -> ctypes.CDLL:
    vendor_library = Path(os.environ.get("XILINX_XRT") or "/opt/xilinx/xrt", "lib", _SONAME)
    try:
        if vendor_library.exists():
            # Without its setup.sh, the folder is not on the search path.
            ctypes.CDLL(str(vendor_library.with_name("libxrt_coreutil.so.2")))
        return ctypes.CDLL(str(vendor_library) if vendor_library.exists() else _SONAME)
    except OSError as error:
        raise EnvironmentFailure(
            f"there is a card, but XRT cannot be loaded ({error}). Install it, or source its setup.sh."
        ) from None


class XrtBuffer:
    def __init__(
        self, card: Card, nbytes: int, p2p: bool = False, host_buffer: NDArray[np.uint8] | None = None
    ) -> None:
        flags = XRT_BO_FLAGS_P2P if p2p else XRT_BO_FLAGS_NONE
        bank = min(card.banks())
        if host_buffer is None:
            self.handle = call("xrtBOAlloc", _opened(card), nbytes, flags, bank)
        else:
            self.handle = call(
                "xrtBOAllocUserPtr", _opened(card), host_buffer.ctypes.data, nbytes, flags, bank
            )
        self.host = bytes_at(call("xrtBOMap", self.handle), nbytes)
        """The buffer's backing store in host memory. For a P2P buffer, it maps the card's memory itself."""
        self._imports: dict[Card, int] = {}

    def to_card(self, nbytes: int) -> None:
        call("xrtBOSync", self.handle, XCL_BO_SYNC_BO_TO_DEVICE, nbytes, 0)

    def to_host(self, nbytes: int) -> None:
        call("xrtBOSync", self.handle, XCL_BO_SYNC_BO_FROM_DEVICE, nbytes, 0)

    def imported_by(self, other: Card) -> int:
        """Returns a handle with which another card's DMA engine writes to what `host` maps."""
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
