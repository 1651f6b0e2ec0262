"""Probes through Level Zero."""

import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from isatool.apis.host_memory import bytes_at
from isatool.apis.timestamps import spans_of
from isatool.measure.plan import Reading, Sampler
from isatool.probes.backends.pairs.level_zero import LevelZeroPair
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
    Prober,
    Unsupported,
)
from isatool.probes.bindings.level_zero import memory as allocations
from isatool.probes.bindings.level_zero import types
from isatool.probes.bindings.level_zero.commands import Append, CommandList
from isatool.probes.bindings.level_zero.devices import ze_devices
from isatool.probes.bindings.level_zero.kernel import build_kernel, lacking_type, set_arguments
from isatool.probes.bindings.level_zero.loader import Handle, LevelZeroError
from isatool.results.device import Device
from isatool.results.probe_setup import MemoryKind

_ON_HOST = ("pinned", "write-combined")
_LACKING: dict[MemoryKind, str] = {
    "usm": "Level Zero's pinned memory is its USM host memory, so the pinned rows cover this.",
    "mappable": "Level Zero cannot map the device's memory.",
}


def devices() -> list[Device]:
    return [device.describe() for device in ze_devices()]


def open_prober(position: int, kernels: Mapping[Kernel, bytes]) -> Prober:
    return _LevelZeroProber(position, kernels)


class _LevelZeroProber:
    def __init__(self, position: int, kernels: Mapping[Kernel, bytes]) -> None:
        self._device, self._spirv = ze_devices()[position], kernels
        self._built: dict[Kernel, Handle] = {}
        self.largest_buffer: int = self._device.properties.maxMemAllocSize

    def allocate(self, kind: MemoryKind, nbytes: int) -> Memory:
        if kind in _LACKING:
            raise Unsupported(_LACKING[kind])
        with _lacks_as_unsupported():
            if kind in _ON_HOST:
                address = allocations.allocate_on_host(self._device, nbytes, kind == "write-combined")
                return Memory(kind, nbytes, address, bytes_at(address, nbytes))
            if kind == "image":
                return Memory(kind, nbytes, self._image(nbytes))
            if kind != "shared":
                return Memory(
                    kind, nbytes, allocations.allocate_on_device(self._device, nbytes, kind == "device")
                )
            if not self._device.has_shared_memory:
                raise Unsupported("The device has no shared allocations.")
            return Memory(kind, nbytes, allocations.allocate_shared(self._device, nbytes))

    def free(self, memory: Memory) -> None:
        if memory.kind == "image":
            allocations.destroy_image(memory.handle)
        else:
            allocations.free(self._device, memory.handle)

    @contextmanager
    def mapped(self, memory: Memory, nbytes: int, write: bool) -> Iterator[Bytes]:
        if memory.kind not in (*_ON_HOST, "shared"):
            raise Unsupported(_LACKING["mappable"])
        # Shared memory needs no call: touching it brings it to the host.
        yield bytes_at(memory.handle, nbytes)

    @contextmanager
    def sampler(self, command: Command) -> Iterator[Sampler]:
        blocking = isinstance(command, Copy) and command.blocking

        def sample(count: int) -> Reading:
            # Each time, because a kernel's arguments are shared with any other sampler of it.
            start, end, host_seconds = commands.run(self._append(command), count, blocking)
            seconds = self._seconds(start, end, self._device.properties.kernelTimestampValidBits)
            return Reading(host_seconds if seconds is None else seconds, host_seconds)

        with _lacks_as_unsupported(), CommandList(self._device, _is_transfer(command)) as commands:
            yield sample

    @contextmanager
    def start_delay(self, launch: Launch) -> Iterator[Sampler]:
        properties = self._device.properties
        # An event may keep fewer bits of the same counter.
        bits = min(properties.timestampValidBits, properties.kernelTimestampValidBits)

        def sample(count: int) -> Reading:
            append, delays, host_seconds = self._append(launch), 0.0, 0.0
            for _ in range(count):
                submitted = self._device.ticks_now()
                batch = commands.run(append, 1)
                delay = self._seconds(submitted, batch.start_ticks, bits)
                if delay is None:
                    raise Unsupported("The device has no timestamps.")
                delays, host_seconds = delays + delay, host_seconds + batch.host_seconds
            return Reading(delays, host_seconds)

        with _lacks_as_unsupported(), CommandList(self._device, for_transfers=False) as commands:
            yield sample

    def _seconds(self, start: int, end: int, bits: int) -> float | None:
        period = self._device.nanoseconds_per_tick
        return spans_of((start, end), 0.0, period, bits).dispatches[0] if period and bits else None

    def _image(self, nbytes: int) -> Handle:
        width, height = IMAGE_ROW_BYTES // allocations.TEXEL_BYTES, nbytes // IMAGE_ROW_BYTES
        if max(width, height) > self._device.largest_image_side:
            raise Unsupported(f"The device has no images of {width:,} by {height:,} texels.")
        return allocations.create_image(self._device, width, height)

    def _append(self, command: Command) -> Append:
        if isinstance(command, Copy):
            return _copy(command)
        if isinstance(command, Fill):
            word = struct.pack("I", command.word)
            return Append("MemoryFill", (_address(command.destination), word, len(word), command.nbytes))
        kernel = self._kernel(command.kernel)
        set_arguments(kernel, [_address(buffer) for buffer in command.buffers], command.scalars)
        return Append("LaunchKernel", (kernel, types.GroupCount(command.groups, 1, 1)))

    def _kernel(self, kernel: Kernel) -> Handle:
        if kernel not in self._built:
            spirv = self._spirv[kernel]
            if lacking := lacking_type(self._device, spirv):
                raise Unsupported(f"The device has no {lacking}.")
            self._built[kernel] = build_kernel(self._device, spirv, kernel.name, GROUP_SIZE)
        return self._built[kernel]


def _copy(copy: Copy) -> Append:
    destination, source = (_address(end, copy.host_offset) for end in (copy.destination, copy.source))
    match copy.destination.kind == "image", copy.source.kind == "image":
        case True, True:
            return Append("ImageCopy", (destination, source))
        case True, False:
            return Append("ImageCopyFromMemory", (destination, source, None))
        case False, True:
            return Append("ImageCopyToMemory", (destination, source, None))
    if copy.rows is None:
        return Append("MemoryCopy", (destination, source, copy.nbytes))
    # A depth of 0 makes the copy 2D, and the slice pitch is then ignored.
    region = types.CopyRegion(width=copy.rows.row_bytes, height=copy.nbytes // copy.rows.row_bytes)
    layout = region, copy.rows.pitch, 0
    return Append("MemoryCopyRegion", (destination, *layout, source, *layout))


def _address(memory: Memory, host_offset: int = 0) -> int:
    """Of an image, its handle."""
    return int(memory.handle if memory.host is None else memory.host.ctypes.data + host_offset)


def _is_transfer(command: Command) -> bool:
    ends = (command.destination, command.source) if isinstance(command, Copy) else ()
    return any(end.host is not None for end in ends) and all(end.kind != "image" for end in ends)


@contextmanager
def _lacks_as_unsupported() -> Iterator[None]:
    try:
        yield
    except LevelZeroError as error:
        if error.is_a_lack:
            raise Unsupported(str(error)) from None
        raise


open_pair = LevelZeroPair
