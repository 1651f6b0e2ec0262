"""OpenCL's copy between two devices of one context. It declares nothing about the route."""

from contextlib import ExitStack
from typing import Any

import numpy as np
import pyopencl as cl

from isatool.apis.opencl.devices import opencl_devices
from isatool.probes.backends.pairs.protocol import Way, WayName
from isatool.probes.backends.protocol import Bytes


class OpenClPair:
    def __init__(self, source: int, destination: int, nbytes: int, stack: ExitStack) -> None:
        near, far = opencl_devices()[source], opencl_devices()[destination]
        self.in_host_memory = bool(near.host_unified_memory or far.host_unified_memory)
        context = cl.Context([near, far])
        self._near, self._far = cl.CommandQueue(context, near), cl.CommandQueue(context, far)
        plain, pinned = cl.mem_flags.READ_WRITE, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
        buffers = [cl.Buffer(context, flags, nbytes) for flags in (plain, plain, plain, pinned)]
        for buffer in buffers:
            stack.callback(buffer.release)
        self._source, self._traveller, self._destination, relay = buffers
        # pyopencl's annotations of this call are wrong.
        map_buffer: Any = cl.enqueue_map_buffer
        host, _ = map_buffer(self._near, relay, cl.map_flags.READ | cl.map_flags.WRITE, 0, nbytes, np.uint8)
        stack.callback(lambda: host.base.release(self._near).wait())
        self._host: Bytes = host

    def load(self, data: Bytes) -> None:
        cl.enqueue_copy(self._near, self._source, data)
        self._host[:] = 0
        cl.enqueue_copy(self._far, self._destination, self._host)

    def way(self, name: WayName) -> Way:
        if name == "to-host":
            return Way(lambda: cl.enqueue_copy(self._near, self._host, self._source), lambda: self._host)
        if name == "from-host":
            return Way(
                lambda: cl.enqueue_copy(self._far, self._destination, self._host), self._read_destination
            )
        # A buffer stays on the device that last needed it, so the source writes it anew before each copy.
        return Way(
            lambda: cl.enqueue_copy(self._far, self._destination, self._traveller).wait(),
            self._read_destination,
            before=lambda: cl.enqueue_copy(self._near, self._traveller, self._source).wait(),
        )

    def _read_destination(self) -> Bytes:
        self._host[:] = 0
        cl.enqueue_copy(self._far, self._host, self._destination)
        return self._host
