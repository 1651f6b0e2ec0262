"""The APIs that probes run through. A new one is a module in this package, named after it, and a line here.

Only workers import the module. It has `open_prober(position, kernels)`, `devices()` if the API runs nothing
but probes, and `open_pair` if it can copy between two devices.
"""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple

from isatool.base.registry import Api, api_title
from isatool.probes.bindings.level_zero.loader import SONAME as LEVEL_ZERO_LOADER
from isatool.probes.bindings.xrt.cards import CARDS
from isatool.toolchain.own.files import find_on_host

Language = Literal["opencl", "vulkan", "opencl-spirv"]


class ProbeApi(NamedTuple):
    title: str
    language: Language | None
    """Whose kernels it takes: an OpenClProgram, a Shader or SPIR-V. None if it runs no kernel."""
    installed: Callable[[], bool] = lambda: True
    """A quick look for its loader, which spares starting a worker."""
    if_missing: str = ""
    """Why it has no column."""
    hardware: str | None = None
    """What its devices are, if they are neither GPUs nor CPUs."""


APIS: dict[Api, ProbeApi] = {
    "opencl": ProbeApi(api_title("opencl"), "opencl"),
    "vulkan": ProbeApi(api_title("vulkan"), "vulkan"),
    "level-zero": ProbeApi(
        "Level Zero",
        "opencl-spirv",
        lambda: find_on_host(LEVEL_ZERO_LOADER) is not None,
        f"this machine has no {LEVEL_ZERO_LOADER}. For an Intel GPU, install libze1 and libze-intel-gpu1.",
    ),
    "xrt": ProbeApi("XRT", None, CARDS.exists, "its kernel driver, xocl, is not loaded.", "FPGA"),
}


def api_module(api: Api) -> ModuleType:
    return import_module(f"{__package__}.{api.replace('-', '_')}")
