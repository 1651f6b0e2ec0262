"""Recording and submitting command buffers, and the timestamps in them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple

import vulkan as vk

from isatool.apis.vulkan.device import Device
from isatool.base.errors import EnvironmentFailure
from isatool.results.device import ANV

_FOREVER = 2**64 - 1
_WORK_STAGES = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | vk.VK_PIPELINE_STAGE_TRANSFER_BIT
_WRITES = vk.VK_ACCESS_SHADER_WRITE_BIT | vk.VK_ACCESS_TRANSFER_WRITE_BIT
_READS = vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_UNIFORM_READ_BIT | vk.VK_ACCESS_TRANSFER_READ_BIT
_TO_DEVICE = vk.VkMemoryBarrier(srcAccessMask=_WRITES, dstAccessMask=_READS | _WRITES)
_TO_HOST = vk.VkMemoryBarrier(srcAccessMask=_WRITES, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT)


class Command(NamedTuple):
    set_up: Callable[[Any], None]
    timed: Callable[[Any], None] | None = None
    """Recorded after that, between two timestamps."""


def dispatch(device: Device, bind: Callable[[Any], None], groups: Sequence[int]) -> Command:
    def set_up(commands: Any) -> None:
        bind(commands)
        # ANV selects the pipeline, configures L3 and stalls only at a dispatch, even at an empty one.
        if device.physical.driver_name == ANV:
            vk.lib.vkCmdDispatch(commands, 0, 0, 0)

    return Command(set_up, lambda commands: vk.lib.vkCmdDispatch(commands, *groups))


class Queue:
    def __init__(self, device: Device) -> None:
        self.device = device
        info = vk.VkCommandPoolCreateInfo(queueFamilyIndex=device.queue_family)
        self._pool = vk.vkCreateCommandPool(device.handle, info, None)
        self._fence = vk.vkCreateFence(device.handle, vk.VkFenceCreateInfo(), None)
        self.submitted_at = 0.0
        """When the last submission began, by `perf_counter`."""

    def begin(self) -> Any:
        info = vk.VkCommandBufferAllocateInfo(commandPool=self._pool, commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(self.device.handle, info)[0]
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        return commands

    def submit(self, commands: Any) -> float:
        """Waits, and returns the seconds that it all took on the host."""
        handle = self.device.handle
        submission = vk.VkSubmitInfo(commandBufferCount=1, pCommandBuffers=[commands])
        pointer, fences = vk.ffi.addressof(submission), vk.ffi.new("VkFence[]", [self._fence])
        # The binding's wrappers would add more than a launch takes.
        self.submitted_at = perf_counter()
        status = vk.lib.vkQueueSubmit(self.device.queue, 1, pointer, self._fence)
        status = status or vk.lib.vkWaitForFences(handle, 1, fences, vk.VK_TRUE, _FOREVER)
        seconds = perf_counter() - self.submitted_at
        if status:
            raise vk.exception_codes[status]
        vk.vkResetFences(handle, 1, [self._fence])
        return seconds

    def free(self, commands: Any) -> None:
        vk.vkFreeCommandBuffers(self.device.handle, self._pool, 1, [commands])

    @contextmanager
    def once(self) -> Iterator[Any]:
        """What the block records runs after all earlier work, and its writes are visible to the host."""
        commands = self.begin()
        barrier(commands)
        yield commands
        barrier(commands, _TO_HOST, vk.VK_PIPELINE_STAGE_HOST_BIT)
        vk.vkEndCommandBuffer(commands)
        self.submit(commands)
        self.free(commands)

    def destroy(self) -> None:
        vk.vkDestroyFence(self.device.handle, self._fence, None)
        vk.vkDestroyCommandPool(self.device.handle, self._pool, None)


class Batch:
    """Commands recorded once and submitted many times, with a timestamp on each side of every dispatch.

    Without the barriers, dispatches would overlap, which those of an in-order OpenCL queue never do.
    """

    def __init__(self, queue: Queue, commands: Sequence[Command], seen_by_host: bool = False) -> None:
        self._queue, device = queue, queue.device
        if not device.physical.timestamp_valid_bits:
            raise EnvironmentFailure(f"{device.physical.name} has no timestamps on its compute queue.")
        self._queries = 2 * sum(command.timed is not None for command in commands)
        info = vk.VkQueryPoolCreateInfo(queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=self._queries)
        self._pool = vk.vkCreateQueryPool(device.handle, info, None)
        self._commands = buffer = queue.begin()
        vk.vkCmdResetQueryPool(buffer, self._pool, 0, self._queries)
        queries = iter(range(self._queries))
        # The start too is stamped at the bottom of the pipe: at the top it would not wait for earlier work.
        stage = vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
        for command in commands:
            barrier(buffer)
            command.set_up(buffer)
            if command.timed is not None:
                vk.lib.vkCmdWriteTimestamp(buffer, stage, self._pool, next(queries))
                command.timed(buffer)
                vk.lib.vkCmdWriteTimestamp(buffer, stage, self._pool, next(queries))
        if seen_by_host:
            barrier(buffer, _TO_HOST, vk.VK_PIPELINE_STAGE_HOST_BIT)
        vk.vkEndCommandBuffer(buffer)

    def run(self) -> tuple[list[int], float]:
        """The timestamps in ticks, and the seconds on the host."""
        host_seconds = self._queue.submit(self._commands)
        ticks = vk.ffi.new("uint64_t[]", self._queries)
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        handle = self._queue.device.handle
        vk.vkGetQueryPoolResults(handle, self._pool, 0, self._queries, vk.ffi.sizeof(ticks), ticks, 8, flags)
        return list(ticks), host_seconds

    def destroy(self) -> None:
        self._queue.free(self._commands)
        vk.vkDestroyQueryPool(self._queue.device.handle, self._pool, None)


def barrier(commands: Any, accesses: Any = _TO_DEVICE, stages: int = _WORK_STAGES) -> None:
    null = vk.ffi.NULL
    vk.lib.vkCmdPipelineBarrier(
        commands, _WORK_STAGES, stages, 0, 1, vk.ffi.addressof(accesses), 0, null, 0, null
    )
