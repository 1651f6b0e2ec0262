"""What an OpenCL kernel takes. Only a driver can say, so it is built for whichever device is at hand."""

from contextlib import suppress
from pathlib import Path

from isatool.apis.jobs import call_runtime, open_runtime
from isatool.base.errors import InputError, Unsupported
from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.engine.devices.discovery import Access, Inventory, devices_in
from isatool.engine.devices.placement import choose
from isatool.languages.opencl_c.front_end import load_program
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.languages.opencl_c.typedefs import questions, typedefs_of, with_answers
from isatool.toolchain.components import NO_DRIVER_FILTERS
from isatool.toolchain.resolve import resolve
from isatool.worker.pool import borrow

# It has fp16, fp64 and all of Intel's extensions.
_CAPABLE_TARGET = "bmg"


def reflect_opencl(source: Path, options: BuildOptions, deadline: float) -> KernelInterface:
    """Where that device lacks an extension, Intel's driver builds it for the stand-in."""
    inventory = Inventory(deadline)
    index = choose(inventory, ["opencl"], None, allow_cpu=True)["opencl"]
    try:
        return _reflect_on(inventory.found[index], source, options, deadline)
    except Unsupported:
        intel = resolve("igc-latest", "igc").environment + stand_in(find_target(_CAPABLE_TARGET))
        accesses = devices_in("opencl", intel + NO_DRIVER_FILTERS, deadline, private=True)
        if not accesses:
            raise
    return _reflect_on(accesses[0], source, options, deadline)


def _reflect_on(access: Access, source: Path, options: BuildOptions, deadline: float) -> KernelInterface:
    program = load_program(source, options)
    with borrow(access.environment, f"Compiling {source.name} on {access.device.name}", deadline) as worker:

        def build(programs: list[OpenClProgram]) -> list[KernelInterface]:
            worker.call(open_runtime, "opencl", access.position, programs)
            return [worker.call(call_runtime, "build", index) for index in range(len(programs))]

        (interface,) = build([program])
        if names := typedefs_of(interface):
            # A compiler that is not Clang may not understand the questions. The types then stay unknown.
            with suppress(InputError):
                answers = build(questions(program, names))
                return with_answers(interface, dict(zip(names, answers, strict=True)))
    return interface
