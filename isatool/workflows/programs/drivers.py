"""The drivers that a program is given: the machine's, the CPU's, or those of a GPU that is not there."""

import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from isatool.apis.protocol import backend_of
from isatool.base.errors import InputError
from isatool.base.progress import progress
from isatool.base.registry import Api
from isatool.compilers.amd import radv
from isatool.compilers.intel import igc
from isatool.compilers.intel.stand_in import NEVER_WAIT, stand_in
from isatool.compilers.targets import AMD, INTEL, Target
from isatool.engine.devices.discovery import Inventory
from isatool.toolchain import components, host
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Family, Toolchain
from isatool.toolchain.resolve import compiles, driver_environment, resolve_all
from isatool.worker.process import DEFAULT_DEADLINE

_DRIVERS: dict[int, dict[Api, Family]] = {INTEL: {"vulkan": "mesa", "opencl": "igc"}, AMD: {"vulkan": "radv"}}
"""By vendor: the toolchains that are whole drivers, and make a device with no GPU."""


def present_devices(apis: Sequence[Api], scratch: Path) -> tuple[Environment, bool]:
    """Also returns whether there is a GPU. With none, an API that has no CPU driver gets isatool's."""
    inventory, environment = Inventory(DEFAULT_DEADLINE), Environment()
    inventory.add_system_drivers(apis)
    has_gpu = any(access.device.kind == "gpu" for access in inventory.found)
    lacking = [] if has_gpu else inventory.without_cpu(apis)
    components.ensure(*map(components.cpu_driver_name, lacking))
    for api in apis:
        system = None if api in lacking else backend_of(api).system_environment()
        environment += components.cpu_driver(api) if api in lacking else system or Environment()
    if "opencl" in lacking:
        environment = environment.with_variables(POCL_CACHE_DIR=str(scratch / "pocl"))
    return environment, has_gpu


def toolchains_for(given: str | Sequence[str], target: Target, apis: Sequence[Api]) -> list[Toolchain]:
    """With no names, it takes the newest of each family that knows the target."""
    families = [family for api, family in _DRIVERS.get(target.vendor, {}).items() if api in apis]
    if not families:
        raise InputError(
            f"No driver can show a program {target.name}. Intel's GPUs can be shown, and AMD's for Vulkan."
        )
    names = ([given] if isinstance(given, str) else given) or [*map(target.newest_toolchain, families)]
    wanted = [(name, family) for name in names for family in families if compiles(name, family)]
    if unused := [name for name in names if name not in dict(wanted)]:
        known = (name for name in target.toolchains if name.startswith(tuple(families)))
        raise InputError(f"{unused[0]} is no driver for {target.name}. Choose from {', '.join(known)}.")
    if len({family for _, family in wanted}) < len(wanted):
        raise InputError("A program can load one Mesa and one IGC. Give --toolchain once for each at most.")
    return resolve_all(wanted)


def absent_gpu(toolchains: list[Toolchain], target: Target) -> Environment:
    if target.vendor == AMD:
        return toolchains[0].environment + radv.absent_gpu(toolchains[0], target.name)
    environment = stand_in(target)
    for toolchain in toolchains:
        if (driver := driver_environment(toolchain)) is None:
            raise InputError(
                f"{toolchain.name} has only the compiler, and a program needs Intel's OpenCL runtime."
            )
        environment += driver
        if toolchain.family == "igc" and igc.is_igc1(toolchain):
            progress().say(
                f"With {toolchain.name}, a program that waits for an OpenCL kernel on the stand-in waits for "
                "ever. Press Ctrl-C then, and what there is so far is saved."
            )
        elif toolchain.family == "igc":
            environment += NEVER_WAIT
    return environment


def opencl_loader(folder: Path, always: bool = False) -> Environment:
    """A machine with no GPU seldom has OpenCL's loader, so the program gets the one that PyOpenCL brings."""
    package = find_spec("pyopencl")
    loaders = Path(package.origin).parent.glob(".libs/libOpenCL*") if package and package.origin else ()
    if always or not host.library_version("libOpenCL.so.1"):
        for loader in list(loaders)[:1]:
            for name in ("libOpenCL.so.1", "libOpenCL.so"):
                (folder / name).symlink_to(loader)
    # Some programs, such as tinygrad, search this variable themselves, and a private ld.so does not set it.
    search = os.pathsep.join(filter(None, [os.environ.get("LD_LIBRARY_PATH"), str(folder)]))
    return Environment(library_dirs=(folder,)).with_variables(LD_LIBRARY_PATH=search)
