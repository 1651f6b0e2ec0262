"""Vulkan, through python-vulkan. Only a worker imports the bindings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from isatool.results.device import Device
from isatool.toolchain import components
from isatool.toolchain.environment import Environment

if TYPE_CHECKING:
    from isatool.apis.protocol import Runtime

IF_MISSING = "`isatool doctor` says what is missing."
PICKS_GROUP_SIZE = False


def system_environment() -> Environment | None:
    return components.system_vulkan_loader()


def worker_environment() -> Environment:
    return Environment()


def devices() -> list[Device]:
    from isatool.apis.vulkan import runtime

    return runtime.devices()


def open_runtime(position: int, codes: Sequence[Any], for_variants: bool = False) -> "Runtime":
    from isatool.apis.vulkan.runtime import VulkanRuntime

    return VulkanRuntime(position, codes, for_variants)
