"""Intel's offline OpenCL compiler, called in process."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_uint32, c_uint64, c_void_p
from functools import cache

INVALID_DEVICE = -33
COMPILATION_CRASH = -5152
SOURCE_NAME = "kernel.cl"


def invoke_ocloc(library: str, arguments: list[str], source: str) -> tuple[int, dict[str, bytes]]:
    """Returns the status, and the files that the command would write. Its messages are in `stdout.log`."""
    ocloc = _load(library)
    argv = [argument.encode(errors="surrogateescape") for argument in ("ocloc", *arguments)]
    text = source.encode() + b"\0"
    sources = 1, (c_char_p * 1)(text), (c_uint64 * 1)(len(text)), (c_char_p * 1)(SOURCE_NAME.encode())
    headers = 0, None, None, None
    count, lengths = c_uint32(), POINTER(c_uint64)()
    contents, names = POINTER(c_void_p)(), POINTER(c_char_p)()
    outputs = byref(count), byref(contents), byref(lengths), byref(names)
    status = ocloc.oclocInvoke(len(argv), (c_char_p * len(argv))(*argv), *sources, *headers, *outputs)
    files = {names[i].decode(): ctypes.string_at(contents[i], lengths[i]) for i in range(count.value)}
    ocloc.oclocFreeOutput(*outputs)
    return status, files


@cache
def _load(library: str) -> ctypes.CDLL:
    return ctypes.CDLL(library)
