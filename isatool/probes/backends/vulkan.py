"""Probes through Vulkan, on a compute queue or on a transfer-only queue."""

import struct
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import vulkan as vk

from isatool.apis.vulkan import calibration, memory
from isatool.apis.vulkan.commands import Command, Queue, Recorder, Workload
from isatool.apis.vulkan.descriptors import Descriptor, binder
from isatool.apis.vulkan.device import create_device, open_device, requirements
from isatool.apis.vulkan.features import select_features
from isatool.apis.vulkan.images import Image
from isatool.apis.vulkan.physical import PhysicalDevice, physical_devices
from isatool.apis.vulkan.pipeline import Pipeline, create_pipeline
from isatool.base.errors import InputError, Unsupported
from isatool.case.model import ImageFormat
from isatool.languages.spirv.capabilities import CAPABILITIES, FeatureGroup, Need
from isatool.languages.spirv.shader import Shader
from isatool.measure.plan import Reading, Sampler
from isatool.probes.backends.protocol import (
    IMAGE_ROW_BYTES,
    Allocation,
    Bytes,
    CopyCommand,
    FillCommand,
    LaunchCommand,
    ProbeCommand,
    ProbeKernel,
    Prober,
)
from isatool.results.probe_setup import MemoryKind

# Only AMD has uncached memory types, and they may be used only with this feature.
_UNCACHED_TYPES = Need(
    FeatureGroup("CoherentMemoryFeaturesAMD", ("VK_AMD_device_coherent_memory",)),
    ("deviceCoherentMemory",),
)
_ARITHMETIC = [
    each.need for each in CAPABILITIES.values() if each.name in ("Float16", "Float64") and each.need
]
_DEVICE_UNCACHED, _QUEUE_PROTECTED = 0x80, 0x10
# For each kind, the memory property flags to look for and those to avoid.
_MEMORY_TYPES: dict[MemoryKind, tuple[tuple[int, ...], int]] = {
    "device": (memory.ON_DEVICE, 0),
    "pinned": (memory.ON_HOST, 0),
    "write-combined": ((memory.MAPPABLE,), memory.CACHED | memory.LOCAL),
    "mappable": ((memory.MAPPABLE | memory.LOCAL,), memory.CACHED),
    "uncached": ((memory.LOCAL | _DEVICE_UNCACHED,), 0),
}
_NO_POINTERS = "Vulkan works only on its own allocations."
_NO_KERNELS = "A transfer queue only copies."


