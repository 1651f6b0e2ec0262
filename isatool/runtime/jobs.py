"""The worker's end of the runtime protocol. An API's binding is imported only when it is asked for."""

from collections.abc import Sequence
from typing import Any

from isatool.results.device import Device, DeviceApi
from isatool.results.listing import Api
from isatool.runtime.probing.apis import api_module
from isatool.runtime.protocol import Runtime

_runtime: Runtime


def list_devices(api: DeviceApi) -> list[Device]:
    if api == "opencl":
        from isatool.runtime.opencl import devices
    elif api == "vulkan":
        from isatool.runtime.vulkan import devices
    else:
        return list(api_module(api).devices())
    return devices()


def open_runtime(api: Api, position: int, kernels: Sequence[Any]) -> None:
    global _runtime
    if api == "opencl":
        from isatool.runtime.opencl import OpenClRuntime

        _runtime = OpenClRuntime(position, kernels)
    else:
        from isatool.runtime.vulkan import VulkanRuntime

        _runtime = VulkanRuntime(position, kernels)


def call_runtime(method: str, *arguments: object) -> Any:
    return getattr(_runtime, method)(*arguments)
