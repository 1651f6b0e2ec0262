"""Follows a program's Vulkan state, from the messages of layers/vulkan.c. Each `on_` method takes one."""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from isatool.case.binding import distinct_parameters
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface, Parameter
from isatool.compilers.targets import target_of_gpu
from isatool.recording.model import (
    Address,
    CannotRecord,
    Passed,
    Pipeline,
    RecordedDevice,
    RecordedLaunch,
    Span,
)
from isatool.recording.recorder import Recorder, Snapshot
from isatool.recording.vulkan_descriptors import DescriptorSet, SetLayout
from isatool.recording.vulkan_pipelines import CreatedPipeline, ShaderModule, VulkanDevice

_FACTS = struct.Struct("<16xI12x 16x2I8x 20x256s256s4x 24x3I256s440xIf")
"""The subgroup's default size, its range, the driver, the device, and its timestamps."""
_COPY = struct.Struct("<16xQIIQIII4x")
_CPU = 4
_MODULE_OBJECT, _PIPELINE_OBJECT = 15, 19
_WHOLE_SIZE = 2**64 - 1
_PLAIN, _WITH_BASE, _INDIRECT = range(3)
# Some devices keep only 36 bits of a timestamp. No dispatch lasts that many ticks.
_TICKS = 2**36
_UNFINISHED = "The program ended, or reused its command buffer, before the launch was seen to finish."


@dataclass
class _Buffer:
    size: int
    can_be_copied: bool
    memory: int = 0
    offset: int = 0
    address: int = 0


@dataclass
class _Commands:
    sets: dict[int, DescriptorSet | None] = field(default_factory=dict)
    dynamic_offsets: dict[int, dict[tuple[int, int], int]] = field(default_factory=dict)
    constants: bytearray = field(default_factory=lambda: bytearray(256))
    dispatches: list[Pipeline] = field(default_factory=list)
    snapshots: dict[int, Snapshot] = field(default_factory=dict)
    """By the position of their dispatch."""
    was_submitted: bool = False


