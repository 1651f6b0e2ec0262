"""The statements of a Vulkan reproducer. They call vulkan.h."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

from isatool.apis.reproducer import HostCode, HostKernel, address_of, sized_bytes, string, word
from isatool.apis.vulkan.names import USAGES, descriptor_type, image_format, sampler_modes
from isatool.apis.vulkan.needs import bindings_of, stage_flags, wanted_by
from isatool.case.interface import SPEC_FORMATS, KernelInterface, ParameterKind
from isatool.case.model import Array, Sampler
from isatool.case.steps import Dispatch, Memory, Single, elements_of
from isatool.languages.spirv.capabilities import BASIC, FEATURES, FeatureGroup
from isatool.languages.spirv.shader import Shader

HEADER = Path(__file__).with_name("vulkan.h")
COMPILER, LIBRARIES = "cc", "-lvulkan"

# In the name of a structure type, a number is a word of its own unless it is the width of a type.
_WORD_OF_A_NAME = re.compile(r"[A-Z][a-z]+(?:8|16|64)?|[A-Z]+(?![a-z])|\d")


def build(kernel: HostKernel[Shader], stem: str, folder: Path) -> HostCode:
    shader = kernel.code
    fields = [
        f".path = {string(f'{stem}.spv')}, .entry = {string(shader.interface.entry)},",
        f".subgroup_size = {shader.simd or 0}, .push_bytes = {shader.interface.push_constant_bytes},",
        *([f".stage_flags = {' | '.join(flags)},"] if (flags := stage_flags(shader)) else []),
        *(f".bindings[{index}] = {{{each}}}," for index, each in enumerate(_bindings(shader.interface))),
        *(f".constants[{index}] = {{{each}}}," for index, each in enumerate(_constants(shader.interface))),
    ]
    statements = [f"static Kernel {kernel.variable} = {{", *(f"    {field}" for field in fields), "};"]
    return HostCode(
        ["choose_device();", *_enabling(shader)],
        [*statements, f"build(&{kernel.variable});"],
        {f"{stem}.spv": shader.spirv},
    )


def memory(described: str, array: Array, uses: frozenset[ParameterKind]) -> str:
    usage = " | ".join(sorted({USAGES[use] for use in uses}))
    if array.image is None:
        return f"buffer({described}, {usage or 0})"
    shape = f"{array.shape[1]}, {array.shape[0]}"
    return f"image({described}, {shape}, {image_format(array.image)}, {usage or USAGES['sampled_image']})"


def dispatch(
    variable: str, interface: KernelInterface, step: Dispatch, memories: dict[str, str]
) -> list[str]:
    groups = (items // size for items, size in zip(step.items, step.group_size or (), strict=True))
    lines = [f"dispatch(&{variable}, {', '.join(map(str, groups))});"]
    # HLSL gives a binding its image and its sampler as two parameters.
    bound: dict[str, dict[str, str]] = {}
    for parameter, value in zip(interface.parameters, step.values, strict=True):
        if parameter.offset is not None:
            if isinstance(value, Memory):
                call = f"push_address({parameter.offset}, {address_of(value, memories)})"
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
        modes = ", ".join(sampler_modes(sampler))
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
    for group, (name,) in (FEATURES[feature] for feature in shader.features):
        yield f'check(!FEATURE({group.struct}, {structure_type(group)}, {name}), "asking for {name}");'


def _bindings(interface: KernelInterface) -> list[str]:
    return [
        f"{number}, {binding}, {descriptor_type(kind)}, {count}"
        for (number, binding), (kind, count) in bindings_of(interface).items()
    ]


def _constants(interface: KernelInterface) -> list[str]:
    return [
        f"{constant.id}, {sized_bytes(struct.pack(SPEC_FORMATS[constant.dtype], constant.value))}"
        for constant in interface.spec_constants
        if constant.overridden
    ]
