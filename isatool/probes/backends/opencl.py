"""The probes' protocol on OpenCL."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl._cl import _Program

from isatool.apis.host_memory import bytes_at
from isatool.apis.opencl.devices import opencl_devices
from isatool.apis.opencl.intel_memory import BUFFER_PROPERTIES, USM, IntelMemory
from isatool.apis.opencl.program import build_program
from isatool.base.errors import InputError
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.measure.plan import Reading, Sampler
from isatool.probes.backends.pairs.opencl import OpenClPair
from isatool.probes.backends.protocol import (
    GROUP_SIZE,
    IMAGE_ROW_BYTES,
    Bytes,
    Command,
    Copy,
    Fill,
    Kernel,
    Launch,
    Memory,
    Unsupported,
    raise_if_unsupported,
)
from isatool.results.probe_setup import MemoryKind

_READ_WRITE = cl.mem_flags.READ_WRITE
_TEXEL = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)


class OpenClProber:
    """An in-order queue with profiling. A USM allocation's handle is its address."""

    def __init__(self, position: int, kernels: Mapping[Kernel, OpenClProgram]) -> None:
        self._device = opencl_devices()[position]
        self._context = cl.Context([self._device])
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(self._context, self._device, profiling)
        self._intel = IntelMemory(self._context)
        self._code = kernels
        self._programs: dict[Kernel, _Program] = {}
        self.largest_buffer = self._device.max_mem_alloc_size

    def allocate(self, kind: MemoryKind, nbytes: int) -> Memory:
        match kind:
            case "device":
                return Memory(kind, nbytes, cl.Buffer(self._context, _READ_WRITE, nbytes))
            case "pinned":
                # The vendors' recipe: the pointer of a host buffer that stays mapped.
                buffer = cl.Buffer(self._context, _READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, nbytes)
                return Memory(
                    kind, nbytes, buffer, self._map(buffer, nbytes, cl.map_flags.READ | cl.map_flags.WRITE)
                )
            case "usm":
                self._require(USM)
                address = self._intel.host_pointer(nbytes)
                return Memory(kind, nbytes, address, bytes_at(address, nbytes))
            case "shared":
                return Memory(kind, nbytes, self._shared(nbytes))
            case "uncached":
                self._require(BUFFER_PROPERTIES)
                return Memory(kind, nbytes, self._intel.uncached_buffer(nbytes))
            case "image":
                return Memory(kind, nbytes, self._image(nbytes))
        raise Unsupported("OpenCL has no choice of memory types.")

    def free(self, memory: Memory) -> None:
        if isinstance(memory.handle, int):
            self._intel.free(memory.handle)
            return
        if memory.host is not None:
            self._unmap(memory.host)
        # An SVM allocation goes with its array.
        if not isinstance(memory.handle, cl.SVM):
            memory.handle.release()

    @contextmanager
    def mapped(self, memory: Memory, nbytes: int, write: bool) -> Iterator[Bytes]:
        flags = cl.map_flags.WRITE_INVALIDATE_REGION if write else cl.map_flags.READ
        if memory.host is not None:
            yield memory.host[:nbytes]
        elif isinstance(memory.handle, int):
            yield bytes_at(memory.handle, nbytes)
        elif isinstance(memory.handle, cl.SVM):
            part: Any = cl.SVM(memory.handle.mem[:nbytes])
            with part.map(self._queue, flags=flags) as view:
                yield view
            self._queue.finish()
        else:
            view = self._map(memory.handle, nbytes, flags)
            try:
                yield view
            finally:
                self._unmap(view)

    @contextmanager
    def sampler(self, command: Command) -> Iterator[Sampler]:
        enqueue = self._enqueuer(command)

        def run(times: int) -> Reading:
            started = perf_counter()
            events = [enqueue() for _ in range(times)]
            self._queue.finish()
            host = perf_counter() - started
            return Reading((events[-1].profile.end - events[0].profile.start) * 1e-9, host)

        yield run

    @contextmanager
    def start_delay(self, launch: Launch) -> Iterator[Sampler]:
        enqueue = self._enqueuer(launch)

        def run(_times: int) -> Reading:
            started = perf_counter()
            event = enqueue()
            self._queue.finish()
            host = perf_counter() - started
            return Reading((event.profile.start - event.profile.queued) * 1e-9, host)

        yield run

    def _enqueuer(self, command: Command) -> Callable[[], cl.Event]:
        match command:
            case Launch():
                items = (command.groups * GROUP_SIZE,)
                return partial(
                    cl.enqueue_nd_range_kernel, self._queue, self._kernel(command), items, (GROUP_SIZE,)
                )
            case Fill(memory, nbytes, word):
                pattern = np.array([word], np.uint32)
                return partial(cl.enqueue_fill_buffer, self._queue, memory.handle, pattern, 0, nbytes)
        destination, source = (
            end.handle if end.host is None else end.host[command.host_offset :][: _span(command)]
            for end in (command.destination, command.source)
        )
        return partial(cl.enqueue_copy, self._queue, destination, source, **_copy_options(command))

    def _kernel(self, launch: Launch) -> cl.Kernel:
        if launch.kernel not in self._programs:
            code = self._code[launch.kernel]
            try:
                self._programs[launch.kernel] = build_program(
                    self._context, code.name, code.text, code.options
                )
            except InputError as error:
                raise_if_unsupported(error)
                raise
        kernel = cl.Kernel(self._programs[launch.kernel], launch.kernel.name)
        for index, memory in enumerate(launch.buffers):
            if memory.kind == "pinned":
                raise Unsupported("An OpenCL driver may move a host buffer to the device for a kernel.")
            if isinstance(memory.handle, int):
                self._intel.set_argument(kernel, index, memory.handle)
            else:
                kernel.set_arg(index, memory.handle)
        for index, scalar in enumerate(launch.scalars, len(launch.buffers)):
            kernel.set_arg(index, np.uint32(scalar))
        return kernel

    def _shared(self, nbytes: int) -> "int | cl.SVM[Any]":
        if USM in self._device.extensions:
            return self._intel.shared_pointer(nbytes)
        if self._device.version.startswith("OpenCL 1.") or not self._device.svm_capabilities:
            raise Unsupported("The device has neither unified nor shared virtual memory.")
        return cl.SVM(cl.csvm_empty(self._context, nbytes, np.uint8))

    def _image(self, nbytes: int) -> cl.Image:
        device, (width, height) = self._device, _extent(nbytes)
        if not device.image_support or width > device.image2d_max_width or height > device.image2d_max_height:
            raise Unsupported(f"The device has no images of {width} by {height} texels.")
        return cl.create_image(self._context, _READ_WRITE, _TEXEL, (width, height))

    def _map(self, buffer: cl.Buffer, nbytes: int, flags: Any) -> Any:
        return cl.enqueue_map_buffer(self._queue, buffer, flags, 0, (nbytes,), np.dtype(np.uint8))[0]

    def _unmap(self, view: Any) -> None:
        view.base.release(self._queue).wait()

    def _require(self, extension: str) -> None:
        if extension not in self._device.extensions:
            raise Unsupported(f"The device lacks {extension}.")


