"""Probes through OpenCL."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl

from isatool.apis.host_memory import bytes_at
from isatool.apis.opencl.device import opencl_devices
from isatool.apis.opencl.intel_memory import BUFFER_PROPERTIES, USM, IntelMemory
from isatool.apis.opencl.queue import Enqueue, OpenClQueue, event_spans
from isatool.base.errors import Unsupported
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.measure.plan import Reading, Sampler
from isatool.probes.backends.protocol import (
    GROUP_SIZE,
    IMAGE_ROW_BYTES,
    Allocation,
    Bytes,
    CopyCommand,
    CopyPath,
    FillCommand,
    LaunchCommand,
    PathName,
    ProbeCommand,
    ProbeKernel,
    reporting_unsupported,
)
from isatool.results.probe_setup import MemoryKind

_READ_WRITE = cl.mem_flags.READ_WRITE
_TEXEL = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)


class OpenClProber:
    """The handle of a USM allocation is its address."""

    def __init__(self, position: int, kernels: Mapping[ProbeKernel, OpenClProgram]) -> None:
        self._queue = OpenClQueue(position)
        self._device, self._context = self._queue.device, self._queue.context
        self._intel = IntelMemory(self._context)
        self._code = kernels
        self.largest_buffer = self._device.max_mem_alloc_size

    def allocate(self, kind: MemoryKind, nbytes: int) -> Allocation:
        match kind:
            case "device":
                return Allocation(kind, nbytes, cl.Buffer(self._context, _READ_WRITE, nbytes))
            case "pinned":
                # Vendors recommend a host buffer that stays mapped as the way to get pinned memory.
                buffer = cl.Buffer(self._context, _READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, nbytes)
                return Allocation(
                    kind, nbytes, buffer, self._map(buffer, nbytes, cl.map_flags.READ | cl.map_flags.WRITE)
                )
            case "usm":
                self._require(USM)
                address = self._intel.host_pointer(nbytes)
                return Allocation(kind, nbytes, address, bytes_at(address, nbytes))
            case "shared":
                return Allocation(kind, nbytes, self._shared(nbytes))
            case "uncached":
                self._require(BUFFER_PROPERTIES)
                return Allocation(kind, nbytes, self._intel.uncached_buffer(nbytes))
            case "image":
                return Allocation(kind, nbytes, self._image(nbytes))
        raise Unsupported("OpenCL has no choice of memory types.")

    def free(self, memory: Allocation) -> None:
        if isinstance(memory.handle, int):
            self._intel.free(memory.handle)
            return
        if memory.host is not None:
            self._unmap(memory.host)
        # An SVM allocation is freed with its array.
        if not isinstance(memory.handle, cl.SVM):
            memory.handle.release()

    @contextmanager
    def mapped(self, memory: Allocation, nbytes: int, write: bool) -> Iterator[Bytes]:
        flags = cl.map_flags.WRITE_INVALIDATE_REGION if write else cl.map_flags.READ
        if memory.host is not None:
            yield memory.host[:nbytes]
        elif isinstance(memory.handle, int):
            yield bytes_at(memory.handle, nbytes)
        elif isinstance(memory.handle, cl.SVM):
            part: Any = cl.SVM(memory.handle.mem[:nbytes])
            with part.map(self._queue.handle, flags=flags) as view:
                yield view
            self._queue.handle.finish()
        else:
            view = self._map(memory.handle, nbytes, flags)
            try:
                yield view
            finally:
                self._unmap(view)

    @contextmanager
    def sampler(self, command: ProbeCommand) -> Iterator[Sampler]:
        enqueue = self._enqueuer(command)

        def run(times: int) -> Reading:
            events, host_seconds = self._queue.submit([enqueue] * times)
            return Reading(event_spans([events[0], events[-1]], host_seconds).first_to_last, host_seconds)

        yield run

    @contextmanager
    def start_delay(self, launch: LaunchCommand) -> Iterator[Sampler]:
        enqueue = self._enqueuer(launch)

        def run(_times: int) -> Reading:
            (event,), host_seconds = self._queue.submit([enqueue])
            return Reading((event.profile.start - event.profile.queued) * 1e-9, host_seconds)

        yield run

    def _enqueuer(self, command: ProbeCommand) -> Enqueue:
        match command:
            case LaunchCommand():
                return self._queue.launcher(
                    self._kernel(command), (command.groups * GROUP_SIZE,), (GROUP_SIZE,)
                )
            case FillCommand(memory, nbytes, word):
                pattern = np.array([word], np.uint32)
                return partial(cl.enqueue_fill_buffer, self._queue.handle, memory.handle, pattern, 0, nbytes)
        destination, source = (
            end.handle if end.host is None else end.host[command.host_offset :][: command.nbytes]
            for end in (command.destination, command.source)
        )
        return partial(cl.enqueue_copy, self._queue.handle, destination, source, **_copy_options(command))

    def _kernel(self, launch: LaunchCommand) -> cl.Kernel:
        with reporting_unsupported():
            kernel = cl.Kernel(self._queue.program(self._code[launch.kernel]), launch.kernel.name)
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
        return cl.enqueue_map_buffer(self._queue.handle, buffer, flags, 0, (nbytes,), np.dtype(np.uint8))[0]

    def _unmap(self, view: Any) -> None:
        view.base.release(self._queue.handle).wait()

    def _require(self, extension: str) -> None:
        if extension not in self._device.extensions:
            raise Unsupported(f"The device lacks {extension}.")


def _extent(nbytes: int) -> tuple[int, int]:
    return IMAGE_ROW_BYTES // 4, nbytes // IMAGE_ROW_BYTES


def _copy_options(copy: CopyCommand) -> dict[str, Any]:
    """pyopencl names the same things differently for each kind of source and destination."""
    ends, origin = (copy.destination, copy.source), (0, 0)
    is_transfer = any(end.host is not None for end in ends)
    options: dict[str, Any] = {"is_blocking": copy.blocking} if is_transfer else {}
    if any(end.kind == "image" for end in ends):
        origins = ("origin",) if is_transfer else ("src_origin", "dest_origin")
        return options | dict.fromkeys(origins, origin) | {"region": _extent(copy.nbytes)}
    if copy.row_bytes:
        for end in ("buffer", "host") if is_transfer else ("src", "dst"):
            options |= {f"{end}_origin": origin, f"{end}_pitches": (copy.row_bytes,)}
        return options | {"region": (copy.row_bytes, copy.nbytes // copy.row_bytes)}
    return options or {"byte_count": copy.nbytes}


class OpenClPair:
    """Copies between two devices of one context. OpenCL declares nothing about the route."""

    def __init__(self, source: int, destination: int, nbytes: int, stack: ExitStack) -> None:
        near, far = opencl_devices()[source], opencl_devices()[destination]
        self.in_host_memory = bool(near.host_unified_memory or far.host_unified_memory)
        context = cl.Context([near, far])
        self._near, self._far = cl.CommandQueue(context, near), cl.CommandQueue(context, far)
        plain, pinned = cl.mem_flags.READ_WRITE, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
        buffers = [cl.Buffer(context, flags, nbytes) for flags in (plain, plain, plain, pinned)]
        for buffer in buffers:
            stack.callback(buffer.release)
        self._source, self._migrating, self._destination, relay = buffers
        # pyopencl's annotations of this call are wrong.
        map_buffer: Any = cl.enqueue_map_buffer
        host, _ = map_buffer(self._near, relay, cl.map_flags.READ | cl.map_flags.WRITE, 0, nbytes, np.uint8)
        stack.callback(lambda: host.base.release(self._near).wait())
        self._host: Bytes = host

    def load(self, data: Bytes) -> None:
        cl.enqueue_copy(self._near, self._source, data)
        self._host[:] = 0
        cl.enqueue_copy(self._far, self._destination, self._host)

    def path(self, name: PathName) -> CopyPath:
        if name == "to-host":
            return CopyPath(lambda: cl.enqueue_copy(self._near, self._host, self._source), lambda: self._host)
        if name == "from-host":
            return CopyPath(
                lambda: cl.enqueue_copy(self._far, self._destination, self._host), self._read_destination
            )
        # A buffer stays on the device that last needed it, so the source writes it anew before each copy.
        return CopyPath(
            lambda: cl.enqueue_copy(self._far, self._destination, self._migrating).wait(),
            self._read_destination,
            before=lambda: cl.enqueue_copy(self._near, self._migrating, self._source).wait(),
        )

    def _read_destination(self) -> Bytes:
        self._host[:] = 0
        cl.enqueue_copy(self._far, self._host, self._destination)
        return self._host


open_prober = OpenClProber
open_pair = OpenClPair
