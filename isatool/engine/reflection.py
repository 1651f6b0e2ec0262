"""What a kernel takes, with no run. OpenCL C needs a driver for that, so it is built on any device."""

from contextlib import suppress

from isatool.apis.remote import open_remote
from isatool.base.errors import InputError, Unsupported
from isatool.case.interface import KernelInterface
from isatool.case.variant import Variant
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import INTEL, find_target
from isatool.engine.devices.discovery import DeviceAccess, Inventory, devices_in
from isatool.engine.devices.placement import choose
from isatool.languages.opencl_c.front_end import prepare_program
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.languages.opencl_c.typedefs import type_queries, typedefs_of, with_resolved_types
from isatool.languages.protocol import front_end_of, with_unused_scalars
from isatool.results.listing import Build
from isatool.toolchain.components import NO_DRIVER_FILTERS
from isatool.toolchain.resolve import driver_environment, resolve
from isatool.worker.pool import borrow

# It has fp16, fp64 and all of Intel's extensions.
_CAPABLE_TARGET = "bmg"


def interface_of(variant: Variant, deadline: float, build: Build | None = None) -> KernelInterface:
    """With a `build` for an Intel target, its driver is asked, so that no other is installed."""
    interface = front_end_of(variant.path).reflect(variant, deadline) or _ask_opencl(variant, deadline, build)
    return with_unused_scalars(interface, variant)


def _ask_opencl(variant: Variant, deadline: float, build: Build | None) -> KernelInterface:
    """If the default device lacks an extension, Intel's driver builds the kernel for the stand-in."""
    if build and build.target and find_target(build.target).vendor == INTEL:
        for access in _stood_in(build.toolchain, build.target, deadline):
            return _reflect_on(access, variant, deadline)
    inventory = Inventory(deadline)
    index = choose(inventory, ["opencl"], None, allow_cpu=True)["opencl"]
    try:
        return _reflect_on(inventory.found[index], variant, deadline)
    except Unsupported:
        accesses = _stood_in("igc-latest", _CAPABLE_TARGET, deadline)
        if not accesses:
            raise
    return _reflect_on(accesses[0], variant, deadline)


def _stood_in(toolchain: str, target: str, deadline: float) -> list[DeviceAccess]:
    if not (driver := driver_environment(resolve(toolchain, "igc"))):
        return []
    environment = driver + stand_in(find_target(target)) + NO_DRIVER_FILTERS
    return devices_in("opencl", environment, deadline, private=True)


def _reflect_on(access: DeviceAccess, variant: Variant, deadline: float) -> KernelInterface:
    program = prepare_program(variant)
    with borrow(
        access.environment, f"Compiling {variant.path.name} on {access.device.name}", deadline
    ) as worker:

        def build(programs: list[OpenClProgram]) -> list[KernelInterface]:
            runtime = open_remote(worker, "opencl", access.position, programs)
            return [runtime.build(index) for index in range(len(programs))]

        (interface,) = build([program])
        if names := typedefs_of(interface):
            # A compiler that is not Clang may not understand the questions. The types then stay unknown.
            with suppress(InputError):
                answers = build(type_queries(program, names))
                return with_resolved_types(interface, dict(zip(names, answers, strict=True)))
    return interface
