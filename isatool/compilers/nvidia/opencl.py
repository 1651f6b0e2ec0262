"""SASS from the cache of the driver's PTX compiler, since an OpenCL program's binary is only PTX.

The format is not documented, and is known from driver 580: a file holds a key, which has the PTX in it,
and then the cubin. The driver's built-in kernels are in other files.
"""

import re
from pathlib import Path

from isatool.apis import binary
from isatool.apis.binary import UnreadableDump
from isatool.compilers.compiler import Dump
from isatool.compilers.nvidia.header import with_header
from isatool.compilers.nvidia.nvdisasm import disassemble
from isatool.compilers.targets import Target
from isatool.toolchain.environment import Environment
from isatool.worker.process import Worker

VARIABLE_PREFIXES: tuple[str, ...] = ()

_WORKER_FOLDER = "cuda-cache"
_ELF = b"\x7fELF"
_SECTION_START = re.compile(r"^//-{5,} (\S+).*\n", re.MULTILINE)
_ARCHITECTURE = re.compile(r"(?:\.target\s+sm_|EF_CUDA_SM)(\d+[af]?)")
_FIGURE = re.compile(r"Used \d+ registers|\d+ bytes (?:stack frame|spill stores|spill loads|smem)")


def hooks() -> Environment:
    return binary.saving("binary").with_variables(
        CUDA_CACHE_PATH=_WORKER_FOLDER, CUDA_CACHE_DISABLE=None, CUDA_CACHE_MAXSIZE=None
    )


def read_dump(worker: Worker, entry: str, target: Target | None) -> Dump | None:
    built = binary.take(worker.folder)
    return dump_of(built, entry, worker.folder / _WORKER_FOLDER, worker.deadline) if built else None


def dump_of(built: binary.Binary, entry: str, cache: Path, deadline: float) -> Dump:
    ptx = built.data.rstrip(b"\0")
    head, *rest = _SECTION_START.split(disassemble(_cubin_of(ptx, cache), None, deadline))
    code = dict(zip(rest[::2], rest[1::2], strict=True)).get(f".text.{entry}")
    architecture = _ARCHITECTURE.search(head)
    if code is None or architecture is None:
        raise UnreadableDump(f"the driver's cubin has no code for {entry}")
    text = with_header(code, entry, f"sm_{architecture[1]}", _figures(built.log, entry))
    return Dump(entry, text, simd_width=32, intermediates={"kernel.ptx": ptx.decode(errors="replace")})


def _cubin_of(ptx: bytes, cache: Path) -> bytes:
    for file in filter(Path.is_file, cache.rglob("*")):
        after_ptx = file.read_bytes().partition(ptx)[2] if ptx else b""
        if _ELF in after_ptx:
            return after_ptx[after_ptx.index(_ELF) :]
    raise UnreadableDump("the format of this driver's compute cache is not recognised")


def _figures(log: str, entry: str) -> list[str]:
    """The log has a paragraph for each kernel and for each function that one calls."""
    paragraphs = log.split("Function properties for ")[1:]
    return next((_FIGURE.findall(each) for each in paragraphs if each.split()[:1] == [entry]), [])
