"""A worker's job: has the real driver submit dispatches to the stand-in, and keeps what the GPU would see."""

import ctypes
import mmap
import os
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from msgspec import Struct

from isatool.apis.protocol import PAGE_BYTES, Runtime, backend_of
from isatool.base.registry import Api
from isatool.case.interface import ParameterKind
from isatool.case.model import Array
from isatool.case.steps import Dispatch
from isatool.compilers.intel.stand_in.batches import CommandStreamer
from isatool.emulation.intel.walker import Walker
from isatool.emulation.threads import NotEmulated

_EXECBUFFER, _USERPTR = 0x69, 0x73
_BATCH_FIRST = 1 << 18
_SLOT_BYTES = 8 << 30
_ZEROS = bytes(mmap.PAGESIZE)
_EXECUTION, _OBJECT = struct.Struct("QIII20xQ"), struct.Struct("I20xQ24x")
_Observer = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_uint, ctypes.c_void_p)


class DriverBuffer(Struct):
    address: int
    nbytes: int
    pages: dict[int, bytes]
    """Those that are not all zeros, by their offsets."""
    is_touched: bool


class Submission(Struct):
    walkers: list[Walker]
    addresses: dict[str, int]
    buffers: list[DriverBuffer]
    """All that was submitted beside the allocations."""


class _SubmittingRuntime(Runtime, Protocol):
    def submit(self) -> None: ...

    def take_entries(self, kernels: Sequence[Any]) -> None:
        """Only OpenCL's implements this."""

    def close(self) -> None: ...


class _Buffer(NamedTuple):
    nbytes: int
    host_address: int | None
    """Set if it is the process's own memory."""


class Kernels(NamedTuple):
    api: Api
    codes: Sequence[Any]
    key: bytes | None
    """It is equal only for equal code, with all that it includes. OpenCL's entries may still differ."""


_built: tuple[bytes | None, _SubmittingRuntime] | None = None
"""The last runtime is kept, since a side is launched at two sizes, and a program has many kernels."""


def submit(
    generation: str,
    kernels: Kernels,
    arrays: Mapping[str, tuple[Array, frozenset[ParameterKind]]],
    dispatches: Sequence[Dispatch],
) -> Submission:
    """The arrays are allocated and never filled, since only their addresses matter."""
    device = _device(generation)
    runtime = _runtime(kernels)
    with ExitStack() as allocated:
        addresses = {}
        for name, (array, uses) in arrays.items():
            earlier = len(device.buffers)
            runtime.allocate(name, array, uses)
            allocated.callback(runtime.free, name)
            has_address = "pointer" in uses
            addresses[name] = runtime.address(name) % 2**48 if has_address else device.made(earlier, array)
        runtime.prepare(dispatches)
        device.forget_work()
        runtime.submit()
        return device.submission(addresses)


def _runtime(kernels: Kernels) -> _SubmittingRuntime:
    global _built
    if _built and kernels.key and _built[0] == kernels.key:
        if kernels.api == "opencl":
            _built[1].take_entries(kernels.codes)
        return _built[1]
    if _built:
        _built[1].close()
        _built = None
    backend = backend_of(kernels.api)
    if not backend.devices():
        raise NotEmulated("The toolchain's runtime does not know this GPU.")
    runtime = cast(_SubmittingRuntime, backend.open_runtime(0, kernels.codes))
    for index in range(len(kernels.codes)):
        runtime.build(index)
    _built = kernels.key, runtime
    return runtime


@cache
def _device(generation: str) -> "_Device":
    """A driver keeps some buffers and its hardware context for as long as the process lives."""
    return _Device(generation)


