"""Runs and times commands.

The lists are immediate. A recorded list would pin pageable memory during recording, which is not timed.
"""

import time
from ctypes import c_void_p
from typing import NamedTuple, Self

from isatool.probes.backends.level_zero import types
from isatool.probes.backends.level_zero.device import ZeDevice
from isatool.probes.backends.level_zero.loader import Handle, LevelZeroError, call, create, function

_NO_TIMEOUT = 2**64 - 1


class Append(NamedTuple):
    """A zeCommandListAppend function, with its arguments between the list and the events."""

    name: str
    arguments: tuple[object, ...]


class BatchTimes(NamedTuple):
    start_ticks: int
    end_ticks: int
    host_seconds: float


class CommandList:
    """The driver keeps pageable memory pinned while a list that used it lives, so close it before freeing."""

    def __init__(self, device: ZeDevice, for_transfers: bool) -> None:
        context = device.driver.context
        queue = types.QueueDesc(
            ordinal=device.engine(for_transfers), mode=types.ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS
        )
        self._list = create("zeCommandListCreateImmediate", context, device.handle, queue)
        flags = types.ZE_EVENT_POOL_FLAG_HOST_VISIBLE | types.ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP
        pool = types.EventPoolDesc(flags=flags, count=2)
        self._pool = create("zeEventPoolCreate", context, pool, 1, c_void_p(device.handle))
        self._first, self._last = (
            create(
                "zeEventCreate",
                self._pool,
                types.EventDesc(index=index, signal=types.ZE_EVENT_SCOPE_FLAG_HOST),
            )
            for index in range(2)
        )

    def run(self, command: Append, count: int, blocking: bool = False) -> BatchTimes:
        append, barrier = (
            function(f"zeCommandListAppend{command.name}"),
            function("zeCommandListAppendBarrier"),
        )
        wait, reset = function("zeEventHostSynchronize"), function("zeEventHostReset")
        arguments, last = (self._list, *command.arguments), self._last if count > 1 else self._first
        started = time.perf_counter()
        append(*arguments, self._first, 0, None)
        for done in range(1, count):
            if not blocking:
                # Commands in a list may overlap unless they are kept apart.
                barrier(self._list, None, 0, None)
            elif done == 1:
                wait(self._first, _NO_TIMEOUT)
            else:
                wait(last, _NO_TIMEOUT)
                reset(last)
            append(*arguments, last if blocking or done == count - 1 else None, 0, None)
        wait(last, _NO_TIMEOUT)
        seconds = time.perf_counter() - started
        wait(self._first, _NO_TIMEOUT)
        batch = BatchTimes(_timestamps(self._first).kernelStart, _timestamps(last).kernelEnd, seconds)
        reset(self._first)
        reset(self._last)
        return batch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: object, traceback: object) -> None:
        # After an error of the driver's, the device may still be using all of these.
        if not isinstance(error, LevelZeroError):
            call("zeCommandListDestroy", self._list)
            call("zeEventDestroy", self._first)
            call("zeEventDestroy", self._last)
            call("zeEventPoolDestroy", self._pool)


def _timestamps(event: Handle) -> types.Timestamps:
    """Returns the global timestamps. The context's clock stops between commands."""
    result = types.TimestampResult()
    call("zeEventQueryKernelTimestamp", event, result)
    timestamps: types.Timestamps = getattr(result, "global")
    return timestamps
