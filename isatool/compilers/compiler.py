"""What isatool asks of a GPU compiler, each of which is a module, and how its dump becomes a listing."""

import os
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast, runtime_checkable

from isatool.apis.binary import Binary
from isatool.base.registry import Api, language_of
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface
from isatool.case.variant import Variant
from isatool.compilers.source_lines import Tracer
from isatool.compilers.targets import AMD, DEFAULT_TARGETS, INTEL, NVIDIA, Target, find_target
from isatool.results.device import Device
from isatool.results.listing import Build, Listing
from isatool.toolchain.driver_settings import DRICONF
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
"""The keys are a PCI vendor id and an API."""
_DRIVERS = {**_MODULES, (NVIDIA, "vulkan"): "nvidia.vulkan", (NVIDIA, "opencl"): "nvidia.opencl"}
_RUSTICL = {INTEL: "intel.rusticl", AMD: "amd.rusticl"}
# Those that only say where files go, which have no bearing on the code.
_PLACES = ("_DIR", "Dir", "_PATH", "_ROOT")


@dataclass(frozen=True)
class CompileJob:
    variant: Variant
    toolchain: Toolchain
    target: Target
    deadline: float
    source_lines: bool
    """True to build with line information. That may change the code, so only `TRACE` reads the result."""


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
CacheEntries = dict[Path, bytes]
"""Files of a driver's cache, by their paths in a worker's folder."""


class Driver(Protocol):
    """A driver gives the code that it builds for a present GPU."""

    VARIABLE_PREFIXES: tuple[str, ...]
    """The prefixes of the environment variables with which a user changes its output."""

    def dump_environment(self) -> Environment:
        """Returns the environment that makes the driver dump all that it builds, with its caches off."""

    def read_dump(self, worker: Worker, entry: str, target: Target | None) -> Dump | ByWidth | None:
        """Returns the dump of the worker's last build, or None if the driver dumped nothing."""


@runtime_checkable
class GivesMachineCode(Protocol):
    """A driver whose builds can be told apart with no listing, which is slow to make."""

    def machine_code(self, built: Binary, worker: Worker) -> object:
        """Returns what decides how the build runs. Raises UnreadableDump as `read_dump` does."""


@runtime_checkable
class CachesMachineCode(Protocol):
    """A driver whose binary is not yet machine code. A build moves to another worker with its cache."""

    def take_cache(self, worker: Worker) -> CacheEntries:
        """Empties the worker's cache, and returns its entries."""

    def put_cache(self, worker: Worker, entries: CacheEntries) -> None:
        """Adds the entries to the worker's cache."""


class Compiler(Driver, Protocol):
    """A compiler also builds offline, for a GPU that is absent."""

    FAMILY: Family
    DRIVES_GPUS: bool
    """True if a toolchain of it can take the place of a present GPU's own driver."""
    TRACE: Tracer | None
    """None if it cannot tell source lines."""

    def compile_for_target(self, job: CompileJob) -> Dump:
        """Compiles with no GPU present."""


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


def user_variables(compiler: Driver) -> dict[str, str]:
    """Returns the user's environment variables that reach the compiler. A listing records them."""
    prefixes = compiler.VARIABLE_PREFIXES
    prefixes += DRICONF if "MESA_" in prefixes else ()
    return {
        name: value
        for name, value in sorted(os.environ.items())
        if name.startswith(prefixes) and not name.endswith(_PLACES)
    }


def with_interface(dump: Dump, interface: KernelInterface) -> Dump:
    kept = [constant for constant in interface.spec_constants if not constant.overridden]
    return replace(
        dump,
        name=interface.entry,
        workgroup_size=interface.workgroup_size,
        local_memory_bytes=interface.local_memory_bytes,
        spec_defaults={constant.name or str(constant.id): str(constant.default).lower() for constant in kept},
    )


def listing_of(
    dump: Dump,
    source: Path,
    options: BuildOptions,
    compiler: Driver,
    *,
    toolchain: str,
    version: str,
    target: Target | None,
    device: str | None = None,
) -> Listing:
    """Options that do nothing on the source's language are left out of the record."""
    language = language_of(source)
    build = Build(
        source=str(source),
        api=language.api,
        entry=dump.name,
        toolchain=toolchain,
        version=version,
        target=target.name if target else None,
        device=device,
        generation=target.generation if target else None,
        defines=options.defines,
        include_dirs=[str(folder) for folder in options.include_dirs],
        spec=options.spec if "--spec" in language.flags else {},
        spec_defaults=dump.spec_defaults,
        simd=options.simd,
        width_in_source=dump.width_in_source and not options.simd,
        robust=options.robust and "--robust" in language.flags,
        features=list(options.features) if language.api == "vulkan" else [],
        cl_options=options.cl_options if "--cl-options" in language.flags else "",
        variables=user_variables(compiler),
        workgroup_size=dump.workgroup_size,
        local_memory_bytes=dump.local_memory_bytes,
    )
    return Listing(
        text=dump.text,
        build=build,
        simd_width=dump.simd_width,
        intermediates=dump.intermediates,
        warnings=dump.warnings,
    )
