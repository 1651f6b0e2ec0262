"""The APIs that probes run through. A new one is a module or a folder here, and a line in `PROBE_APIS`."""

from importlib import import_module
from types import ModuleType
from typing import Literal, NamedTuple

from isatool.base.registry import Api

KernelForm = Literal["opencl", "vulkan", "opencl-spirv"]


class ProbeApi(NamedTuple):
    module: str
    """Only workers import it. It has `open_prober`, and `open_pair` if it can copy between two devices."""
    kernel_form: KernelForm | None
    """Whether it takes an OpenClProgram, a Shader or OpenCL's SPIR-V. None if it runs no kernels."""
    if_missing: str = ""
    """The clause that explains why the API is left out when it is not installed."""
    hardware: str | None = None
    """What its devices are, if they are neither GPUs nor CPUs."""

    def load(self) -> ModuleType:
        return import_module(f"{__name__}.{self.module}")


PROBE_APIS: dict[Api, ProbeApi] = {
    "opencl": ProbeApi("opencl", "opencl"),
    "vulkan": ProbeApi("vulkan", "vulkan"),
    "level-zero": ProbeApi(
        "level_zero.prober",
        "opencl-spirv",
        "this machine has no libze_loader.so.1. For an Intel GPU, install libze1 and libze-intel-gpu1.",
    ),
    "xrt": ProbeApi("xrt.prober", None, "its kernel driver, xocl, is not loaded.", "FPGA"),
}
