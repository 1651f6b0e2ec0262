"""Reads a device's clock and the host's at one moment."""

import vulkan as vk

from isatool.apis.vulkan.device import LogicalDevice
from isatool.apis.vulkan.physical import PhysicalDevice, instance_function

EXTENSION = "VK_EXT_calibrated_timestamps"
_INFO = 1000184000
"""VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, which the binding has wrong."""
_DOMAINS = (vk.VK_TIME_DOMAIN_DEVICE_KHR, vk.VK_TIME_DOMAIN_CLOCK_MONOTONIC_KHR)


def is_available(physical: PhysicalDevice) -> bool:
    if EXTENSION not in physical.extensions:
        return False
    count, domains = vk.ffi.new("uint32_t *", 8), vk.ffi.new("VkTimeDomainKHR[8]")
    instance_function("vkGetPhysicalDeviceCalibrateableTimeDomainsEXT")(physical.handle, count, domains)
    return set(_DOMAINS) <= set(domains[0 : count[0]])


def both_clocks(device: LogicalDevice) -> tuple[int, int]:
    """Returns the device's ticks, and the nanoseconds of CLOCK_MONOTONIC, which `perf_counter` reads."""
    infos = vk.ffi.new(
        "VkCalibratedTimestampInfoKHR[]", [{"sType": _INFO, "timeDomain": each} for each in _DOMAINS]
    )
    stamps, deviation = vk.ffi.new("uint64_t[2]"), vk.ffi.new("uint64_t *")
    device.function("vkGetCalibratedTimestampsEXT")(device.handle, 2, infos, stamps, deviation)
    return stamps[0], stamps[1]
