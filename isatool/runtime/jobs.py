"""The worker's end of the runtime protocol. An API's binding is imported only when it is asked for."""

from collections.abc import Sequence
from typing import Any

from isatool.results.device import Device
from isatool.results.listing import Api
from isatool.runtime.protocol import Runtime

_runtime: Runtime


def list_devices(api: Api) -> list[Device]:
    if api == "opencl":
        from isatool.runtime.opencl import devices
    else:
        from isatool.runtime.vulkan import devices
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
