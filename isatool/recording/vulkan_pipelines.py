"""A program's compute pipeline, as the shader and the build options of a case."""

import hashlib
import struct
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.case.interface import SPEC_FORMATS, SpecConstant
from isatool.languages.spirv.module import Malformed, source_file
from isatool.languages.spirv.reflect import reflect
from isatool.recording.model import Pipeline, RecordedDevice
from isatool.recording.recorder import Recorder

_VARYING_SUBGROUPS, _FULL_SUBGROUPS = 1, 2
_NOT_ROBUST, _ROBUST_2 = 1, 3
_WITHOUT_SETS = 0x20000000 | 1 << 36
_SUBGROUP_CAPABILITIES = ("GroupNonUniform", "Subgroup", "CooperativeMatrix")


@dataclass
class ShaderModule:
    spirv: bytes
    name: str = ""


@dataclass
class VulkanDevice:
    facts: RecordedDevice
    robustness: int
    """That of a pipeline that states none, as a VkPipelineRobustnessBufferBehavior."""
    only_subgroup_size: int | None
    seconds_per_tick: float


@dataclass
class CreatedPipeline:
    """It is read only when it is first launched, since most of a library's never are."""

    module: ShaderModule
    entry: str
    flags: int
    stage_flags: int
    subgroup_size: int
    robustness: int
    constants: dict[int, bytes] = field(default_factory=dict)
    name: str = ""
    recorded: Pipeline | None = None

    @property
    def uses_sets(self) -> bool:
        """False if it takes descriptors from a buffer or a heap."""
        return not self.flags & _WITHOUT_SETS

    def in_recording(self, recorder: Recorder, device: VulkanDevice) -> Pipeline:
        if self.recorded is None:
            robustness = self.robustness or device.robustness
            settings = (
                self.entry,
                self.stage_flags,
                self.subgroup_size,
                robustness,
                *sorted(self.constants.items()),
            )
            key = device.facts, self.module.spirv, self.name, settings
            self.recorded = recorder.pipeline(key, lambda: self._described(device, robustness))
        return self.recorded

    def _described(self, device: VulkanDevice, robustness: int) -> Pipeline:
        spirv = self.module.spirv
        pipeline = Pipeline("vulkan", self._name(), device.facts, spirv, BuildOptions())
        try:
            defaults = reflect(spirv, BuildOptions(entry=self.entry), "Its module")
            given = (each for each in defaults.spec_constants if each.id in self.constants)
            spec = {each.id: _value(each, self.constants[each.id]) for each in given}
            pipeline.interface = reflect(spirv, BuildOptions(entry=self.entry, spec=spec), "Its module")
        except InputError as error:
            pipeline.reasons[str(error)] = None
            return pipeline
        features = {
            "full-subgroups": self.stage_flags & _FULL_SUBGROUPS,
            "varying-subgroups": self.stage_flags & _VARYING_SUBGROUPS,
            "robust2": robustness == _ROBUST_2,
        }
        # A program takes a device's only subgroup size for granted, so the case has to ask for it.
        assumes_size = any(each.startswith(_SUBGROUP_CAPABILITIES) for each in defaults.capabilities)
        assumed = device.only_subgroup_size if assumes_size and not features["varying-subgroups"] else None
        pipeline.options = BuildOptions(
            entry=self.entry,
            spec=spec,
            simd=self.subgroup_size or assumed,
            robust=robustness != _NOT_ROBUST,
            features=[name for name, is_on in features.items() if is_on],
        )
        return pipeline

    def _name(self) -> str:
        try:
            file = PurePosixPath(source_file(self.module.spirv).replace("\\", "/")).stem
        except Malformed:
            file = ""
        entry = self.entry if self.entry != "main" else ""
        unnamed = f"shader_{hashlib.sha256(self.module.spirv).hexdigest()[:8]}"
        return self.name or self.module.name or entry or file or unnamed


def _value(constant: SpecConstant, given: bytes) -> str:
    """A float is given by its bits, so that it is exact."""
    form = SPEC_FORMATS[constant.dtype]
    given = given.ljust(8, b"\0")[: struct.calcsize(form)]
    if "float" in constant.dtype:
        return hex(int.from_bytes(given, "little"))
    (number,) = struct.unpack(form, given)
    return str(int(bool(number)) if constant.dtype == "bool" else number)
