"""A context and a command queue on one OpenCL device. Cases and probes build and launch through it."""

from collections.abc import Callable, Sequence
from functools import partial
from time import perf_counter

import pyopencl as cl
from pyopencl._cl import _Program

from isatool.apis.opencl.device import opencl_devices
from isatool.apis.opencl.include_links import linked_includes
from isatool.apis.opencl.program import build_program
from isatool.apis.protocol import Spans
from isatool.apis.timestamps import spans_of
from isatool.case.steps import Size
from isatool.languages.opencl_c.program import OpenClProgram

Enqueue = Callable[[], cl.Event | None]
"""Enqueues one command, and returns its event if the command is to be timed."""


class OpenClQueue:
    """The queue is in order, which puts a full barrier between any two commands."""

    def __init__(self, position: int) -> None:
        self.device = opencl_devices()[position]
        self.context = cl.Context([self.device])
        self.handle = cl.CommandQueue(self.context, self.device, cl.command_queue_properties.PROFILING_ENABLE)
        self._programs: dict[tuple[str, str], _Program] = {}

    def program(self, code: OpenClProgram) -> _Program:
        """Builds each source once for each set of options."""
        key = (code.text, code.options)
        if key not in self._programs:
            self._programs[key] = self.build(code)
        return self._programs[key]

    def build(self, code: OpenClProgram, binary: bytes = b"") -> _Program:
        with linked_includes(code.options) as options:
            return build_program(self.context, code.name, code.text, options, binary)

    def launcher(self, kernel: cl.Kernel, items: Size, group_size: Size | None) -> Enqueue:
        """Give each launcher its own kernel object, so that no argument is set while the clock runs."""
        return partial(cl.enqueue_nd_range_kernel, self.handle, kernel, items, group_size)

    def submit(self, commands: Sequence[Enqueue]) -> tuple[list[cl.Event], float]:
        """Runs the commands to their end. Returns their events, and the seconds on the host."""
        started = perf_counter()
        events = [enqueue() for enqueue in commands]
        self.handle.finish()
        host_seconds = perf_counter() - started
        return [event for event in events if event is not None], host_seconds


def event_spans(events: Sequence[cl.Event], host_seconds: float) -> Spans:
    ticks = [tick for event in events for tick in (event.profile.start, event.profile.end)]
    return spans_of(ticks, host_seconds, nanoseconds_per_tick=1, valid_bits=64)