class _QueueProber:
    """The memory and the repetition of commands, which are the same on both kinds of queue."""

    def __init__(self, queue: Queue) -> None:
        self._queue, self._device, self._physical = queue, queue.device, queue.device.physical
        self._allocations: list[Allocation] = []
        self.largest_buffer = int(self._physical.limits.maxStorageBufferRange)

    def allocate(self, kind: MemoryKind, nbytes: int) -> Allocation:
        handle = self._image(nbytes) if kind == "image" else self._buffer(kind, nbytes)
        allocation = Allocation(kind, nbytes, handle)
        if kind == "pinned":
            allocation.host = np.frombuffer(allocation.handle.mapped(), np.uint8)
        self._allocations.append(allocation)
        return allocation

    def free(self, allocation: Allocation) -> None:
        self._allocations.remove(allocation)
        allocation.handle.destroy()

    @contextmanager
    def mapped(self, allocation: Allocation, nbytes: int, write: bool) -> Iterator[Bytes]:
        if allocation.kind in ("device", "uncached"):
            raise Unsupported("Vulkan maps only host-visible memory, and moves no data to do so.")
        if allocation.host is not None:
            yield allocation.host[:nbytes]
            return
        try:
            yield np.frombuffer(allocation.handle.mapped(), np.uint8, nbytes)
        finally:
            allocation.handle.unmap()

    def close(self) -> None:
        for allocation in self._allocations:
            allocation.handle.destroy()
        self._queue.destroy()
        self._device.close()

    def _buffer(self, kind: MemoryKind, nbytes: int) -> memory.Buffer:
        if kind not in _MEMORY_TYPES:
            raise Unsupported(_NO_POINTERS)
        usage = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
        try:
            return memory.Buffer(self._device, nbytes, usage, *_MEMORY_TYPES[kind])
        except memory.NoSuchMemoryType:
            raise Unsupported(f"The device has no {kind} memory type.") from None

    def _image(self, nbytes: int) -> Image:
        texel, extent = ImageFormat(4, "uint8", False), (nbytes // IMAGE_ROW_BYTES, IMAGE_ROW_BYTES // 4)
        image = Image(self._device, "The image", texel, *extent, vk.VK_IMAGE_USAGE_STORAGE_BIT)
        self._queue.run_once(image.record_first_layout)
        return image

    def _repeat(self, record: Recorder, times: int, buffer: Any) -> None:
        record(buffer)
        for _ in range(times - 1):
            self._queue.barrier(buffer)
            record(buffer)


class VulkanProber(_QueueProber):
    """Uses the first compute queue. One pair of timestamps spans all the repeats of a command."""

    def __init__(self, position: int, kernels: Mapping[ProbeKernel, Shader]) -> None:
        physical = physical_devices()[position]
        selection = select_features(physical, (), optional=[*_ARITHMETIC, _UNCACHED_TYPES])
        extensions = physical.extensions & {calibration.EXTENSION}
        super().__init__(Queue(create_device(physical, selection, extensions)))
        self._shaders = kernels
        self._pipelines: dict[ProbeKernel, Pipeline] = {}

    def transfer_queue(self) -> AbstractContextManager[Prober]:
        return closing(TransferProber(self._physical))

    @contextmanager
    def sampler(self, command: ProbeCommand) -> Iterator[Sampler]:
        with closing(self._workload(command)) as workload:

            def run(times: int) -> Reading:
                batches = [workload.run(count) for count in _submissions(command, times)]
                return Reading(
                    sum(each.first_to_last for each in batches), sum(each.host for each in batches)
                )

            yield run

    @contextmanager
    def start_delay(self, launch: LaunchCommand) -> Iterator[Sampler]:
        if not calibration.is_available(self._physical):
            raise Unsupported(f"The device cannot relate its clock to the host's ({calibration.EXTENSION}).")
        with closing(self._workload(launch)) as workload:
            workload.record(1)

            def run(_times: int) -> Reading:
                device_tick, host_nanoseconds = calibration.both_clocks(self._device)
                (start, _), host = workload.run_for_ticks(1)
                before_submitting = self._queue.submitted_at - host_nanoseconds * 1e-9
                since_calibrating = workload.spans([device_tick, start], host).first_to_last
                return Reading(since_calibrating - before_submitting, host)

            yield run

    def _workload(self, command: ProbeCommand) -> Workload:
        set_up = self._binder(command) if isinstance(command, LaunchCommand) else lambda _buffer: None
        record = _recorder(command)
        return Workload(
            self._queue,
            lambda times: [Command(set_up, partial(self._repeat, record, times))],
            seen_by_host=True,
        )

    def _binder(self, launch: LaunchCommand) -> Recorder:
        shader = self._shaders[launch.kernel]
        if launch.kernel not in self._pipelines:
            try:
                requirements(self._physical, [shader])
            except InputError as error:
                raise Unsupported(str(error).replace(shader.name, "The kernel")) from None
            self._pipelines[launch.kernel] = create_pipeline(self._device, shader)
        descriptors = [
            Descriptor(parameter, launch.buffers[parameter.binding].handle)
            for parameter in shader.interface.parameters
            if parameter.binding is not None
        ]
        scalars = struct.pack(f"<{len(launch.scalars)}I", *launch.scalars)
        pushed = scalars[: shader.interface.push_constant_bytes]
        return binder(self._device, self._pipelines[launch.kernel], descriptors, pushed)


class TransferProber(_QueueProber):
    """Reaches a GPU's copy engines. Its own logical device spares transfers of buffer ownership.

    Such a queue cannot reset queries and may have no timestamps, so all times are the host's.
    """

    def __init__(self, physical: PhysicalDevice) -> None:
        device = open_device(replace(physical, queue_family=transfer_family(physical)), ())
        super().__init__(Queue(device, transfer_only=True))

    @contextmanager
    def sampler(self, command: ProbeCommand) -> Iterator[Sampler]:
        if not isinstance(command, CopyCommand):
            raise Unsupported(_NO_KERNELS)
        record = _recorder(command)

        def run(times: int) -> Reading:
            batches = (partial(self._repeat, record, count) for count in _submissions(command, times))
            seconds = sum(map(self._queue.run_once, batches))
            return Reading(seconds, seconds)

        yield run

    def start_delay(self, launch: LaunchCommand) -> AbstractContextManager[Sampler]:
        raise Unsupported(_NO_KERNELS)


def transfer_family(physical: PhysicalDevice) -> int:
    """A family for video or optical flow may copy too, but on its own engine, so it does not count."""
    ignored = vk.VK_QUEUE_SPARSE_BINDING_BIT | _QUEUE_PROTECTED
    for index, family in enumerate(vk.vkGetPhysicalDeviceQueueFamilyProperties(physical.handle)):
        if family.queueFlags & ~ignored == vk.VK_QUEUE_TRANSFER_BIT:
            return index
    raise Unsupported("The device has no transfer-only queue.")


def _submissions(command: ProbeCommand, times: int) -> list[int]:
    """Returns the number of repeats in each submission. A blocking copy is submitted alone."""
    return [1] * times if isinstance(command, CopyCommand) and command.blocking else [times]


def _recorder(command: ProbeCommand) -> Recorder:
    match command:
        case LaunchCommand(groups=groups):
            return lambda buffer: vk.lib.vkCmdDispatch(buffer, groups, 1, 1)
        case FillCommand(destination, nbytes, word):
            return lambda buffer: vk.lib.vkCmdFillBuffer(buffer, destination.handle.handle, 0, nbytes, word)
    return _copier(command)


def _copier(copy: CopyCommand) -> Recorder:
    destination, source = copy.destination.handle, copy.source.handle
    if destination is None or source is None:
        raise Unsupported(_NO_POINTERS)
    if copy.row_bytes:
        raise Unsupported("Vulkan has no rectangle copy between buffers.")
    if isinstance(destination, Image):
        record = destination.record_copy_from if isinstance(source, Image) else destination.record_upload
        return lambda buffer: record(buffer, source)
    if isinstance(source, Image):
        return lambda buffer: source.record_download(buffer, destination)
    from_offset, to_offset = (
        0 if end.host is None else copy.host_offset for end in (copy.source, copy.destination)
    )
    region = vk.VkBufferCopy(srcOffset=from_offset, dstOffset=to_offset, size=copy.nbytes)
    return lambda buffer: vk.vkCmdCopyBuffer(buffer, source.handle, destination.handle, 1, [region])


open_prober = VulkanProber
