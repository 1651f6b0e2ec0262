"""The Vulkan instance, the devices that its drivers offer, and what each can do."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import vulkan as vk

from isatool.apis.pci import pci_address
from isatool.base.errors import EnvironmentFailure

API_VERSION = (1, 3)
"""The newest version that python-vulkan supports."""


@cache
def instance() -> Any:
    """Returns the process's one instance. Layers come from the loader's own variables."""
    application = vk.VkApplicationInfo(
        pApplicationName="isatool", apiVersion=vk.VK_MAKE_VERSION(*API_VERSION, 0)
    )
    try:
        return vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
    except vk.VkErrorIncompatibleDriver:
        raise EnvironmentFailure("The Vulkan loader found no driver. Run `isatool doctor`.") from None


def instance_function(name: str) -> Any:
    """Returns a raw pointer to an extension's function."""
    return vk.ffi.cast(f"PFN_{name}", vk.lib.vkGetInstanceProcAddr(instance(), name.encode()))


def text_in(characters: Any) -> str:
    """Decodes a C string that a driver filled in."""
    return bytes(vk.ffi.string(characters)).decode(errors="replace")


# Before this version, a device cannot say which driver it has.
_OLDEST_API_VERSION = (1, 2)


@dataclass(frozen=True, eq=False)
class PhysicalDevice:
    handle: Any
    name: str
    vendor_id: int
    device_id: int
    kind: Literal["gpu", "cpu"]
    uuid: str
    pci_address: str | None
    driver_name: str
    driver_info: str
    api_version: tuple[int, int]
    """The lower of the device's and the instance's."""
    properties: Any
    """The VkPhysicalDeviceProperties2 that owns the memory of `limits`."""
    extensions: frozenset[str]
    default_subgroup_size: int
    subgroup_sizes: tuple[int, ...]
    """The sizes that a compute pipeline can require."""
    subgroup_operations: int
    max_subgroups: int
    """The limit for one workgroup when a subgroup size is required."""
    queue_family: int
    timestamp_valid_bits: int

    @property
    def title(self) -> str:
        """Names the driver too, since a missing feature is as often the driver's limit as the GPU's."""
        return f"{self.name} with {self.driver_info}" if self.driver_info else self.name

    @property
    def limits(self) -> Any:
        return self.properties.properties.limits


@cache
def physical_devices() -> list[PhysicalDevice]:
    """Returns the devices with Vulkan 1.2 or newer and a compute queue."""
    try:
        handles = vk.vkEnumeratePhysicalDevices(instance())
    except vk.VkErrorInitializationFailed:
        # The loader's answer when it has drivers, and none of them has a device.
        return []
    return [device for device in map(_describe, handles) if device is not None]


def _describe(handle: Any) -> PhysicalDevice | None:
    whole = _properties(handle)
    basic = whole.properties
    version = min(API_VERSION, (vk.VK_VERSION_MAJOR(basic.apiVersion), vk.VK_VERSION_MINOR(basic.apiVersion)))
    families = vk.vkGetPhysicalDeviceQueueFamilyProperties(handle)
    computing = [
        index for index, family in enumerate(families) if family.queueFlags & vk.VK_QUEUE_COMPUTE_BIT
    ]
    if version < _OLDEST_API_VERSION or not computing:
        return None
    extensions = frozenset(
        item.extensionName for item in vk.vkEnumerateDeviceExtensionProperties(handle, None)
    )
    v11, v12 = vk.VkPhysicalDeviceVulkan11Properties(), vk.VkPhysicalDeviceVulkan12Properties()
    sizes = vk.VkPhysicalDeviceSubgroupSizeControlProperties()
    _properties(handle, v11)
    _properties(handle, v12)
    if version >= (1, 3) or "VK_EXT_subgroup_size_control" in extensions:
        _properties(handle, sizes)
    can_require = sizes.requiredSubgroupSizeStages & vk.VK_SHADER_STAGE_COMPUTE_BIT
    powers = (1 << power for power in range(8))
    return PhysicalDevice(
        handle=handle,
        name=text_in(basic.deviceName),
        vendor_id=basic.vendorID,
        device_id=basic.deviceID,
        kind="cpu" if basic.deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_CPU else "gpu",
        uuid=bytes(v11.deviceUUID).hex(),
        pci_address=_pci_address(handle) if "VK_EXT_pci_bus_info" in extensions else None,
        driver_name=text_in(v12.driverName),
        driver_info=text_in(v12.driverInfo),
        api_version=version,
        properties=whole,
        extensions=extensions,
        default_subgroup_size=v11.subgroupSize,
        subgroup_sizes=tuple(
            size for size in powers if can_require and sizes.minSubgroupSize <= size <= sizes.maxSubgroupSize
        ),
        subgroup_operations=v11.subgroupSupportedOperations,
        max_subgroups=sizes.maxComputeWorkgroupSubgroups,
        queue_family=computing[0],
        timestamp_valid_bits=families[computing[0]].timestampValidBits,
    )


def _properties(handle: Any, chained: Any = None) -> Any:
    """Returns the core properties, and fills in `chained` too."""
    properties = vk.VkPhysicalDeviceProperties2(pNext=chained)
    vk.lib.vkGetPhysicalDeviceProperties2(handle, vk.ffi.addressof(properties))
    return properties


def _pci_address(handle: Any) -> str:
    bus = vk.VkPhysicalDevicePCIBusInfoPropertiesEXT()
    _properties(handle, bus)
    return pci_address(bus.pciDomain, bus.pciBus, bus.pciDevice, bus.pciFunction)
