"""The features and bindings that a shader needs from a Vulkan device. This module loads no driver."""

from collections.abc import Iterator

from isatool.case.interface import KernelInterface, ParameterKind
from isatool.languages.spirv import capabilities
from isatool.languages.spirv.capabilities import Need
from isatool.languages.spirv.shader import Shader

BY_NAME = {capability.name: capability for capability in capabilities.CAPABILITIES.values()}
FOR_VARIANTS = [
    capabilities.SUBGROUP_SIZE_CONTROL,
    *filter(None, (BY_NAME[name].need for name in ("PhysicalStorageBufferAddresses", "Int64"))),
]
"""What an edit may add to a shader. These only permit, so they do not change the original's code."""


def bindings_of(interface: KernelInterface) -> dict[tuple[int, int], tuple[ParameterKind, int]]:
    """Maps each set and binding to its kind and number of descriptors. Aliased blocks share a binding."""
    bound: dict[tuple[int, int], tuple[ParameterKind, int]] = {}
    for parameter in interface.parameters:
        if parameter.set is not None and parameter.binding is not None:
            count = parameter.descriptors
            kind, other_count = bound.get((parameter.set, parameter.binding), (parameter.kind, count))
            # HLSL declares a combined image as a texture and a sampler at one binding.
            kind = kind if kind == parameter.kind else "combined_image"
            bound[parameter.set, parameter.binding] = kind, max(count, other_count)
    return bound


def wanted_by(shader: Shader) -> list[Need]:
    """Returns every feature that is enabled for the shader if the device has it."""
    implied = [need for name in shader.interface.capabilities for need in capabilities.IMPLIED.get(name, ())]
    return [*capabilities.UNDECLARED, *implied, *(need for _, need in required_by(shader))]


def required_by(shader: Shader) -> Iterator[tuple[str, Need]]:
    for name in shader.interface.capabilities:
        if name in BY_NAME and (need := BY_NAME[name].need):
            yield name, need
    for name in shader.interface.extensions:
        if name in capabilities.EXTENSIONS:
            yield name, capabilities.EXTENSIONS[name]
    if shader.robust:
        yield "--robust", capabilities.ROBUST_ACCESS
    if shader.simd:
        yield "--simd", capabilities.SUBGROUP_SIZE_CONTROL
    for name in shader.features:
        yield f"the feature {name}", capabilities.FEATURES[name]


def stage_flags(shader: Shader) -> dict[str, int]:
    """Returns the pipeline stage's flags, whose names the binding lacks. A required size cannot vary."""
    flags = {}
    if "varying-subgroups" in shader.features and not shader.simd:
        flags["VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT"] = 1
    if "full-subgroups" in shader.features:
        flags["VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT"] = 2
    return flags
