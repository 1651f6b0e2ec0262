"""SASS from the cache of the driver's PTX compiler, since an OpenCL program's binary is only PTX.

The format is not documented, and is known from driver 580: a file holds a key, which has the PTX in it,
and then the cubin. The driver's built-in kernels are in other files.
"""

from pathlib import Path

from isatool.apis import binary
from isatool.apis.binary import UnreadableDump
from isatool.compilers.compiler import Dump
from isatool.compilers.nvidia.cubin import dump_of_cubin, machine_code_in
from isatool.compilers.targets import Target
from isatool.toolchain.environment import Environment
from isatool.worker.process import Worker

VARIABLE_PREFIXES: tuple[str, ...] = ()
LINE_OPTION = "-nv-line-info"

_WORKER_FOLDER = "cuda-cache"
_ELF = b"\x7fELF"


def dump_environment() -> Environment:
    return binary.saving("binary").with_variables(
        CUDA_CACHE_PATH=_WORKER_FOLDER, CUDA_CACHE_DISABLE=None, CUDA_CACHE_MAXSIZE=None
    )


def read_dump(worker: Worker, entry: str, target: Target | None) -> Dump | None:
    built = binary.take(worker.folder)
    return dump_of(built, entry, worker.folder / _WORKER_FOLDER, worker.deadline) if built else None


def machine_code(built: binary.Binary, worker: Worker) -> object:
    """Returns what decides how the build runs, with no call of the disassembler."""
    cubin = _cubin_of(built.data.rstrip(b"\0"), worker.folder / _WORKER_FOLDER)
    return machine_code_in(cubin, built.log)


def take_cache(worker: Worker) -> dict[Path, bytes]:
    """Removes and returns the entries. Builds that differ in a register limit have one PTX."""
    entries = {}
    for file in (worker.folder / _WORKER_FOLDER).glob("*/*/*"):
        entries[file.relative_to(worker.folder)] = file.read_bytes()
        file.unlink()
    return entries


def put_cache(worker: Worker, entries: dict[Path, bytes]) -> None:
    """The driver finds an entry by its path, which is a hash of its key. The index is only for eviction."""
    for name, content in entries.items():
        (worker.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (worker.folder / name).write_bytes(content)


def dump_of(built: binary.Binary, entry: str, cache: Path, deadline: float) -> Dump:
    ptx = built.data.rstrip(b"\0")
    return dump_of_cubin(
        _cubin_of(ptx, cache), entry, entry, ptx.decode(errors="replace"), built.log, deadline
    )


def _cubin_of(ptx: bytes, cache: Path) -> bytes:
    for file in filter(Path.is_file, cache.rglob("*")):
        after_ptx = file.read_bytes().partition(ptx)[2] if ptx else b""
        if _ELF in after_ptx:
            return after_ptx[after_ptx.index(_ELF) :]
    raise UnreadableDump("the format of this driver's compute cache is not recognised")
