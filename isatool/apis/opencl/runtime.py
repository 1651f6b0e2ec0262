"""The runtime protocol on OpenCL."""

from collections.abc import Sequence
from functools import cache, partial
from math import prod
from typing import Any, cast

import pyopencl as cl
from pyopencl._cl import _Program

from isatool.apis.opencl.device import describe, opencl_devices
from isatool.apis.opencl.memory import DeviceArray, create_sampler
from isatool.apis.opencl.program import kernel_names, reflect
from isatool.apis.opencl.queue import Enqueue, OpenClQueue, event_spans
from isatool.apis.protocol import Prebuilt, Spans
from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions, choose_entry
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array, LocalMemory, Sampler
from isatool.case.steps import Copy, Dispatch, Memory, Size, Step, Value
from isatool.case.storage import Raw
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.results.device import Device


def devices() -> list[Device]:
    return [describe(device) for device in opencl_devices()]


class OpenClRuntime:
    def __init__(self, position: int, kernels: Sequence[OpenClProgram]) -> None:
        self._queue = OpenClQueue(position)
        self._device = self._queue.device
        self._code = list(kernels)
        self._built: dict[int, tuple[_Program, KernelInterface]] = {}
        self._arrays: dict[str, DeviceArray] = {}
        # A kernel does not keep its arguments alive.
        self._sampler = cache(partial(create_sampler, self._queue.context))
        self._steps: dict[int, list[Enqueue]] = {}

    def build(self, kernel: int) -> KernelInterface:
        return self._take(kernel, self._queue.program(self._code[kernel]))

    def take_entries(self, kernels: Sequence[OpenClProgram]) -> None:
        """Puts these in the place of its kernels. A program that it has built is not built again."""
        self._code = list(kernels)
        for kernel in range(len(kernels)):
            self.build(kernel)

    def build_another(
        self, code: OpenClProgram, prebuilt: Prebuilt | None = None
    ) -> tuple[int, KernelInterface]:
        kernel = len(self._code)
        self._code.append(code)
        if prebuilt is None:
            # A driver dumps only what it builds, so an equal source is built again.
            return kernel, self._take(kernel, self._queue.build(code))
        # A program that is made from a binary need not know its parameters.
        self._built[kernel] = self._queue.build(code, prebuilt.binary.data), prebuilt.interface
        return kernel, prebuilt.interface

    def subgroup_size(self, kernel: int, group_size: Size) -> int:
        """It is called only for drivers that compile a kernel at several SIMD widths."""
        program, interface = self._built[kernel]
        query = cl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE
        return cast(
            int, cl.Kernel(program, interface.entry).get_sub_group_info(self._device, query, group_size)
        )

    def allocate(
        self, name: str, array: Array, uses: frozenset[ParameterKind], guarded: bool = False
    ) -> bool:
        if "pointer" in uses:
            raise _no_address(name)
        self._arrays[name] = DeviceArray(self._queue.handle, name, array, uses, guarded)
        return True

    def free(self, name: str) -> None:
        self._steps.clear()
        self._arrays.pop(name).release()

    def swap(self, name: str, other: str) -> None:
        self._arrays[name], self._arrays[other] = self._arrays[other], self._arrays[name]

    def copy(self, source: str, destination: str) -> None:
        self._arrays[destination].enqueue_copy_from(self._arrays[source])
        self._queue.handle.finish()

    def overrun(self, name: str) -> int | None:
        return self._arrays[name].overrun()

    def address(self, name: str) -> int:
        raise _no_address(name)

    def write(self, name: str, raw: Raw) -> None:
        self._arrays[name].write(raw)

    def read(self, name: str) -> Raw:
        return self._arrays[name].read()

    def prepare(self, steps: Sequence[Step], slot: int = 0) -> None:
        self._steps[slot] = [
            partial(self._arrays[step.destination].enqueue_copy_from, self._arrays[step.source], step.offset)
            if isinstance(step, Copy)
            else self._dispatch(step)
            for step in steps
        ]

    def run(self, times: int, slot: int = 0) -> Spans:
        return event_spans(*self._queue.submit(self._steps[slot] * times))

    def submit(self) -> None:
        """Runs the steps once, and reads no timestamps."""
        self._queue.submit(self._steps[0])

    def close(self) -> None:
        self._built.clear()

    def _take(self, kernel: int, program: _Program) -> KernelInterface:
        code = self._code[kernel]
        entry = choose_entry(kernel_names(program), BuildOptions(entry=code.entry), code.name)
        interface = reflect(cl.Kernel(program, entry), self._device)
        self._built[kernel] = (program, interface)
        return interface

    def _dispatch(self, step: Dispatch) -> Enqueue:
        program, interface = self._built[step.kernel]
        kernel = cl.Kernel(program, interface.entry)
        for index, (parameter, value) in enumerate(zip(interface.parameters, step.values, strict=True)):
            try:
                kernel.set_arg(index, self._argument(value))
            except cl.LogicError as error:
                raise InputError(f"{interface.entry} does not take this {parameter.name}: {error}") from None
        self._require_fit(kernel, step)
        return self._queue.launcher(kernel, step.items, step.group_size)

    def _argument(self, value: Value) -> Any:
        match value:
            case Memory():
                return self._arrays[value.allocation].argument(value)
            case LocalMemory(nbytes):
                return cl.LocalMemory(nbytes)
            case Sampler():
                return self._sampler(value)
        return value

    def _require_fit(self, kernel: cl.Kernel, step: Dispatch) -> None:
        device, size = self._device, step.group_size or (1,)
        limits = device.max_work_item_sizes
        if prod(size) > device.max_work_group_size or any(a > b for a, b in zip(size, limits, strict=False)):
            raise InputError(
                f"{kernel.function_name}: a workgroup of {list(size)} is too large for {device.name}, which "
                f"takes {device.max_work_group_size} work-items and at most {limits}."
            )
        local = step.local_memory_bytes
        if local > device.local_mem_size:
            raise InputError(
                f"{kernel.function_name} is given {local:,} bytes of local memory, "
                f"but {device.name} has {device.local_mem_size:,}."
            )


def _no_address(name: str) -> InputError:
    return InputError(f"The case gives the address of {name}, but an OpenCL buffer has none. Pass a view.")