class VulkanListener:
    """Handles mean something only within their device, which every message names first."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._devices: dict[int, _DeviceState] = {}

    def receive(self, name: str, words: Sequence[int], data: bytes) -> Sequence[int] | None:
        if name == "device":
            return self._add_device(data, *words)
        if name == "gone" and words[0] in self._devices:
            self._devices.pop(words[0]).close()
        if state := self._devices.get(words[0]):
            answer: Sequence[int] | None = getattr(state, f"on_{name}")(data, *words[1:])
            return answer
        if name == "dispatch":
            answer, (_, _, _, number, *_) = self._recorder.pass_over_inherited(), words
            return answer if number else None
        return None

    def close(self) -> None:
        for state in self._devices.values():
            state.close()

    def _add_device(
        self, facts: bytes, handle: int, robust: int, robust_2: int, is_special: int
    ) -> list[int]:
        """Answers whether the layer is to take part, and whether it is to measure."""
        default, least, most, driver, version, vendor, model, kind, padded, has_timestamps, tick = (
            _FACTS.unpack_from(facts)
        )
        name, driver, version = (
            each.partition(b"\0")[0].decode(errors="replace") for each in (padded, driver, version)
        )
        if is_special or not has_timestamps:
            why = (
                "uses protected memory or a group of devices"
                if is_special
                else "has a queue with no timestamps"
            )
            self._recorder.notes[f"Nothing was recorded on {name}, where the program {why}."] = None
            return [False, False]
        target = None if kind == _CPU else target_of_gpu(vendor, model, name)
        device = VulkanDevice(
            RecordedDevice(
                name, f"{driver} {version}".strip(), kind == _CPU, target.name if target else None
            ),
            robustness=1 + bool(robust) + bool(robust and robust_2),
            only_subgroup_size=default or None if least == most else None,
            seconds_per_tick=tick * 1e-9,
        )
        self._devices[handle] = _DeviceState(self._recorder, device)
        return [True, self._recorder.runs_kernels]


class _DeviceState:
    def __init__(self, recorder: Recorder, device: VulkanDevice) -> None:
        self._recorder, self._device = recorder, device
        self._buffers: dict[int, _Buffer] = {}
        self._bound_to: dict[int, set[int]] = defaultdict(set)
        self._modules: dict[int, ShaderModule] = {}
        self._pipelines: dict[int, CreatedPipeline] = {}
        self._set_layouts: dict[int, SetLayout] = {}
        self._layouts: dict[int, list[SetLayout | None]] = {}
        self._sets: dict[int, DescriptorSet] = {}
        self._templates: dict[int, bytes] = {}
        self._commands: dict[int, _Commands] = defaultdict(_Commands)

    def close(self) -> None:
        for handle in list(self._commands):
            self.on_reset(b"", handle)

    def on_buffer(self, _: bytes, handle: int, size: int, can_be_copied: int) -> None:
        self._buffers[handle] = _Buffer(size, bool(can_be_copied))

    def on_bind_memory(self, _: bytes, handle: int, memory: int, offset: int) -> None:
        if buffer := self._buffers.get(handle):
            buffer.memory, buffer.offset = memory, offset
            self._bound_to[memory].add(handle)

    def on_address(self, _: bytes, handle: int, address: int) -> None:
        if buffer := self._buffers.get(handle):
            buffer.address = address

    def on_buffer_gone(self, _: bytes, handle: int) -> None:
        if buffer := self._buffers.pop(handle, None):
            self._bound_to[buffer.memory].discard(handle)

    def on_memory_gone(self, _: bytes, memory: int) -> None:
        for handle in self._bound_to.pop(memory, ()):
            self._buffers.pop(handle, None)

    def on_module(self, spirv: bytes, handle: int) -> None:
        self._modules[handle] = ShaderModule(spirv)

    def on_module_gone(self, _: bytes, handle: int) -> None:
        self._modules.pop(handle, None)

    def on_pipeline(self, entry: bytes, handle: int, module: int, *settings: int) -> None:
        flags, stage_flags, subgroup_size, robustness = settings
        self._pipelines[handle] = CreatedPipeline(
            self._modules[module],
            entry.decode(errors="replace"),
            flags,
            stage_flags,
            subgroup_size,
            robustness,
        )

    def on_specialise(self, value: bytes, handle: int, constant: int) -> None:
        self._pipelines[handle].constants[constant] = value

    def on_pipeline_gone(self, _: bytes, handle: int) -> None:
        self._pipelines.pop(handle, None)

    def on_name(self, name: bytes, kind: int, handle: int) -> None:
        named = self._pipelines.get(handle) if kind == _PIPELINE_OBJECT else self._modules.get(handle)
        if named and kind in (_MODULE_OBJECT, _PIPELINE_OBJECT):
            named.name = name.decode(errors="replace")

    def on_set_layout(self, bindings: bytes, handle: int) -> None:
        self._set_layouts[handle] = SetLayout(bindings)

    def on_binding_flags(self, flags: bytes, handle: int) -> None:
        self._set_layouts[handle].set_flags(memoryview(flags).cast("I"))

    def on_layout(self, sets: bytes, handle: int) -> None:
        self._layouts[handle] = [self._set_layouts.get(each) for each in memoryview(sets).cast("Q")]

    def on_set(self, _: bytes, handle: int, layout: int) -> None:
        self._sets[handle] = DescriptorSet(self._set_layouts[layout])

    def on_write(self, infos: bytes, handle: int, binding: int, element: int) -> None:
        self._sets[handle].write(binding, element, infos)

    def on_copy_sets(self, copies: bytes, _: int) -> None:
        for source, binding, element, to, *place, count in _COPY.iter_unpack(copies):
            self._sets[to].copy_from(self._sets[source], (binding, element), (place[0], place[1]), count)

    def on_template(self, entries: bytes, handle: int) -> None:
        self._templates[handle] = entries

    def on_write_template(self, data: bytes, handle: int, template: int) -> None:
        self._sets[handle].write_by_template(self._templates[template], data)

    def on_push_set(self, _: bytes, handle: int, layout: int, number: int) -> None:
        """The writes that follow name it as set 0. They add to what was pushed before."""
        sets, own = self._commands[handle].sets, self._layouts[layout][number]
        assert own is not None
        pushed = sets.get(number)
        self._sets[0] = sets[number] = pushed if pushed and pushed.layout is own else DescriptorSet(own)
        self._commands[handle].dynamic_offsets.pop(number, None)

    def on_bind_sets(self, sets: bytes, handle: int, first: int) -> None:
        commands = self._commands[handle]
        for number, each in enumerate(memoryview(sets).cast("Q"), first):
            commands.sets[number] = self._sets.get(each) if each else None
            commands.dynamic_offsets.pop(number, None)

    def on_offsets(self, data: bytes, handle: int, first: int, count: int) -> None:
        commands, offsets = self._commands[handle], iter(memoryview(data).cast("I"))
        for number in range(first, first + count):
            if bound := commands.sets[number]:
                commands.dynamic_offsets[number] = dict(
                    zip(bound.layout.dynamic_slots, offsets, strict=False)
                )

    def on_push_constants(self, values: bytes, handle: int, offset: int) -> None:
        constants = self._commands[handle].constants
        constants += bytes(max(offset - len(constants), 0))
        constants[offset : offset + len(values)] = values

    def on_dispatch(
        self, _: bytes, handle: int, bound: int, number: int, kind: int, x: int, y: int, z: int
    ) -> Sequence[int] | None:
        """`number` counts the pipeline's launches if the layer waits for an answer, and else is 0."""
        commands, created = self._commands[handle], self._pipelines.get(bound)
        pipeline = created.in_recording(self._recorder, self._device) if created else self._shader_objects()
        commands.dispatches.append(pipeline)
        if not number:
            return None
        size = x * y * z if kind < _INDIRECT else 0
        if not created or not pipeline.interface or (kind < _INDIRECT and not size):
            return []
        interface = pipeline.interface
        snapshot, answer = self._recorder.plan(
            pipeline, number, size, lambda: self._launch(commands, created, interface, kind, (x, y, z))
        )
        if snapshot:
            commands.snapshots[len(commands.dispatches) - 1] = snapshot
        return answer

    def on_submit(self, _: bytes, handle: int, is_still_running: int) -> None:
        commands = self._commands[handle]
        commands.was_submitted = True
        for pipeline, count in Counter(commands.dispatches).items():
            self._recorder.count(pipeline, dispatches=count)
        while commands.snapshots and (is_still_running or not self._recorder.runs_kernels):
            snapshot = commands.snapshots.pop(next(iter(commands.snapshots)))
            if self._recorder.runs_kernels:
                self._recorder.release(snapshot, "Its command buffer was running twice at once.")
            else:
                self._recorder.keep(snapshot, None)

    def on_timestamps(self, data: bytes, handle: int, first: int) -> None:
        ticks, spent = memoryview(data).cast("Q"), Counter[Pipeline]()
        for pipeline, start, end in zip(
            self._commands[handle].dispatches[first:], ticks[::2], ticks[1::2], strict=False
        ):
            spent[pipeline] += (end - start) % _TICKS
        for pipeline, total in spent.items():
            self._recorder.count(pipeline, seconds=total * self._device.seconds_per_tick)

    def on_snapshot(self, copies: bytes, handle: int, position: int) -> None:
        if snapshot := self._commands[handle].snapshots.pop(position, None):
            self._recorder.keep(snapshot, copies)

    def on_reset(self, _: bytes, handle: int) -> None:
        commands = self._commands.pop(handle, _Commands())
        for snapshot in commands.snapshots.values():
            self._recorder.release(snapshot, _UNFINISHED if commands.was_submitted else None)

    def _shader_objects(self) -> Pipeline:
        def make() -> Pipeline:
            reasons = dict.fromkeys(["It uses a shader object, and only pipelines are recorded."])
            return Pipeline(
                "vulkan", "shader objects", self._device.facts, b"", BuildOptions(), reasons=reasons
            )

        return self._recorder.pipeline((self._device.facts, None), make)

    def _launch(
        self,
        commands: _Commands,
        created: CreatedPipeline,
        interface: KernelInterface,
        kind: int,
        size: tuple[int, ...],
    ) -> RecordedLaunch:
        if kind not in (_PLAIN, _INDIRECT):
            raise CannotRecord(
                "It starts at a workgroup other than the first, or takes its size from an address."
            )
        if not created.uses_sets:
            raise CannotRecord("It takes its descriptors from a buffer or a heap.")
        launch = RecordedLaunch(size, None, {}, set())
        if kind == _INDIRECT:
            launch.indirect = self._span(size[0], size[1], 12)
        if "PhysicalStorageBufferAddresses" in interface.capabilities:
            known = (each for each in self._buffers.values() if each.address)
            launch.addresses = tuple(range(each.address, each.address + each.size) for each in known)
        for parameter in dict.fromkeys(distinct_parameters(interface)):
            if parameter.offset is not None:
                passed = launch.arguments[f"offset{parameter.offset}"] = self._pushed(
                    commands, parameter, launch
                )
                launch.writable |= {passed.span} if isinstance(passed, Address) else set()
            elif parameter.used:
                spans = tuple(self._bound(commands, parameter))
                place = f"set{parameter.set}_binding{parameter.binding}"
                launch.arguments[place] = spans[0] if parameter.count == 1 else spans
                launch.writable.update(spans if parameter.writable else ())
        return launch

    def _pushed(self, commands: _Commands, parameter: Parameter, launch: RecordedLaunch) -> Passed:
        start, size = parameter.offset or 0, parameter.size or 0
        value = bytes(commands.constants[start : start + size]).ljust(size, b"\0")
        if not (launch.addresses and parameter.used) or "float" in str(
            parameter.dtype if parameter.kind == "scalar" else ""
        ):
            return value
        for at in range(0, size - 7, 4):
            number = int.from_bytes(value[at : at + 8], "little")
            for handle, buffer in self._buffers.items():
                if buffer.address and 0 <= number - buffer.address < buffer.size:
                    if size != 8:
                        raise CannotRecord(
                            "It has device addresses in an array or a vector of push constants."
                        )
                    return Address(self._span(handle, number - buffer.address, _WHOLE_SIZE))
        if parameter.kind == "pointer" and any(value):
            raise CannotRecord(f"Its pointer {parameter.name} leads to no buffer of the program's.")
        return value

    def _bound(self, commands: _Commands, parameter: Parameter) -> Iterator[Span]:
        if parameter.kind not in ("buffer", "uniform_buffer"):
            raise CannotRecord(
                f"It uses a {parameter.kind.replace('_', ' ')}, and only buffers are recorded."
            )
        assert parameter.set is not None
        assert parameter.binding is not None
        bound = commands.sets.get(parameter.set)
        declared = bound and bound.layout.bindings.get(parameter.binding)
        if not bound or not declared:
            raise CannotRecord(f"No set was bound for {parameter.name}.")
        if declared.may_change_later or parameter.count is None:
            raise CannotRecord(
                f"{parameter.name} is bindless: its descriptors may be missing, or change later."
            )
        held, dynamic = bound.buffers(), commands.dynamic_offsets.get(parameter.set, {})
        for slot in ((parameter.binding, element) for element in range(parameter.count)):
            handle, offset, size = held.get(slot, (0, 0, 0))
            if handle not in self._buffers:
                raise CannotRecord(f"{parameter.name} is a null descriptor, or an inline uniform block.")
            size = self._buffers[handle].size - offset if size == _WHOLE_SIZE else size
            yield self._span(handle, offset + dynamic.get(slot, 0), size)

    def _span(self, handle: int, offset: int, size: int) -> Span:
        """A copy must be valid, or the layer would harm the program."""
        buffer = self._buffers.get(handle)
        if buffer is None or not buffer.memory:
            raise CannotRecord("It uses a sparse buffer, or one that is gone.")
        if self._recorder.runs_kernels and not buffer.can_be_copied:
            raise CannotRecord("It uses a buffer that cannot be copied.")
        size = min(size, buffer.size - offset)
        if size <= 0:
            raise CannotRecord("It binds an empty range of a buffer.")
        return Span(buffer.memory, buffer.offset + offset, size, handle, offset)