def _span(copy: Copy) -> int:
    return copy.nbytes // copy.rows.row_bytes * copy.rows.pitch if copy.rows else copy.nbytes


def _extent(nbytes: int) -> tuple[int, int]:
    return IMAGE_ROW_BYTES // 4, nbytes // IMAGE_ROW_BYTES


def _copy_options(copy: Copy) -> dict[str, Any]:
    """pyopencl names the same things differently for each pair of ends."""
    ends, origin = (copy.destination, copy.source), (0, 0)
    is_transfer = any(end.host is not None for end in ends)
    options: dict[str, Any] = {"is_blocking": copy.blocking} if is_transfer else {}
    if any(end.kind == "image" for end in ends):
        origins = ("origin",) if is_transfer else ("src_origin", "dest_origin")
        return options | dict.fromkeys(origins, origin) | {"region": _extent(copy.nbytes)}
    if copy.rows:
        for end in ("buffer", "host") if is_transfer else ("src", "dst"):
            options |= {f"{end}_origin": origin, f"{end}_pitches": (copy.rows.pitch,)}
        return options | {"region": (copy.rows.row_bytes, copy.nbytes // copy.rows.row_bytes)}
    return options or {"byte_count": copy.nbytes}


open_prober = OpenClProber
open_pair = OpenClPair
