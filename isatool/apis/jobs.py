"""The worker's end of the runtime protocol. An API's binding is imported only when it is asked for."""

from collections.abc import Sequence
from typing import Any

from isatool.apis.protocol import Runtime
from isatool.base.registry import APIS, Api
from isatool.results.device import Device

_runtime: Runtime


def list_devices(api: Api) -> list[Device]:
    if api == "opencl":
        from isatool.apis.opencl.runtime import devices
    elif api == "vulkan":
        from isatool.apis.vulkan.runtime import devices
    else:
        return list(APIS[api].load().devices())
    return devices()


def open_runtime(api: Api, position: int, kernels: Sequence[Any]) -> None:
    global _runtime
    if api == "opencl":
        from isatool.apis.opencl.runtime import OpenClRuntime

        _runtime = OpenClRuntime(position, kernels)
    else:
        from isatool.apis.vulkan.runtime import VulkanRuntime

        _runtime = VulkanRuntime(position, kernels)


def call_runtime(method: str, *arguments: object) -> Any:
    return getattr(_runtime, method)(*arguments)
