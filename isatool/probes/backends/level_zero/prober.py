"""Probes through Level Zero."""

import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from isatool.apis.host_memory import bytes_at
from isatool.apis.timestamps import spans_of
from isatool.base.errors import Unsupported
from isatool.measure.plan import Reading, Sampler
from isatool.probes.backends.level_zero import resources, types
from isatool.probes.backends.level_zero.commands import Append, CommandList
from isatool.probes.backends.level_zero.device import ze_devices
from isatool.probes.backends.level_zero.loader import Handle, LevelZeroError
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
)
from isatool.results.probe_setup import MemoryKind

_ON_HOST = ("pinned", "write-combined")
_UNSUPPORTED_KINDS: dict[MemoryKind, str] = {
    "usm": "Level Zero's pinned memory is its USM host memory, so the pinned rows cover this.",
    "mappable": "Level Zero cannot map the device's memory.",
}


class LevelZeroProber:
    def __init__(self, position: int, kernels: Mapping[ProbeKernel, bytes]) -> None:
        self._device, self._spirv = ze_devices()[position], kernels
        self._built: dict[ProbeKernel, Handle] = {}
        self.largest_buffer: int = self._device.properties.maxMemAllocSize

    def allocate(self, kind: MemoryKind, nbytes: int) -> Allocation:
        if kind in _UNSUPPORTED_KINDS:
            raise Unsupported(_UNSUPPORTED_KINDS[kind])
        with _translating_unsupported():
            if kind in _ON_HOST:
                address = resources.allocate_on_host(self._device, nbytes, kind == "write-combined")
                return Allocation(kind, nbytes, address, bytes_at(address, nbytes))
            if kind == "image":
                return Allocation(kind, nbytes, self._image(nbytes))
            if kind != "shared":
                return Allocation(
                    kind, nbytes, resources.allocate_on_device(self._device, nbytes, kind == "device")
                )
            if not self._device.has_shared_memory:
                raise Unsupported("The device has no shared allocations.")
            return Allocation(kind, nbytes, resources.allocate_shared(self._device, nbytes))

    def free(self, memory: Allocation) -> None:
        if memory.kind == "image":
            resources.destroy_image(memory.handle)
        else:
            resources.free(self._device, memory.handle)

    @contextmanager
    def mapped(self, memory: Allocation, nbytes: int, write: bool) -> Iterator[Bytes]:
        if memory.kind not in (*_ON_HOST, "shared"):
            raise Unsupported(_UNSUPPORTED_KINDS["mappable"])
        # Shared memory needs no call: touching it brings it to the host.
        yield bytes_at(memory.handle, nbytes)

    @contextmanager
    def sampler(self, command: ProbeCommand) -> Iterator[Sampler]:
        blocking = isinstance(command, CopyCommand) and command.blocking

        def sample(count: int) -> Reading:
            # The arguments are set each time, because other samplers share the kernel object.
            start, end, host_seconds = commands.run(self._append(command), count, blocking)
            seconds = self._seconds(start, end, self._device.properties.kernelTimestampValidBits)
            return Reading(host_seconds if seconds is None else seconds, host_seconds)

        with _translating_unsupported(), CommandList(self._device, _is_transfer(command)) as commands:
            yield sample

    @contextmanager
    def start_delay(self, launch: LaunchCommand) -> Iterator[Sampler]:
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

        with _translating_unsupported(), CommandList(self._device, for_transfers=False) as commands:
            yield sample

    def _seconds(self, start: int, end: int, bits: int) -> float | None:
        period = self._device.nanoseconds_per_tick
        return spans_of((start, end), 0.0, period, bits).dispatches[0] if period and bits else None

    def _image(self, nbytes: int) -> Handle:
        width, height = IMAGE_ROW_BYTES // resources.TEXEL_BYTES, nbytes // IMAGE_ROW_BYTES
        if max(width, height) > self._device.largest_image_side:
            raise Unsupported(f"The device has no images of {width:,} by {height:,} texels.")
        return resources.create_image(self._device, width, height)

    def _append(self, command: ProbeCommand) -> Append:
        if isinstance(command, CopyCommand):
            return _copy(command)
        if isinstance(command, FillCommand):
            word = struct.pack("I", command.word)
            return Append("MemoryFill", (_address(command.destination), word, len(word), command.nbytes))
        kernel = self._kernel(command.kernel)
        resources.set_arguments(kernel, [_address(buffer) for buffer in command.buffers], command.scalars)
        return Append("LaunchKernel", (kernel, types.GroupCount(command.groups, 1, 1)))

    def _kernel(self, kernel: ProbeKernel) -> Handle:
        if kernel not in self._built:
            spirv = self._spirv[kernel]
            if lacking := resources.unsupported_type(self._device, spirv):
                raise Unsupported(f"The device has no {lacking}.")
            self._built[kernel] = resources.build_kernel(self._device, spirv, kernel.name, GROUP_SIZE)
        return self._built[kernel]


