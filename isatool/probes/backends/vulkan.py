"""The probes' protocol on Vulkan."""

import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from typing import Any

import vulkan as vk

from isatool.apis.timestamps import spans_of
from isatool.apis.vulkan import calibration, commands
from isatool.apis.vulkan.descriptors import Descriptor, create_descriptor_sets
from isatool.apis.vulkan.device import create_device, requirements
from isatool.apis.vulkan.features import select_features
from isatool.apis.vulkan.images import Image
from isatool.apis.vulkan.physical import physical_devices
from isatool.apis.vulkan.pipeline import Pipeline, create_pipeline
from isatool.base.errors import InputError
from isatool.case.model import ImageFormat
from isatool.languages.spirv.capabilities import CAPABILITIES, FeatureGroup, Need
from isatool.languages.spirv.shader import Shader
from isatool.measure.plan import Reading, Sampler
from isatool.probes.backends import vulkan_memory
from isatool.probes.backends.protocol import (
    IMAGE_ROW_BYTES,
    Command,
    Copy,
    Fill,
    Kernel,
    Launch,
    Memory,
    Prober,
    Unsupported,
)
from isatool.probes.backends.vulkan_memory import Recorder
from isatool.probes.backends.vulkan_transfer import TransferProber
from isatool.results.probe_setup import MemoryKind

# Only AMD has uncached memory types, and they may be used only with this feature.
_UNCACHED_TYPES = Need(
    FeatureGroup("CoherentMemoryFeaturesAMD", ("VK_AMD_device_coherent_memory",)),
    ("deviceCoherentMemory",),
)
_ARITHMETIC = [
    each.need for each in CAPABILITIES.values() if each.name in ("Float16", "Float64") and each.need
]


class VulkanProber:
    """Everything goes to the first queue that can compute, with a barrier between any two commands."""

    def __init__(self, position: int, kernels: Mapping[Kernel, Shader]) -> None:
        self._physical = physical = physical_devices()[position]
        selection = select_features(physical, (), optional=[*_ARITHMETIC, _UNCACHED_TYPES])
        self._device = create_device(physical, selection, physical.extensions & {calibration.EXTENSION})
        self._queue = commands.Queue(self._device)
        self._shaders = kernels
        self._pipelines: dict[Kernel, Pipeline] = {}
        self.largest_buffer = int(physical.limits.maxStorageBufferRange)

    def allocate(self, kind: MemoryKind, nbytes: int) -> Memory:
        if kind == "image":
            texel, usage = ImageFormat(4, "uint8", False), vk.VK_IMAGE_USAGE_STORAGE_BIT
            image = Image(
                self._device, "The image", texel, nbytes // IMAGE_ROW_BYTES, IMAGE_ROW_BYTES // 4, usage
            )
            with self._queue.once() as buffer:
                image.record_first_layout(buffer)
            return Memory(kind, nbytes, image)
        return vulkan_memory.allocate(self._device, kind, nbytes)

    def free(self, block: Memory) -> None:
        block.handle.destroy()

    mapped = staticmethod(vulkan_memory.mapped)

    def transfer_queue(self) -> AbstractContextManager[Prober]:
        return closing(TransferProber(self._physical))

    @contextmanager
    def sampler(self, command: Command) -> Iterator[Sampler]:
        with self._batches(command) as batch_of:

            def run(times: int) -> Reading:
                ticks, host = batch_of(times).run()
                return Reading(self._seconds(ticks), host)

            def run_singly(times: int) -> Reading:
                device, host = zip(*(run(1) for _ in range(times)), strict=True)
                return Reading(sum(device), sum(host))

            yield run_singly if isinstance(command, Copy) and command.blocking else run

    @contextmanager
    def start_delay(self, launch: Launch) -> Iterator[Sampler]:
        if not calibration.is_available(self._physical):
            raise Unsupported(f"The device cannot relate its clock to the host's ({calibration.EXTENSION}).")
        with self._batches(launch) as batch_of:

            def run(_times: int) -> Reading:
                batch = batch_of(1)
                device_tick, host_nanoseconds = calibration.both_clocks(self._device)
                (start, _), host = batch.run()
                before_submitting = self._queue.submitted_at - host_nanoseconds * 1e-9
                return Reading(self._seconds([device_tick, start]) - before_submitting, host)

            yield run

    @contextmanager
    def _batches(self, command: Command) -> Iterator[Callable[[int], commands.Batch]]:
        set_up, record = self._recorders(command)
        batches: dict[int, commands.Batch] = {}

        def repeat(times: int, buffer: Any) -> None:
            record(buffer)
            for _ in range(times - 1):
                commands.barrier(buffer)
                record(buffer)

        def batch_of(times: int) -> commands.Batch:
            if times not in batches:
                timed = commands.Command(set_up, partial(repeat, times))
                batches[times] = commands.Batch(self._queue, [timed], seen_by_host=True)
                owned.callback(batches[times].destroy)
            return batches[times]

        with ExitStack() as owned:
            yield batch_of

    def _seconds(self, ticks: list[int]) -> float:
        physical = self._physical
        return spans_of(
            ticks, 0, physical.limits.timestampPeriod, physical.timestamp_valid_bits
        ).first_to_last

    def _recorders(self, command: Command) -> tuple[Recorder, Recorder]:
        """What to record once, and what to record for each run."""
        match command:
            case Launch():
                return self._binder(command), lambda buffer: vk.lib.vkCmdDispatch(
                    buffer, command.groups, 1, 1
                )
            case Fill(block, nbytes, word):
                return _nothing, lambda buffer: vk.lib.vkCmdFillBuffer(
                    buffer, block.handle.handle, 0, nbytes, word
                )
        return _nothing, vulkan_memory.copier(command)

    def _binder(self, launch: Launch) -> Recorder:
        shader = self._shaders[launch.kernel]
        if launch.kernel not in self._pipelines:
            try:
                requirements(self._physical, [shader])
            except InputError as error:
                raise Unsupported(str(error).replace(shader.name, "The kernel")) from None
            self._pipelines[launch.kernel] = create_pipeline(self._device, shader)
        pipeline = self._pipelines[launch.kernel]
        descriptors = [
            Descriptor(parameter, launch.buffers[parameter.binding].handle)
            for parameter in shader.interface.parameters
            if parameter.binding is not None
        ]
        sets = create_descriptor_sets(self._device, pipeline, descriptors)
        pushed = struct.pack(f"<{len(launch.scalars)}I", *launch.scalars)[
            : shader.interface.push_constant_bytes
        ]
        return partial(pipeline.record_binding, sets=sets, pushed=pushed)


def _nothing(_buffer: Any) -> None:
    pass


open_prober = VulkanProber
