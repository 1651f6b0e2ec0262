"""Vulkan's memory types and buffers."""

from typing import Any

import vulkan as vk

from isatool.apis.vulkan.device import LogicalDevice
from isatool.base.errors import EnvironmentFailure

LOCAL = vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
CACHED = vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT
_TRANSFER = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT

# VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT and VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT. The binding lacks both.
ADDRESS_USAGE, _ADDRESS_ALLOCATION = 0x20000, 0x2

# Flags to look for, best first. The host reads uncached memory very slowly.
ON_DEVICE = (LOCAL, 0)
ON_HOST = (MAPPABLE | CACHED, MAPPABLE)


class NoSuchMemoryType(EnvironmentFailure):
    pass


def device_memory_bytes(physical: Any) -> int:
    properties = vk.vkGetPhysicalDeviceMemoryProperties(physical)
    heaps = [properties.memoryHeaps[index] for index in range(properties.memoryHeapCount)]
    return max(int(heap.size) for heap in heaps if heap.flags & vk.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)


def allocate(
    device: LogicalDevice,
    requirements: Any,
    preferences: tuple[int, ...],
    addressable: bool = False,
    avoided: int = 0,
) -> tuple[Any, bool]:
    """Returns the memory, and whether it is device-local.

    Vulkan lists a type before those whose flags add to its own, so the first that fits is the plainest.
    """
    properties = vk.vkGetPhysicalDeviceMemoryProperties(device.physical.handle)
    fitting = [
        index
        for wanted in preferences
        for index in range(properties.memoryTypeCount)
        if requirements.memoryTypeBits >> index & 1
        and properties.memoryTypes[index].propertyFlags & (wanted | avoided) == wanted
    ]
    if not fitting:
        raise NoSuchMemoryType(f"{device.physical.name} has no memory type for this use.")
    index = fitting[0]
    flags = vk.VkMemoryAllocateFlagsInfo(flags=_ADDRESS_ALLOCATION)
    info = vk.VkMemoryAllocateInfo(
        pNext=flags if addressable else None, allocationSize=requirements.size, memoryTypeIndex=index
    )
    try:
        memory = vk.vkAllocateMemory(device.handle, info, None)
    except (vk.VkErrorOutOfDeviceMemory, vk.VkErrorOutOfHostMemory):
        raise EnvironmentFailure(
            f"{device.physical.name} has no room for {requirements.size:,} more bytes. Lower a size with -D."
        ) from None
    return memory, bool(properties.memoryTypes[index].propertyFlags & LOCAL)


class Buffer:
    def __init__(
        self,
        device: LogicalDevice,
        nbytes: int,
        usage: int = 0,
        preferences: tuple[int, ...] = ON_DEVICE,
        avoided: int = 0,
        guard_bytes: int = 0,
    ) -> None:
        """The guard region follows the first `nbytes`, out of reach of descriptors and whole copies."""
        self._device, self.nbytes, self.guard_bytes = device, nbytes, guard_bytes
        info = vk.VkBufferCreateInfo(size=nbytes + guard_bytes, usage=usage | _TRANSFER)
        self.handle = vk.vkCreateBuffer(device.handle, info, None)
        requirements = vk.vkGetBufferMemoryRequirements(device.handle, self.handle)
        addressable = bool(usage & ADDRESS_USAGE)
        self._memory, self.device_local = allocate(device, requirements, preferences, addressable, avoided)
        vk.vkBindBufferMemory(device.handle, self.handle, self._memory, 0)

    def mapped(self) -> memoryview:
        return memoryview(vk.vkMapMemory(self._device.handle, self._memory, 0, self.nbytes, 0))

    def unmap(self) -> None:
        vk.vkUnmapMemory(self._device.handle, self._memory)

    def address(self) -> int:
        info = vk.VkBufferDeviceAddressInfo(buffer=self.handle)
        return int(vk.lib.vkGetBufferDeviceAddress(self._device.handle, vk.ffi.addressof(info)))

    def record_copy_from(self, commands: Any, source: "Buffer", offset: int = 0) -> None:
        region = vk.VkBufferCopy(dstOffset=offset, size=min(self.nbytes, source.nbytes))
        vk.vkCmdCopyBuffer(commands, source.handle, self.handle, 1, [region])

    def record_guard_copy(self, commands: Any, staging: "Buffer", upload: bool) -> None:
        source, destination = (staging, self) if upload else (self, staging)
        offset = {"dstOffset" if upload else "srcOffset": self.nbytes}
        region = vk.VkBufferCopy(size=self.guard_bytes, **offset)
        vk.vkCmdCopyBuffer(commands, source.handle, destination.handle, 1, [region])

    def record_upload(self, commands: Any, staging: "Buffer") -> None:
        self.record_copy_from(commands, staging)

    def record_download(self, commands: Any, staging: "Buffer") -> None:
        staging.record_copy_from(commands, self)

    def destroy(self) -> None:
        vk.vkDestroyBuffer(self._device.handle, self.handle, None)
        vk.vkFreeMemory(self._device.handle, self._memory, None)
