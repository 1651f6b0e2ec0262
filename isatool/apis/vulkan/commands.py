"""Records, submits and times command buffers, for both cases and probes."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import vulkan as vk

from isatool.apis.protocol import Spans
from isatool.apis.timestamps import spans_of
from isatool.apis.vulkan.device import LogicalDevice
from isatool.base.errors import EnvironmentFailure
from isatool.results.device import ANV

_FOREVER = 2**64 - 1
_WORK_STAGES = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | vk.VK_PIPELINE_STAGE_TRANSFER_BIT
_TRANSFER_READ, _TRANSFER_WRITE = vk.VK_ACCESS_TRANSFER_READ_BIT, vk.VK_ACCESS_TRANSFER_WRITE_BIT
_READS = vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_UNIFORM_READ_BIT | _TRANSFER_READ
_WRITES = vk.VK_ACCESS_SHADER_WRITE_BIT | _TRANSFER_WRITE

Recorder = Callable[[Any], None]
"""Records commands into the command buffer that it is given."""


class Command(NamedTuple):
    set_up: Recorder
    timed: Recorder | None = None
    """It is recorded after `set_up`, between two timestamps."""


def dispatch(device: LogicalDevice, bind: Recorder, groups: Sequence[int]) -> Command:
    def set_up(commands: Any) -> None:
        bind(commands)
        # ANV selects the pipeline, configures L3 and stalls only at a dispatch, even at an empty one.
        if device.physical.driver_name == ANV:
            vk.lib.vkCmdDispatch(commands, 0, 0, 0)

    return Command(set_up, lambda commands: vk.lib.vkCmdDispatch(commands, *groups))


class Queue:
    def __init__(self, device: LogicalDevice, transfer_only: bool = False) -> None:
        """The barriers of a transfer-only queue must not name the compute stage."""
        self.device = device
        self._stages = vk.VK_PIPELINE_STAGE_TRANSFER_BIT if transfer_only else _WORK_STAGES
        reads, writes = (_TRANSFER_READ, _TRANSFER_WRITE) if transfer_only else (_READS, _WRITES)
        self._to_device = vk.VkMemoryBarrier(srcAccessMask=writes, dstAccessMask=reads | writes)
        self._to_host = vk.VkMemoryBarrier(srcAccessMask=writes, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT)
        info = vk.VkCommandPoolCreateInfo(queueFamilyIndex=device.queue_family)
        self._pool = vk.vkCreateCommandPool(device.handle, info, None)
        self._fence = vk.vkCreateFence(device.handle, vk.VkFenceCreateInfo(), None)
        self.submitted_at = 0.0
        """The `perf_counter` time at which the last submission began."""

    def begin(self) -> Any:
        info = vk.VkCommandBufferAllocateInfo(commandPool=self._pool, commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(self.device.handle, info)[0]
        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        return commands

    def submit(self, commands: Any) -> float:
        """Submits and waits. Returns the seconds that both took on the host."""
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

    def barrier(self, commands: Any, to_host: bool = False) -> None:
        """Makes all earlier writes visible to later commands, or to the host."""
        stages = vk.VK_PIPELINE_STAGE_HOST_BIT if to_host else self._stages
        accesses, null = vk.ffi.addressof(self._to_host if to_host else self._to_device), vk.ffi.NULL
        vk.lib.vkCmdPipelineBarrier(commands, self._stages, stages, 0, 1, accesses, 0, null, 0, null)

    def run_once(self, record: Recorder) -> float:
        """Runs the commands after all earlier work, and makes their writes visible to the host.

        Returns the seconds on the host, without the recording.
        """
        commands = self.begin()
        self.barrier(commands)
        record(commands)
        self.barrier(commands, to_host=True)
        vk.vkEndCommandBuffer(commands)
        seconds = self.submit(commands)
        self.free(commands)
        return seconds

    def destroy(self) -> None:
        vk.vkDestroyFence(self.device.handle, self._fence, None)
        vk.vkDestroyCommandPool(self.device.handle, self._pool, None)


class _Recording(NamedTuple):
    commands: Any
    query_pool: Any
    queries: int


class Workload:
    """Commands that are recorded once for each number of repeats, and submitted many times.

    Without a barrier before each, dispatches would overlap, which those of an in-order OpenCL queue never do.
    """

    def __init__(
        self, queue: Queue, repeated: Callable[[int], Sequence[Command]], seen_by_host: bool = False
    ) -> None:
        self._queue, self._device = queue, queue.device
        self._repeated, self._seen_by_host = repeated, seen_by_host
        self._recordings: dict[int, _Recording] = {}

    def record(self, times: int) -> _Recording:
        if times not in self._recordings:
            self._recordings[times] = self._record(self._repeated(times))
        return self._recordings[times]

    def run(self, times: int) -> Spans:
        return self.spans(*self.run_for_ticks(times))

    def run_for_ticks(self, times: int) -> tuple[list[int], float]:
        """Returns the timestamps on each side of every timed command, and the seconds on the host."""
        commands, pool, queries = self.record(times)
        host_seconds = self._queue.submit(commands)
        ticks = vk.ffi.new("uint64_t[]", queries)
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        vk.vkGetQueryPoolResults(self._device.handle, pool, 0, queries, vk.ffi.sizeof(ticks), ticks, 8, flags)
        return list(ticks), host_seconds

    def spans(self, ticks: Sequence[int], host_seconds: float) -> Spans:
        physical = self._device.physical
        return spans_of(ticks, host_seconds, physical.limits.timestampPeriod, physical.timestamp_valid_bits)

    def close(self) -> None:
        while self._recordings:
            commands, pool, _ = self._recordings.popitem()[1]
            self._queue.free(commands)
            vk.vkDestroyQueryPool(self._device.handle, pool, None)

    def _record(self, commands: Sequence[Command]) -> _Recording:
        device, queue = self._device, self._queue
        if not device.physical.timestamp_valid_bits:
            raise EnvironmentFailure(f"{device.physical.name} has no timestamps on its compute queue.")
        count = 2 * sum(command.timed is not None for command in commands)
        info = vk.VkQueryPoolCreateInfo(queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=count)
        pool = vk.vkCreateQueryPool(device.handle, info, None)
        buffer = queue.begin()
        vk.vkCmdResetQueryPool(buffer, pool, 0, count)
        queries = iter(range(count))
        # The start too is stamped at the bottom of the pipe: at the top it would not wait for earlier work.
        stage = vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
        for command in commands:
            queue.barrier(buffer)
            command.set_up(buffer)
            if command.timed is not None:
                vk.lib.vkCmdWriteTimestamp(buffer, stage, pool, next(queries))
                command.timed(buffer)
                vk.lib.vkCmdWriteTimestamp(buffer, stage, pool, next(queries))
        if self._seen_by_host:
            queue.barrier(buffer, to_host=True)
        vk.vkEndCommandBuffer(buffer)
        return _Recording(buffer, pool, count)
