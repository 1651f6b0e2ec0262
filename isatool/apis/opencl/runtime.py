"""The runtime protocol on OpenCL."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import prod
from time import perf_counter
from typing import Any, cast

import pyopencl as cl
from numpy.typing import NDArray
from pyopencl._cl import _Program

from isatool.apis.opencl.devices import describe, opencl_devices
from isatool.apis.opencl.include_links import linked_includes
from isatool.apis.opencl.memory import DeviceArray, create_sampler
from isatool.apis.opencl.program import build_program, kernel_names, reflect
from isatool.apis.protocol import Spans
from isatool.apis.timestamps import spans_of
from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions, choose_entry
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array, LocalMemory, Sampler
from isatool.case.steps import Copy, Dispatch, Memory, Size, Step, Value
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.results.device import Device


def devices() -> list[Device]:
    return [describe(device) for device in opencl_devices()]


class OpenClRuntime:
    """Its queue is in order, which puts a full barrier between any two commands."""

    def __init__(self, position: int, kernels: Sequence[OpenClProgram]) -> None:
        self._device = opencl_devices()[position]
        self._context = cl.Context([self._device])
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(self._context, self._device, profiling)
        self._code = list(kernels)
        self._programs: dict[tuple[str, str], _Program] = {}
        self._built: dict[int, tuple[_Program, KernelInterface]] = {}
        self._arrays: dict[str, DeviceArray] = {}
        # A kernel does not keep its arguments alive.
        self._sampler = cache(partial(create_sampler, self._context))
        self._steps: list[Callable[[], cl.Event | None]] = []

    def build(self, kernel: int) -> KernelInterface:
        code = self._code[kernel]
        key = (code.text, code.options)
        if key not in self._programs:
            with linked_includes(code.options) as options:
                self._programs[key] = build_program(self._context, code.name, code.text, options)
        program = self._programs[key]
        entry = choose_entry(kernel_names(program), BuildOptions(entry=code.entry), code.name)
        interface = reflect(cl.Kernel(program, entry), self._device)
        self._built[kernel] = (program, interface)
        return interface

    def build_another(self, code: OpenClProgram) -> int:
        self._code.append(code)
        self.build(len(self._code) - 1)
        return len(self._code) - 1

    def subgroup_size(self, kernel: int, group_size: Size) -> int:
        """Only a driver that keeps several builds of a kernel is asked."""
        program, interface = self._built[kernel]
        query = cl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE
        return cast(
            int, cl.Kernel(program, interface.entry).get_sub_group_info(self._device, query, group_size)
        )

    def allocate(
        self, name: str, array: Array, uses: frozenset[ParameterKind], guarded: bool = False
    ) -> bool:
        self._arrays[name] = DeviceArray(self._queue, name, array, uses, guarded)
        return True

    def free(self, name: str) -> None:
        self._steps = []
        self._arrays.pop(name).release()

    def swap(self, name: str, other: str) -> None:
        self._arrays[name], self._arrays[other] = self._arrays[other], self._arrays[name]

    def copy(self, source: str, destination: str) -> None:
        self._arrays[destination].enqueue_copy_from(self._arrays[source])
        self._queue.finish()

    def overrun(self, name: str) -> int | None:
        return self._arrays[name].overrun()

    def write(self, name: str, values: NDArray[Any]) -> None:
        self._arrays[name].write(values)

    def read(self, name: str) -> NDArray[Any]:
        return self._arrays[name].read()

    def prepare(self, steps: Sequence[Step]) -> None:
        self._steps = [
            partial(self._arrays[step.destination].enqueue_copy_from, self._arrays[step.source])
            if isinstance(step, Copy)
            else self._dispatch(step)
            for step in steps
        ]

    def run(self, times: int) -> Spans:
        started = perf_counter()
        events = [step() for _ in range(times) for step in self._steps]
        self._queue.finish()
        host = perf_counter() - started
        profiles = [event.profile for event in events if event is not None]
        ticks = [tick for profile in profiles for tick in (profile.start, profile.end)]
        return spans_of(ticks, host, nanoseconds_per_tick=1, valid_bits=64)

    def _dispatch(self, step: Dispatch) -> Callable[[], cl.Event]:
        """Each dispatch has its own kernel object, so that no argument is set while the clock runs."""
        program, interface = self._built[step.kernel]
        kernel = cl.Kernel(program, interface.entry)
        for index, (parameter, value) in enumerate(zip(interface.parameters, step.values, strict=True)):
            try:
                kernel.set_arg(index, self._argument(value))
            except cl.LogicError as error:
                raise InputError(f"{interface.entry} does not take this {parameter.name}: {error}") from None
        self._require_fit(kernel, step)
        return partial(cl.enqueue_nd_range_kernel, self._queue, kernel, step.items, step.group_size)

    def _argument(self, value: Value) -> Any:
        match value:
            case Memory(name):
                return self._arrays[name].handle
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
        local = sum(value.nbytes for value in step.values if isinstance(value, LocalMemory))
        if local > device.local_mem_size:
            raise InputError(
                f"{kernel.function_name} is given {local:,} bytes of local memory, "
                f"but {device.name} has {device.local_mem_size:,}."
            )
