"""Chooses a device's features from what its shaders declare."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import vulkan as vk

from isatool.apis.vulkan.needs import BY_NAME, required_by, wanted_by
from isatool.apis.vulkan.physical import PhysicalDevice
from isatool.base.errors import Unsupported
from isatool.languages.spirv import capabilities
from isatool.languages.spirv.capabilities import BASIC, FeatureGroup, Need
from isatool.languages.spirv.shader import Shader

Features = frozenset[tuple[FeatureGroup, str]]


@dataclass(frozen=True)
class Selection:
    features: Features
    extensions: frozenset[str]


def select_features(
    physical: PhysicalDevice, shaders: Sequence[Shader], optional: Sequence[Need] = ()
) -> Selection:
    """Raises Unsupported, naming every feature that a shader needs and the device lacks."""
    wanted = [*capabilities.UNDECLARED, *optional]
    for shader in shaders:
        needs = list(required_by(shader))
        missing = [f"{_describe(need)} (for {reason})" for reason, need in needs if not _met(physical, need)]
        for name in shader.interface.capabilities:
            if name in BY_NAME and BY_NAME[name].subgroup_operation & ~physical.subgroup_operations:
                missing.append(f"the subgroup operations of {name}")
        if missing:
            raise Unsupported(f"{shader.name} needs what {physical.title} lacks: {'; '.join(missing)}.")
        wanted += wanted_by(shader)
    met = [need for need in wanted if _met(physical, need)]
    return Selection(
        frozenset((group, name) for group, names in met for name in _supported(physical, group) & set(names)),
        frozenset(name for group, _ in met if not _is_core(physical, group) for name in group.extensions),
    )


def feature_chain(features: Features) -> list[Any]:
    """Returns the pNext chain for VkDeviceCreateInfo, head first. The list keeps the structs alive."""
    structs = {BASIC: _new_struct(BASIC)}
    for group, name in features:
        if group not in structs:
            structs[group] = _new_struct(group)
        _flags(structs[group])[_layout(group)[1].index(name)] = vk.VK_TRUE
    chain = list(structs.values())
    for struct, following in pairwise(chain):
        struct.pNext = following
    return chain


def _describe(need: Need) -> str:
    return " of ".join([*need.features[:1], *need.group.extensions[:1]])


def _met(physical: PhysicalDevice, need: Need) -> bool:
    if not (_is_core(physical, need.group) or physical.extensions.issuperset(need.group.extensions)):
        return False
    return not need.features or not _supported(physical, need.group).isdisjoint(need.features)


def _is_core(physical: PhysicalDevice, group: FeatureGroup) -> bool:
    return group.core is not None and physical.api_version >= group.core


@cache
def _supported(physical: PhysicalDevice, group: FeatureGroup) -> frozenset[str]:
    if not group.struct:
        return frozenset()
    head = struct = _new_struct(BASIC)
    if group != BASIC:
        head.pNext = struct = _new_struct(group)
    vk.lib.vkGetPhysicalDeviceFeatures2(physical.handle, head)
    return frozenset(name for index, name in enumerate(_layout(group)[1]) if _flags(struct)[index])


@cache
def _layout(group: FeatureGroup) -> tuple[int, list[str]]:
    """Returns the structure type, and the names of the flags in order."""
    if group.layout:
        return group.layout[0], group.layout[1].split()
    struct = f"VkPhysicalDevice{group.struct}"
    names = [name for name, _ in vk.ffi.typeof(struct).fields if name not in ("sType", "pNext")]
    if group == BASIC:
        return vk.VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, names
    return getattr(vk, struct)().sType, names


def _new_struct(group: FeatureGroup) -> Any:
    """Every feature struct is a header and then flags, so the longest one can stand for any other."""
    return vk.ffi.new("VkPhysicalDeviceFeatures2 *", {"sType": _layout(group)[0]})


def _flags(struct: Any) -> Any:
    return vk.ffi.cast("VkBool32 *", vk.ffi.addressof(struct, "features"))
