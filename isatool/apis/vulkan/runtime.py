"""The runtime protocol on Vulkan."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import vulkan as vk

from isatool.apis.protocol import Prebuilt, Spans
from isatool.apis.vulkan.commands import Command, Queue, Recorder, Workload, dispatch
from isatool.apis.vulkan.descriptors import Descriptor, binder
from isatool.apis.vulkan.device import open_device, requirements
from isatool.apis.vulkan.images import Image, create_sampler
from isatool.apis.vulkan.memory import ADDRESS_USAGE, ON_HOST, Buffer, device_memory_bytes
from isatool.apis.vulkan.names import USAGES
from isatool.apis.vulkan.needs import FOR_VARIANTS
from isatool.apis.vulkan.physical import physical_devices
from isatool.apis.vulkan.pipeline import Pipeline, create_pipeline
from isatool.base.errors import InputError, Unsupported
from isatool.case.contents import GUARD_BYTES, first_touched, guard_of
from isatool.case.interface import KernelInterface, Parameter, ParameterKind
from isatool.case.model import Array, Sampler
from isatool.case.steps import Copy, Dispatch, Memory, Single, Step, elements_of
from isatool.case.storage import Raw
from isatool.languages.spirv.shader import Shader
from isatool.results.device import Device

_USAGES = {kind: ADDRESS_USAGE if kind == "pointer" else getattr(vk, name) for kind, name in USAGES.items()}


def devices() -> list[Device]:
    return [
        Device(
            api="vulkan",
            name=physical.name,
            kind=physical.kind,
            driver=physical.driver_name,
            driver_version=physical.driver_info,
            vendor_id=physical.vendor_id,
            pci_id=physical.device_id if physical.kind == "gpu" else None,
            uuid=physical.uuid,
            pci_address=physical.pci_address,
            memory_bytes=device_memory_bytes(physical.handle),
            subgroup_sizes=physical.subgroup_sizes or (physical.default_subgroup_size,),
        )
        for physical in physical_devices()
    ]


class VulkanRuntime:
    """The Vulkan objects that it creates live until its worker ends."""

    def __init__(self, position: int, kernels: Sequence[Shader], for_variants: bool = False) -> None:
        self._device = open_device(physical_devices()[position], kernels, FOR_VARIANTS * for_variants)
        self._for_variants = for_variants
        self._queue = Queue(self._device)
        self._shaders = list(kernels)
        self._pipelines: dict[int, Pipeline] = {}
        self._arrays: dict[str, Array] = {}
        self._memory: dict[str, Any] = {}
        self._sampler = cache(partial(create_sampler, self._device))
        self._commands: dict[int, list[Command]] = {}
        self._workloads: dict[int, Workload] = {}

    def build(self, kernel: int) -> KernelInterface:
        self._pipelines[kernel] = create_pipeline(self._device, self._shaders[kernel])
        return self._shaders[kernel].interface

    def build_another(self, code: Shader, prebuilt: Prebuilt | None = None) -> tuple[int, KernelInterface]:
        needed = {name for _, name in requirements(self._device.physical, [code]).features}
        if self._for_variants and (lacking := needed - self._device.features):
            raise Unsupported(f"{code.name} needs what the original does not: {', '.join(sorted(lacking))}.")
        kernel = len(self._shaders)
        self._shaders.append(code)
        self._pipelines[kernel] = create_pipeline(
            self._device, code, prebuilt.binary.data if prebuilt else b""
        )
        return kernel, code.interface

    def allocate(
        self, name: str, array: Array, uses: frozenset[ParameterKind], guarded: bool = False
    ) -> bool:
        usage = sum({_USAGES[use] for use in uses})
        if self._for_variants and "buffer" in uses and "bufferDeviceAddress" in self._device.features:
            usage |= ADDRESS_USAGE
        memory: Buffer | Image
        if array.image is None:
            guard_bytes = GUARD_BYTES if guarded and "pointer" in uses else 0
            memory = Buffer(self._device, array.nbytes, usage, guard_bytes=guard_bytes)
            if memory.guard_bytes:
                self._upload(partial(memory.record_guard_copy, upload=True), guard_of(array).data.cast("B"))
        else:
            memory = Image(self._device, name, array.image, array.shape[0], array.shape[1], usage)
            self._queue.run_once(memory.record_first_layout)
        self._arrays[name], self._memory[name] = array, memory
        return memory.device_local

    def free(self, name: str) -> None:
        for slot in self._commands:
            self.prepare([], slot)
        self._memory.pop(name).destroy()

    def swap(self, name: str, other: str) -> None:
        self._memory[name], self._memory[other] = self._memory[other], self._memory[name]

    def copy(self, source: str, destination: str) -> None:
        self._queue.run_once(self._copier(Copy(source, destination)))

    def address(self, name: str) -> int:
        if "bufferDeviceAddress" not in self._device.features:
            raise InputError(f"The case gives the address of {name}, but its shaders can follow no address.")
        return int(self._memory[name].address())

    def write(self, name: str, raw: Raw) -> None:
        self._upload(self._memory[name].record_upload, raw.data)

    def read(self, name: str) -> Raw:
        return self._download(self._memory[name].record_download, self._arrays[name].nbytes)

    def overrun(self, name: str) -> int | None:
        memory = self._memory[name]
        if not isinstance(memory, Buffer) or not memory.guard_bytes:
            return None
        guard = self._download(partial(memory.record_guard_copy, upload=False), memory.guard_bytes)
        return first_touched(self._arrays[name], guard.data, memory.nbytes)

    def prepare(self, steps: Sequence[Step], slot: int = 0) -> None:
        if slot not in self._workloads:
            self._workloads[slot] = Workload(self._queue, lambda times: self._commands[slot] * times)
        self._workloads[slot].close()
        self._commands[slot] = [
            Command(self._copier(step)) if isinstance(step, Copy) else self._dispatch(step) for step in steps
        ]

    def run(self, times: int, slot: int = 0) -> Spans:
        return self._workloads[slot].run(times)

    def submit(self) -> None:
        """Runs the steps once, with no timestamps."""

        def record(commands: Any) -> None:
            for recorder in (each for command in self._commands[0] for each in command if each):
                recorder(commands)

        self._queue.run_once(record)

    def close(self) -> None:
        self._device.close()

    def _copier(self, step: Copy) -> Recorder:
        record = partial(self._memory[step.destination].record_copy_from, source=self._memory[step.source])
        return partial(record, offset=step.offset) if step.offset else record

    def _upload(self, record: Callable[[Any, Buffer], None], data: bytes | memoryview) -> None:
        staging = Buffer(self._device, len(data), preferences=ON_HOST)
        staging.mapped()[:] = data
        self._queue.run_once(lambda commands: record(commands, staging))
        staging.destroy()

    def _download(self, record: Callable[[Any, Buffer], None], nbytes: int) -> Raw:
        staging = Buffer(self._device, nbytes, preferences=ON_HOST)
        self._queue.run_once(lambda commands: record(commands, staging))
        data = np.frombuffer(staging.mapped(), np.uint8).copy()
        staging.destroy()
        return data

    def _dispatch(self, step: Dispatch) -> Command:
        pipeline, interface = self._pipelines[step.kernel], self._shaders[step.kernel].interface
        pushed = bytearray(interface.push_constant_bytes)
        descriptors: list[Descriptor] = []
        for parameter, value in zip(interface.parameters, step.values, strict=True):
            if parameter.offset is None:
                descriptors += (self._descriptor(parameter, *each) for each in enumerate(elements_of(value)))
                continue
            if isinstance(value, Memory):
                value = (self.address(value.allocation) + value.offset).to_bytes(8, "little")
            assert isinstance(value, bytes)
            pushed[parameter.offset : parameter.offset + len(value)] = value
        bind = binder(self._device, pipeline, descriptors, bytes(pushed))
        return dispatch(self._device, bind, self._groups(step))

    def _descriptor(self, parameter: Parameter, element: int, value: Single) -> Descriptor:
        if isinstance(value, Memory):
            sampler = value.sampler and self._sampler(value.sampler)
            return Descriptor(parameter, self._memory[value.allocation], sampler, element, value)
        if isinstance(value, Sampler):
            return Descriptor(parameter, None, self._sampler(value), element)
        assert isinstance(value, bytes)
        block = Buffer(self._device, len(value), _USAGES[parameter.kind])
        self._upload(block.record_upload, value)
        return Descriptor(parameter, block, element=element)

    def _groups(self, step: Dispatch) -> tuple[int, int, int]:
        assert step.group_size is not None
        x, y, z = (items // size for items, size in zip(step.items, step.group_size, strict=True))
        most = list(self._device.physical.limits.maxComputeWorkGroupCount)
        if x > most[0] or y > most[1] or z > most[2]:
            raise InputError(
                f"The launch has {[x, y, z]} workgroups, but {self._device.physical.name} takes {most}. "
                "Lower a size with -D, or spread it over more dimensions."
            )
        return x, y, z