def _copy(copy: CopyCommand) -> Append:
    destination, source = (_address(end, copy.host_offset) for end in (copy.destination, copy.source))
    match copy.destination.kind == "image", copy.source.kind == "image":
        case True, True:
            return Append("ImageCopy", (destination, source))
        case True, False:
            return Append("ImageCopyFromMemory", (destination, source, None))
        case False, True:
            return Append("ImageCopyToMemory", (destination, source, None))
    if copy.row_bytes is None:
        return Append("MemoryCopy", (destination, source, copy.nbytes))
    # A depth of 0 makes the copy 2D, and the slice pitch is then ignored.
    region = types.CopyRegion(width=copy.row_bytes, height=copy.nbytes // copy.row_bytes)
    layout = region, copy.row_bytes, 0
    return Append("MemoryCopyRegion", (destination, *layout, source, *layout))


def _address(memory: Allocation, host_offset: int = 0) -> int:
    """Returns the address, or the handle of an image."""
    return int(memory.handle if memory.host is None else memory.host.ctypes.data + host_offset)


def _is_transfer(command: ProbeCommand) -> bool:
    ends = (command.destination, command.source) if isinstance(command, CopyCommand) else ()
    return any(end.host is not None for end in ends) and all(end.kind != "image" for end in ends)


@contextmanager
def _translating_unsupported() -> Iterator[None]:
    try:
        yield
    except LevelZeroError as error:
        if error.is_unsupported:
            raise Unsupported(str(error)) from None
        raise


class LevelZeroPair:
    def __init__(self, source: int, destination: int, nbytes: int, stack: ExitStack) -> None:
        self._devices = near, far = ze_devices()[source], ze_devices()[destination]
        flags = near.properties.flags | far.properties.flags
        self.in_host_memory = bool(flags & types.ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)
        self._source = resources.allocate_on_device(near, nbytes, cached=True)
        stack.callback(resources.free, near, self._source)
        self._destination = resources.allocate_on_device(far, nbytes, cached=True)
        stack.callback(resources.free, far, self._destination)
        self._relay = resources.allocate_on_host(near, nbytes, write_combined=False)
        stack.callback(resources.free, near, self._relay)
        self._host = bytes_at(self._relay, nbytes)
        self._near, self._far = (
            stack.enter_context(CommandList(each, for_transfers=True)) for each in (near, far)
        )

    def load(self, data: Bytes) -> None:
        self._host[:] = data
        self._copy(self._near, self._source, self._relay)()
        self._host[:] = 0
        self._copy(self._far, self._destination, self._relay)()

    def path(self, name: PathName) -> CopyPath:
        if name == "to-host":
            return CopyPath(self._copy(self._near, self._relay, self._source), lambda: self._host)
        if name == "from-host":
            return CopyPath(self._copy(self._far, self._destination, self._relay), self._read_destination)
        near, far = self._devices
        # The copy is not tried: the specification forbids it, and it can take the device down.
        if not near.can_reach(far):
            raise Unsupported(
                "The driver declares no peer access between these two, so copies must be staged."
            )
        return CopyPath(
            self._copy(self._near, self._destination, self._source), self._read_destination, declared=True
        )

    def _read_destination(self) -> Bytes:
        self._host[:] = 0
        self._copy(self._far, self._relay, self._destination)()
        return self._host

    def _copy(self, commands: CommandList, destination: int, source: int) -> Callable[[], object]:
        return partial(commands.run, Append("MemoryCopy", (destination, source, self._host.nbytes)), 1)


open_prober = LevelZeroProber
open_pair = LevelZeroPair
