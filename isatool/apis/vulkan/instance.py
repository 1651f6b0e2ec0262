"""The process's one Vulkan instance. Layers come from the loader's own variables."""

from functools import cache
from typing import Any

import vulkan as vk

from isatool.base.errors import EnvironmentFailure

API_VERSION = (1, 3)
"""The newest version that python-vulkan supports."""


@cache
def instance() -> Any:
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
