"""The runtime protocol on CUDA."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from cuda.bindings import driver as cu
from numpy.typing import NDArray

from isatool.apis import binary
from isatool.apis.cuda.device import attribute, call, cuda_devices, describe
from isatool.apis.protocol import PAGE_BYTES, Prebuilt, Spans
from isatool.base.errors import InputError, TooLarge
from isatool.case.contents import GUARD_BYTES, first_touched, guard_of
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array
from isatool.case.steps import Copy, Dispatch, Memory, Step
from isatool.case.storage import Raw
from isatool.languages.cuda.nvrtc import CudaProgram, compile_cubin
from isatool.languages.cuda.reflect import reflect

_FUNCTION = cu.CUfunction_attribute


@dataclass
class _Buffer:
    array: Array
    allocation: int
    guard_bytes: int
    """It has a guard of this size at each end."""

    @property
    def address(self) -> int:
        return self.allocation + self.guard_bytes

    @property
    def guard_starts(self) -> tuple[int, ...]:
        return (self.array.nbytes, -self.guard_bytes) if self.guard_bytes else ()


class _Command(NamedTuple):
    enqueue: Callable[[], None]
    is_timed: bool


class CudaRuntime:
    """A batch is a graph. Launched one by one from Python, short kernels would wait for the host."""

    def __init__(self, position: int, codes: Sequence[CudaProgram]) -> None:
        self._handle = cuda_devices()[position]
        self._device = describe(self._handle)
        call("cuCtxSetCurrent", call("cuDevicePrimaryCtxRetain", self._handle))
        self._stream = call("cuStreamCreate", 0)
        self._codes = list(codes)
        self._functions: dict[int, Any] = {}
        self._interfaces: dict[int, KernelInterface] = {}
        self._buffers: dict[str, _Buffer] = {}
        self._commands: dict[int, list[_Command]] = {}
        self._graphs: dict[int, dict[int, Any]] = {}
        """Each slot has a graph for each size of a batch."""
        self._events: list[Any] = []

    def build(self, kernel: int) -> KernelInterface:
        code, architecture = self._codes[kernel], str(self._device.architecture)
        cubin = compile_cubin(code, architecture)
        self._load(kernel, cubin.data, cubin.symbol)
        if binary.wanted_form():
            binary.save(
                binary.Binary(
                    data=cubin.data, log=cubin.log, texts={"ptx": cubin.ptx, "symbol": cubin.symbol}
                )
            )
        self._interfaces[kernel] = reflect(code, cubin, architecture)
        return self._interfaces[kernel]

    def build_another(
        self, code: CudaProgram, prebuilt: Prebuilt | None = None
    ) -> tuple[int, KernelInterface]:
        kernel = len(self._codes)
        self._codes.append(code)
        if prebuilt is None:
            return kernel, self.build(kernel)
        self._load(kernel, prebuilt.binary.data, prebuilt.binary.texts["symbol"])
        self._interfaces[kernel] = prebuilt.interface
        return kernel, prebuilt.interface

    def allocate(
        self, name: str, array: Array, uses: frozenset[ParameterKind], guarded: bool = False
    ) -> bool:
        if array.image is not None:
            raise InputError(f"{name} is an image, and a CUDA side takes only buffers.")
        guard_bytes = GUARD_BYTES * guarded
        status, allocation = cu.cuMemAlloc(max(array.nbytes + 2 * guard_bytes, PAGE_BYTES))
        if status != cu.CUresult.CUDA_SUCCESS:
            raise TooLarge(
                f"{self._device.name} has no room for {name} ({status.name}). Lower a size with -D."
            )
        buffer = self._buffers[name] = _Buffer(array, int(allocation), guard_bytes)
        for start in buffer.guard_starts:
            self._upload(buffer.address + start, guard_of(array))
        return True

    def free(self, name: str) -> None:
        for slot in self._commands:
            self.prepare([], slot)
        call("cuMemFree", self._buffers.pop(name).allocation)

    def swap(self, name: str, other: str) -> None:
        self._buffers[name], self._buffers[other] = self._buffers[other], self._buffers[name]

    def copy(self, source: str, destination: str) -> None:
        self._copying(Copy(source, destination)).enqueue()
        call("cuStreamSynchronize", self._stream)

    def overrun(self, name: str) -> int | None:
        buffer = self._buffers[name]
        for start in buffer.guard_starts:
            guard = self._download(buffer.address + start, np.empty(GUARD_BYTES, np.uint8))
            if (index := first_touched(buffer.array, guard.data, start)) is not None:
                return index
        return None

    def address(self, name: str) -> int:
        return self._buffers[name].address

    def write(self, name: str, raw: Raw) -> None:
        self._upload(self.address(name), raw)

    def read(self, name: str) -> Raw:
        return self._download(self.address(name), np.empty(self._buffers[name].array.nbytes, np.uint8))

    def prepare(self, steps: Sequence[Step], slot: int = 0) -> None:
        graphs = self._graphs.setdefault(slot, {})
        while graphs:
            call("cuGraphExecDestroy", graphs.popitem()[1])
        self._commands[slot] = [
            self._copying(step) if isinstance(step, Copy) else self._launch(step) for step in steps
        ]

    def run(self, times: int, slot: int = 0) -> Spans:
        commands, graphs = self._commands[slot], self._graphs[slot]
        count = 2 * times * sum(command.is_timed for command in commands)
        self._events += [call("cuEventCreate", 0) for _ in range(count - len(self._events))]
        events = self._events[:count]
        if times not in graphs:
            graphs[times] = self._graph(commands * times, events)
        started = perf_counter()
        call("cuGraphLaunch", graphs[times], self._stream)
        call("cuStreamSynchronize", self._stream)
        host = perf_counter() - started
        pairs = [*zip(events[::2], events[1::2], strict=True), (events[0], events[-1])]
        *dispatches, whole = (call("cuEventElapsedTime", *pair) / 1e3 for pair in pairs)
        return Spans(dispatches, whole, host)

    def _load(self, kernel: int, cubin: bytes, symbol: str) -> None:
        module = call("cuModuleLoadData", cubin)
        self._functions[kernel] = call("cuModuleGetFunction", module, symbol.encode())

    def _graph(self, commands: list[_Command], events: list[Any]) -> Any:
        unused = iter(events)

        def stamp() -> None:
            flags = cu.CUevent_record_flags.CU_EVENT_RECORD_EXTERNAL
            call("cuEventRecordWithFlags", next(unused), self._stream, flags)

        call("cuStreamBeginCapture", self._stream, cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_GLOBAL)
        for command in commands:
            for step in (stamp, command.enqueue, stamp) if command.is_timed else (command.enqueue,):
                step()
        graph = call("cuStreamEndCapture", self._stream)
        executable = call("cuGraphInstantiate", graph, 0)
        call("cuGraphDestroy", graph)
        call("cuGraphUpload", executable, self._stream)
        call("cuStreamSynchronize", self._stream)
        return executable

    def _copying(self, step: Copy) -> _Command:
        source, destination = self._buffers[step.source], self._buffers[step.destination]
        ends = destination.address + step.offset, source.address
        return _Command(partial(call, "cuMemcpyDtoDAsync", *ends, source.array.nbytes, self._stream), False)

    def _launch(self, step: Dispatch) -> _Command:
        function, interface = self._functions[step.kernel], self._interfaces[step.kernel]
        if step.group_size is None:
            raise InputError(
                f"{interface.entry} needs a `group_size` in its [launch], since CUDA picks none."
            )
        shared = step.local_memory_bytes
        groups = [items // size for items, size in zip(step.items, step.group_size, strict=True)]
        self._require_fit(step.kernel, groups, list(step.group_size), shared)
        call(
            "cuFuncSetAttribute", function, _FUNCTION.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared
        )
        values = [
            (self.address(value.allocation) + value.offset).to_bytes(8, "little")
            if isinstance(value, Memory)
            else value
            for value in step.values
            if isinstance(value, Memory | bytes)
        ]
        for parameter, value in zip(interface.parameters, values, strict=False):
            if parameter.kind == "scalar" and len(value) != parameter.size:
                raise InputError(f"{parameter.name} takes {parameter.size} bytes, but is given {len(value)}.")
        arguments, sizes = [np.frombuffer(value, np.uint8) for value in values], (*groups, *step.group_size)

        def enqueue() -> None:
            pointers = np.array([each.ctypes.data for each in arguments], np.uint64)
            call("cuLaunchKernel", function, *sizes, shared, self._stream, pointers.ctypes.data, 0)

        return _Command(enqueue, True)

    def _require_fit(self, kernel: int, groups: list[int], size: list[int], shared: int) -> None:
        """The driver would only say that an argument is invalid."""
        interface, device = self._interfaces[kernel], self._device.name
        threads = call(
            "cuFuncGetAttribute", _FUNCTION.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, self._functions[kernel]
        )
        block, grid = (
            [attribute(self._handle, f"MAX_{of}_DIM_{axis}") for axis in "XYZ"] for of in ("BLOCK", "GRID")
        )
        room = attribute(self._handle, "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN") - (
            interface.local_memory_bytes or 0
        )
        if prod(size) > threads or any(np.greater(size, block)):
            raise InputError(
                f"{interface.entry}: a workgroup of {size} is too large. Its launch bounds and its registers "
                f"allow {threads} work-items, and {device} takes at most {block}."
            )
        if any(np.greater(groups, grid)):
            raise InputError(
                f"The launch has {groups} workgroups, but {device} takes {grid}. Lower a size with -D."
            )
        if shared > room:
            raise InputError(
                f"{interface.entry} is given {shared:,} bytes of shared memory, but {room:,} are left."
            )

    def _upload(self, address: int, values: NDArray[Any]) -> None:
        call("cuMemcpyHtoDAsync", address, values.ctypes.data, values.nbytes, self._stream)
        call("cuStreamSynchronize", self._stream)

    def _download(self, address: int, values: NDArray[Any]) -> NDArray[Any]:
        call("cuMemcpyDtoH", values.ctypes.data, address, values.nbytes)
        return values
