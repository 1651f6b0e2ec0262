"""The statements of a Vulkan reproducer. They call host/vulkan.h."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from isatool.case.interface import SPEC_FORMATS, KernelInterface, ParameterKind
from isatool.case.model import Array, Sampler
from isatool.case.steps import Dispatch, Memory, Single, elements_of
from isatool.compilers.shaderc import load_shader
from isatool.drivers.vulkan.capabilities import BASIC, FeatureGroup
from isatool.drivers.vulkan.needs import bindings_of, wanted_by
from isatool.drivers.vulkan.shader import Shader
from isatool.workflows.bug.reproducer.c_text import sized_bytes, string, word
from isatool.workflows.bug.reproducer.host_api import Built, Kernel

HEADER, LIBRARY = "vulkan.h", "-lvulkan"

_DESCRIPTORS = {
    "buffer": "STORAGE_BUFFER",
    "combined_image": "COMBINED_IMAGE_SAMPLER",
    "acceleration_structure": "ACCELERATION_STRUCTURE_KHR",
}
"""Those whose names are not the kind's."""
_USAGES: dict[ParameterKind, str] = {
    "buffer": "VK_BUFFER_USAGE_STORAGE_BUFFER_BIT",
    "uniform_buffer": "VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT",
    "pointer": "VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT",
    "storage_image": "VK_IMAGE_USAGE_STORAGE_BIT",
    "sampled_image": "VK_IMAGE_USAGE_SAMPLED_BIT",
    "combined_image": "VK_IMAGE_USAGE_SAMPLED_BIT",
}
_ADDRESSING = {
    "edge": "CLAMP_TO_EDGE",
    "border": "CLAMP_TO_BORDER",
    "repeat": "REPEAT",
    "mirror": "MIRRORED_REPEAT",
}
# In the name of a structure type, a number is a word of its own unless it is the width of a type.
_WORD_OF_A_NAME = re.compile(r"[A-Z][a-z]+(?:8|16|64)?|[A-Z]+(?![a-z])|\d")


def build(kernel: Kernel, stem: str, folder: Path) -> Built:
    shader = load_shader(kernel.source, kernel.options)
    fields = [
        f".path = {string(f'{stem}.spv')}, .entry = {string(shader.interface.entry)},",
        f".subgroup_size = {shader.simd or 0}, .push_bytes = {shader.interface.push_constant_bytes},",
        *(f".bindings[{index}] = {{{each}}}," for index, each in enumerate(_bindings(shader.interface))),
        *(f".constants[{index}] = {{{each}}}," for index, each in enumerate(_constants(shader.interface))),
    ]
    statements = [f"static Kernel {kernel.variable} = {{", *(f"    {field}" for field in fields), "};"]
    return Built(
        ["choose_device();", *_enabling(shader)],
        [*statements, f"build(&{kernel.variable});"],
        {f"{stem}.spv": shader.spirv},
    )


def interface(kernel: Kernel) -> KernelInterface:
    return load_shader(kernel.source, kernel.options).interface


def memory(described: str, array: Array, uses: frozenset[ParameterKind]) -> str:
    usage = " | ".join(sorted({_USAGES[use] for use in uses}))
    if array.image is None:
        return f"buffer({described}, {usage or 0})"
    element = np.dtype(array.type)
    channels = "".join(f"{channel}{8 * element.itemsize}" for channel in "RGBA"[: array.image.channels])
    numbers = "UNORM" if array.image.normalized else {"f": "SFLOAT", "i": "SINT", "u": "UINT"}[element.kind]
    shape = f"{array.shape[1]}, {array.shape[0]}"
    return f"image({described}, {shape}, VK_FORMAT_{channels}_{numbers}, {usage or _USAGES['sampled_image']})"


def dispatch(
    kernel: Kernel, interface: KernelInterface, step: Dispatch, memories: dict[str, str]
) -> list[str]:
    groups = (items // size for items, size in zip(step.items, step.group_size or (), strict=True))
    lines = [f"dispatch(&{kernel.variable}, {', '.join(map(str, groups))});"]
    # HLSL gives a binding its image and its sampler as two parameters.
    bound: dict[str, dict[str, str]] = {}
    for parameter, value in zip(interface.parameters, step.values, strict=True):
        if parameter.offset is not None:
            if isinstance(value, Memory):
                call = f"push_address({parameter.offset}, {memories[value.name]})"
            else:
                assert isinstance(value, bytes)
                call = f"push_bytes({parameter.offset}, {sized_bytes(value)})"
            lines.append(f"{call}; /* {word(parameter.name)} */")
            continue
        for element, single in enumerate(elements_of(value)):
            place = f"{parameter.set}, {parameter.binding}, {element}"
            bound.setdefault(place, {"memory": "NULL", "sampler": "0"}).update(_descriptor(single, memories))
    return [
        *lines,
        *(f"bind({place}, {parts['memory']}, {parts['sampler']});" for place, parts in bound.items()),
    ]


def _descriptor(value: Single, memories: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Its memory and its sampler, where it has them."""
    if isinstance(value, bytes):
        yield "memory", f"block({sized_bytes(value)})"
    elif isinstance(value, Memory):
        yield "memory", memories[value.name]
    if isinstance(sampler := value.sampler if isinstance(value, Memory) else value, Sampler):
        modes = f"VK_FILTER_{sampler.filter.upper()}, VK_SAMPLER_ADDRESS_MODE_{_ADDRESSING[sampler.address]}"
        yield "sampler", f"sampler({modes}, {sampler.normalized:d})"


def structure_type(group: FeatureGroup) -> str:
    """After `VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_`."""
    return "_".join(_WORD_OF_A_NAME.findall(group.struct)).upper()


def _enabling(shader: Shader) -> Iterator[str]:
    """Exactly the features that the listing was made with: some change the code."""
    for group, names in wanted_by(shader):
        if group.core is None:
            yield from (f"enable_extension({string(name)});" for name in group.extensions)
        for name in names:
            if group == BASIC:
                yield f"FEATURE(Features2, FEATURES_2, features.{name});"
            else:
                yield f"FEATURE({group.struct}, {structure_type(group)}, {name});"


def _bindings(interface: KernelInterface) -> list[str]:
    return [
        f"{number}, {binding}, VK_DESCRIPTOR_TYPE_{_DESCRIPTORS.get(kind, kind.upper())}, {count}"
        for (number, binding), (kind, count) in bindings_of(interface).items()
    ]


def _constants(interface: KernelInterface) -> list[str]:
    return [
        f"{constant.id}, {sized_bytes(struct.pack(SPEC_FORMATS[constant.dtype], constant.value))}"
        for constant in interface.spec_constants
        if constant.overridden
    ]
