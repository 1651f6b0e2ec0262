"""What isatool asks of a GPU compiler. Each one is a module that has these names."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Protocol, cast

from isatool.base.registry import Api
from isatool.case.variant import Variant
from isatool.compilers.targets import AMD, DEFAULT_TARGETS, INTEL, NVIDIA, Target, find_target
from isatool.results.device import Device
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Family, Toolchain
from isatool.worker.process import Worker

_MODULES: dict[tuple[int, str], str] = {
    (INTEL, "vulkan"): "intel.mesa",
    (INTEL, "opencl"): "intel.igc",
    (AMD, "vulkan"): "amd.radv",
    (AMD, "opencl"): "amd.clang",
    (NVIDIA, "cuda"): "nvidia.nvrtc",
}
"""By PCI vendor id and API."""
_DRIVERS = {**_MODULES, (NVIDIA, "vulkan"): "nvidia.vulkan", (NVIDIA, "opencl"): "nvidia.opencl"}
_RUSTICL = {INTEL: "intel.rusticl", AMD: "amd.rusticl"}


@dataclass(frozen=True)
class Job:
    variant: Variant
    toolchain: Toolchain
    target: Target
    deadline: float
    source_lines: bool
    """Whether to mark source lines in the listing, where the compiler can without changing the code."""


@dataclass(frozen=True)
class Dump:
    """One kernel as a compiler dumped it: the variant that the driver runs."""

    name: str
    text: str
    simd_width: int | None
    width_in_source: bool = False
    intermediates: dict[str, str] = field(default_factory=dict)
    workgroup_size: tuple[int, int, int] | None = None
    local_memory_bytes: int | None = None
    spec_defaults: dict[str, str] = field(default_factory=dict)
    warnings: str = ""


ByWidth = dict[int | None, Dump]
"""The variants of a kernel among which the driver picks at each launch."""


class Driver(Protocol):
    """Gives the code that it builds for a present GPU."""

    VARIABLE_PREFIXES: tuple[str, ...]
    """Of the environment variables with which a user changes its output."""

    def hooks(self) -> Environment:
        """Makes the driver in a worker dump all that it builds, with its caches off."""

    def read_dump(self, worker: Worker, entry: str, target: Target | None) -> Dump | ByWidth | None:
        """Of the build that the worker's last job made. None if the driver dumped nothing."""


class Compiler(Driver, Protocol):
    """Also builds for one that is absent."""

    FAMILY: Family
    DRIVES_GPUS: bool
    """True if a toolchain of it can take the place of a present GPU's own driver."""

    def compile_for_target(self, job: Job) -> Dump:
        """With no GPU."""


def driver_for(device: Device) -> Driver | None:
    is_rusticl = device.implementation == "rusticl"
    name = _RUSTICL.get(device.vendor_id) if is_rusticl else _DRIVERS.get((device.vendor_id, device.api))
    return cast(Driver, import_module(f"isatool.compilers.{name}")) if name else None


def compiler_for(vendor_id: int, api: str) -> Compiler | None:
    name = _MODULES.get((vendor_id, api))
    return cast(Compiler, import_module(f"isatool.compilers.{name}")) if name else None


def default_target(*apis: Api) -> str | None:
    """Returns None if no vendor has offline compilers for all of the APIs."""
    vendors = (vendor for vendor in DEFAULT_TARGETS if all((vendor, api) in _MODULES for api in apis))
    return next((DEFAULT_TARGETS[vendor] for vendor in vendors), None)


def compiles_for(target: str, api: Api) -> bool:
    return (find_target(target).vendor, api) in _MODULES


def target_for(api: Api, preferred: str | None = None) -> str:
    """Returns a case's or a build's own target, unless that has no compiler for the API."""
    target = preferred if preferred and compiles_for(preferred, api) else default_target(api)
    assert target is not None
    return find_target(target).name