class _Device:
    def __init__(self, generation: str) -> None:
        self.buffers: dict[int, _Buffer] = {}
        self.addresses: dict[int, int] = {}
        """The keys of both are handles."""
        self._streamer, self._observer = CommandStreamer(self, generation), _Observer(self._observe)
        self._file = -1
        self._current: list[int] = []
        self._resident: set[int] = set()
        self._failure: Exception | None = None
        hook = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "isatool_observer")
        hook.value = ctypes.cast(self._observer, ctypes.c_void_p).value

    def made(self, earlier: int, array: Array) -> int:
        """OpenCL tells no address. An array is in the first new buffer of its size that was submitted."""
        for handle, buffer in list(self.buffers.items())[earlier:]:
            if buffer.nbytes >= max(array.nbytes, PAGE_BYTES) and handle in self.addresses:
                return self.addresses[handle]
        raise NotEmulated("The driver does not show where it keeps a buffer.")

    def forget_work(self) -> None:
        self._streamer.walkers, self._resident, self._failure = [], set(), None

    def submission(self, addresses: dict[str, int]) -> Submission:
        if self._failure:
            raise self._failure
        buffers = []
        for handle in sorted(self._resident):
            start, nbytes = self.addresses[handle], self.buffers[handle].nbytes
            if not any(start <= address < start + nbytes for address in addresses.values()):
                touched = {each: self._read(handle, each, mmap.PAGESIZE) for each in self._touched(handle)}
                pages = {offset: page for offset, page in touched.items() if page != _ZEROS}
                buffers.append(DriverBuffer(start, nbytes, pages, bool(touched)))
        return Submission(self._streamer.walkers, addresses, buffers)

    def read(self, address: int, nbytes: int) -> bytes:
        return self._read(*self._locate(address, nbytes), nbytes)

    def write(self, address: int, data: bytes) -> None:
        # A driver may aim a write that only a workaround needs at memory that it has not submitted.
        with suppress(NotEmulated):
            handle, offset = self._locate(address, len(data))
            if host_address := self.buffers[handle].host_address:
                ctypes.memmove(host_address + offset, data, len(data))
            else:
                os.pwrite(self._file, data, handle * _SLOT_BYTES + offset)

    def _observe(self, file: int, request: int, argument: int) -> None:
        self._file = file
        if request == _USERPTR:
            host_address, nbytes, handle = struct.unpack("QQ4xI", ctypes.string_at(argument, 24))
            self.buffers[handle] = _Buffer(nbytes, host_address)
        elif request != _EXECBUFFER:
            nbytes, handle = struct.unpack("QI", ctypes.string_at(argument, 12))
            self.buffers[handle] = _Buffer(nbytes, None)
        else:
            # No exception can pass through the driver.
            try:
                self._execute(argument)
            except NotEmulated as error:
                self._failure = error
            except LookupError:
                self._failure = NotEmulated("The driver submitted a command that cannot be read.")

    def _execute(self, argument: int) -> None:
        objects, count, start, _, flags = _EXECUTION.unpack(ctypes.string_at(argument, _EXECUTION.size))
        listed = list(_OBJECT.iter_unpack(ctypes.string_at(objects, count * _OBJECT.size)))
        self.addresses |= {handle: address % 2**48 for handle, address in listed}
        self._current = [handle for handle, _ in listed if handle in self.buffers]
        self._resident.update(self._current)
        batch, _ = listed[0 if flags & _BATCH_FIRST else -1]
        self._streamer.run(self.addresses[batch] + start)

    def _locate(self, address: int, nbytes: int) -> tuple[int, int]:
        for handle in self._current:
            if 0 <= (offset := address - self.addresses[handle]) <= self.buffers[handle].nbytes - nbytes:
                return handle, offset
        raise NotEmulated("The driver's commands refer to memory that it did not submit.")

    def _read(self, handle: int, offset: int, nbytes: int) -> bytes:
        if host_address := self.buffers[handle].host_address:
            return ctypes.string_at(host_address + offset, nbytes)
        return os.pread(self._file, nbytes, handle * _SLOT_BYTES + offset)

    def _touched(self, handle: int) -> Iterator[int]:
        """Yields the offsets of the pages that were ever used. Most of a heap or of scratch is not."""
        nbytes, host_address = self.buffers[handle]
        if host_address:
            present = np.ones(-(-nbytes // mmap.PAGESIZE), np.uint8)
            ctypes.CDLL(None).mincore(ctypes.c_void_p(host_address), ctypes.c_size_t(nbytes), present.ctypes)
            yield from (mmap.PAGESIZE * np.flatnonzero(present & 1)).tolist()
            return
        start = position = handle * _SLOT_BYTES
        # The seek fails when no data follows.
        with suppress(OSError):
            while (data := os.lseek(self._file, position, os.SEEK_DATA)) < start + nbytes:
                position = os.lseek(self._file, data, os.SEEK_HOLE)
                yield from range(data - start, min(position - start, nbytes), mmap.PAGESIZE)
