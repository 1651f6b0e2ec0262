"""What an OpenCL kernel takes. Only a driver can say, so it is built for whichever device is at hand."""

from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface
from isatool.compilers.opencl_source import load_program
from isatool.runtime.discovery import Inventory
from isatool.runtime.jobs import call_runtime, open_runtime
from isatool.runtime.placement import choose
from isatool.worker.pool import borrow


def reflect_opencl(source: Path, options: BuildOptions, deadline: float) -> KernelInterface:
    inventory = Inventory(deadline)
    index = choose(inventory, ["opencl"], None, allow_cpu=True)["opencl"]
    access = inventory.found[index]
    with borrow(access.environment, f"Compiling {source.name} on {access.device.name}", deadline) as worker:
        worker.call(open_runtime, "opencl", access.position, [load_program(source, options)])
        interface: KernelInterface = worker.call(call_runtime, "build", 0)
    return interface
