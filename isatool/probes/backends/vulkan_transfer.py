"""The probes' protocol on a Vulkan queue that can only copy, which is the way to a GPU's copy engines."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import vulkan as vk

from isatool.apis.vulkan.commands import Queue
from isatool.apis.vulkan.device import open_device
from isatool.apis.vulkan.physical import PhysicalDevice
from isatool.measure.plan import Reading, Sampler
from isatool.probes.backends import vulkan_memory
from isatool.probes.backends.protocol import Command, Copy, Launch, Memory, Unsupported
from isatool.results.probe_setup import MemoryKind

# A family for video or optical flow may copy too, but on its own engine.
_ONLY_COPIES = vk.VK_QUEUE_TRANSFER_BIT
_PROTECTED = 0x10
_NO_ENGINE = vk.VK_QUEUE_SPARSE_BINDING_BIT | _PROTECTED
_STAGE = vk.VK_PIPELINE_STAGE_TRANSFER_BIT
_BARRIER = vk.VkMemoryBarrier(
    srcAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT,
    dstAccessMask=vk.VK_ACCESS_TRANSFER_READ_BIT | vk.VK_ACCESS_TRANSFER_WRITE_BIT,
)
_TO_HOST = vk.VkMemoryBarrier(
    srcAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT
)
_NO_KERNELS = "A transfer queue only copies."


def transfer_family(physical: PhysicalDevice) -> int:
    for index, family in enumerate(vk.vkGetPhysicalDeviceQueueFamilyProperties(physical.handle)):
        if family.queueFlags & ~_NO_ENGINE == _ONLY_COPIES:
            return index
    raise Unsupported("The device has no queue that only copies.")


class TransferProber:
    """A logical device of its own, so that no buffer changes hands between queue families.

    Such a queue cannot reset queries, and may have no timestamps, so all times are the host's.
    """

    def __init__(self, physical: PhysicalDevice) -> None:
        self._device = open_device(replace(physical, queue_family=transfer_family(physical)), ())
        self._queue = Queue(self._device)
        self._blocks: list[Memory] = []
        self.largest_buffer = int(physical.limits.maxStorageBufferRange)

    def allocate(self, kind: MemoryKind, nbytes: int) -> Memory:
        self._blocks.append(vulkan_memory.allocate(self._device, kind, nbytes))
        return self._blocks[-1]

    def free(self, block: Memory) -> None:
        self._blocks.remove(block)
        block.handle.destroy()

    mapped = staticmethod(vulkan_memory.mapped)

    @contextmanager
    def sampler(self, command: Command) -> Iterator[Sampler]:
        if not isinstance(command, Copy):
            raise Unsupported(_NO_KERNELS)
        record = vulkan_memory.copier(command)

        def run(times: int) -> Reading:
            batches = [1] * times if command.blocking else [times]
            seconds = sum(self._submit(record, each) for each in batches)
            return Reading(seconds, seconds)

        yield run

    def start_delay(self, launch: Launch) -> Any:
        raise Unsupported(_NO_KERNELS)

    def close(self) -> None:
        for block in self._blocks:
            block.handle.destroy()
        self._queue.destroy()
        self._device.close()

    def _submit(self, record: Callable[[Any], None], times: int) -> float:
        """The recording is not timed."""
        buffer = self._queue.begin()
        for _ in range(times):
            vk.vkCmdPipelineBarrier(buffer, _STAGE, _STAGE, 0, 1, [_BARRIER], 0, None, 0, None)
            record(buffer)
        host = vk.VK_PIPELINE_STAGE_HOST_BIT
        vk.vkCmdPipelineBarrier(buffer, _STAGE, host, 0, 1, [_TO_HOST], 0, None, 0, None)
        vk.vkEndCommandBuffer(buffer)
        seconds = self._queue.submit(buffer)
        self._queue.free(buffer)
        return seconds
