"""Intel's offline OpenCL compiler, called in process."""

import ctypes
from ctypes import POINTER, byref, c_char_p, c_uint32, c_uint64, c_void_p
from functools import cache

from isatool.drivers import ocloc_header

INVALID_DEVICE = -33
COMPILATION_CRASH = -5152
SOURCE_NAME = "kernel.cl"

Outcome = tuple[int, dict[str, bytes]]
"""The status, and the files that the command would have written. Its messages are `stdout.log`."""


def invoke_quickly(library: str, front_end: str, arguments: list[str], source: str, all_text: str) -> Outcome:
    """The outcome of `invoke_ocloc`, but sooner. `all_text` is whatever the preprocessor will see."""
    header = ocloc_header.builtin_header(front_end)
    if header and not header.is_rewritten_by(arguments[arguments.index("-options") + 1]):
        ours = list(arguments)
        ours[ours.index("-internal_options") + 1] += f" {ocloc_header.SKIP_OPENCL_C}"
        status, files = invoke_ocloc(library, ours, source, header.cut_for(all_text))
        # Errors, and notes that point into a header, come from the whole one.
        cites_header = ocloc_header.NAME.encode() in files.get("stdout.log", b"")
        if status == COMPILATION_CRASH or not (status or cites_header):
            return status, files
    return invoke_ocloc(library, arguments, source)


def invoke_ocloc(library: str, arguments: list[str], source: str, header: str | None = None) -> Outcome:
    ocloc = _load(library)
    argv = [argument.encode(errors="surrogateescape") for argument in ("ocloc", *arguments)]
    sources = _file(SOURCE_NAME, source)
    headers = (0, None, None, None) if header is None else _file(ocloc_header.NAME, header)
    count, contents, lengths, names = (
        c_uint32(),
        POINTER(c_void_p)(),
        POINTER(c_uint64)(),
        POINTER(c_char_p)(),
    )
    outputs = byref(count), byref(contents), byref(lengths), byref(names)
    status = ocloc.oclocInvoke(len(argv), (c_char_p * len(argv))(*argv), *sources, *headers, *outputs)
    files = {names[i].decode(): ctypes.string_at(contents[i], lengths[i]) for i in range(count.value)}
    ocloc.oclocFreeOutput(*outputs)
    return status, files


def _file(name: str, text: str) -> tuple[object, ...]:
    content = text.encode() + b"\0"
    return 1, (c_char_p * 1)(content), (c_uint64 * 1)(len(content)), (c_char_p * 1)(name.encode())


@cache
def _load(library: str) -> ctypes.CDLL:
    return ctypes.CDLL(library)
