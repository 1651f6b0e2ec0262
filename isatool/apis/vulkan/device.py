"""A logical device with one compute queue."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import vulkan as vk

from isatool.apis.vulkan.features import Selection, feature_chain, select_features
from isatool.apis.vulkan.limits import check_limits, check_matrices
from isatool.apis.vulkan.physical import PhysicalDevice
from isatool.base.errors import EnvironmentFailure
from isatool.languages.spirv.capabilities import Need
from isatool.languages.spirv.shader import Shader


@dataclass(frozen=True, eq=False)
class LogicalDevice:
    handle: Any
    physical: PhysicalDevice
    queue: Any
    features: frozenset[str]
    """The names of the enabled features."""

    @property
    def queue_family(self) -> int:
        return self.physical.queue_family

    def function(self, name: str) -> Any:
        """Returns a raw pointer to an extension's function."""
        return vk.ffi.cast(f"PFN_{name}", vk.lib.vkGetDeviceProcAddr(self.handle, name.encode()))

    def close(self) -> None:
        vk.vkDestroyDevice(self.handle, None)


def open_device(
    physical: PhysicalDevice, shaders: Sequence[Shader], optional: Sequence[Need] = ()
) -> LogicalDevice:
    """Enables the features that the shaders declare. Raises InputError if the device cannot run one."""
    return create_device(physical, requirements(physical, shaders, optional))


def requirements(
    physical: PhysicalDevice, shaders: Sequence[Shader], optional: Sequence[Need] = ()
) -> Selection:
    for shader in shaders:
        check_limits(physical, shader)
    selection = select_features(physical, shaders, optional)
    # With this feature, any multiple of the device's shapes will do.
    if all(name != "cooperativeMatrixFlexibleDimensions" for _, name in selection.features):
        for shader in shaders:
            check_matrices(physical, shader)
    return selection


def create_device(
    physical: PhysicalDevice, selection: Selection, extensions: Iterable[str] = ()
) -> LogicalDevice:
    names = sorted(selection.extensions.union(extensions))
    if missing := [name for name in names if name not in physical.extensions]:
        raise EnvironmentFailure(f"{physical.name} lacks {', '.join(missing)}.")
    chain = feature_chain(selection.features)
    queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=physical.queue_family, pQueuePriorities=[1.0])
    description = vk.VkDeviceCreateInfo(
        pNext=chain[0], pQueueCreateInfos=[queue], ppEnabledExtensionNames=names or None
    )
    handle = vk.vkCreateDevice(physical.handle, description, None)
    features = frozenset(name for _, name in selection.features)
    return LogicalDevice(handle, physical, vk.vkGetDeviceQueue(handle, physical.queue_family, 0), features)
