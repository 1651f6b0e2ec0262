"""The APIs that probes run through."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple

from isatool.drivers.level_zero.loader import SONAME as LEVEL_ZERO_LOADER
from isatool.drivers.xrt.cards import CARDS
from isatool.results.device import DeviceApi
from isatool.results.listing import Api
from isatool.toolchain.own_build import find_on_host

Language = Literal[Api, "opencl-spirv"]


class ProbeApi(NamedTuple):
    module: str
    """In this package, imported only in workers. It has `open_prober(position, kernels)`, and also
    `devices()` if the API runs nothing but probes."""
    language: Language | None
    """Whose kernels it takes: an OpenClProgram, a Shader or SPIR-V. None if it runs no kernel."""
    installed: Callable[[], bool] = lambda: True
    """A quick look for its loader, which spares starting a worker."""
    if_missing: str = ""
    """Why it has no column."""


APIS: dict[DeviceApi, ProbeApi] = {
    "opencl": ProbeApi("opencl", "opencl"),
    "vulkan": ProbeApi("vulkan", "vulkan"),
    "level-zero": ProbeApi(
        "level_zero",
        "opencl-spirv",
        lambda: find_on_host(LEVEL_ZERO_LOADER) is not None,
        f"this machine has no {LEVEL_ZERO_LOADER}. For an Intel GPU, install libze1 and libze-intel-gpu1.",
    ),
    "xrt": ProbeApi("xrt", None, CARDS.exists, "its kernel driver, xocl, is not loaded."),
}


def api_module(api: DeviceApi) -> ModuleType:
    return import_module(f"{__package__}.{APIS[api].module}")
