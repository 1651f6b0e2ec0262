"""XRT's C interface to buffers."""

import ctypes
import os
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

from isatool.base.errors import EnvironmentFailure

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
_GIVE_A_STATUS = ("xrtBOFree", "xrtBOSync", "xrtBOCopy")

# The library for PCIe cards, which links the one with the interface. Asked for alone, that one would look
# for this under $XILINX_XRT/lib, where distributions do not put it.
_SONAME = "libxrt_core.so.2"


def call(name: str, *arguments: object) -> int:
    """XRT's own logging overwrites errno, so the cause is not to be had from here."""
    result: int | None = _function(name)(*arguments)
    if result is None or result < 0 or (result and name in _GIVE_A_STATUS):
        raise EnvironmentFailure(f"{name} failed. The kernel's log (dmesg) may say why.")
    return result


@cache
def _function(name: str) -> Callable[..., Any]:
    function = library()[name]
    function.restype, function.argtypes = SIGNATURES[name]
    return function


@cache
def library() -> ctypes.CDLL:
    vendors_copy = Path(os.environ.get("XILINX_XRT") or "/opt/xilinx/xrt", "lib", _SONAME)
    try:
        if vendors_copy.exists():
            # Without its setup.sh, the folder is not on the search path.
            ctypes.CDLL(str(vendors_copy.with_name("libxrt_coreutil.so.2")))
        return ctypes.CDLL(str(vendors_copy) if vendors_copy.exists() else _SONAME)
    except OSError as error:
        raise EnvironmentFailure(
            f"there is a card, but XRT cannot be loaded ({error}). Install it, or source its setup.sh."
        ) from None
