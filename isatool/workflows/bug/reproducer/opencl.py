"""The statements of an OpenCL reproducer. They call host/opencl.h."""

import shlex
from pathlib import Path

from isatool.apis.opencl.names import ADDRESSING, image_format
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array, LocalMemory, Sampler
from isatool.case.steps import Dispatch, Memory
from isatool.compilers.intel.igc import as_the_driver
from isatool.compilers.targets import Target
from isatool.engine.reflection import reflect_opencl
from isatool.languages.opencl_c.front_end import load_program
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.bug.reproducer.c_text import sized_bytes, string, word
from isatool.workflows.bug.reproducer.host_api import Built, Kernel

HEADER, LIBRARY = "opencl.h", "-lOpenCL"


def build(kernel: Kernel, stem: str, folder: Path) -> Built:
    text, options = _program(kernel, folder)
    entry = kernel.options.entry or interface(kernel).entry
    fields = ", ".join(map(string, [f"{stem}.cl", options, entry]))
    statements = [f"Kernel {kernel.variable} = {{{fields}, NULL}};", f"build(&{kernel.variable});"]
    return Built([], statements, {f"{stem}.cl": text.encode()})


def ocloc_command(kernel: Kernel, stem: str, folder: Path, target: Target, first_series: bool) -> str:
    """Compiles the same text with no GPU."""
    arguments = [
        "-file",
        f"{stem}.cl",
        *as_the_driver(target, first_series),
        "-options",
        _program(kernel, folder)[1],
    ]
    return shlex.join(["ocloc", "compile", *arguments])


def interface(kernel: Kernel) -> KernelInterface:
    return reflect_opencl(kernel.source, kernel.options, DEFAULT_DEADLINE)


def memory(described: str, array: Array, uses: frozenset[ParameterKind]) -> str:
    if array.image is None:
        return f"buffer({described})"
    channels = "(cl_image_format){{CL_{}, CL_{}}}".format(*image_format(array.image))
    use = "CL_MEM_READ_WRITE" if "storage_image" in uses else "CL_MEM_READ_ONLY"
    return f"image({described}, {array.shape[1]}, {array.shape[0]}, {channels}, {use})"


def dispatch(
    kernel: Kernel, interface: KernelInterface, step: Dispatch, memories: dict[str, str]
) -> list[str]:
    items, group_size = (", ".join(map(str, size)) for size in (step.items, step.group_size or (0,)))
    sizes = f".dimensions = {len(step.items)}, .items = {{{items}}}, .group_size = {{{group_size}}}"
    lines = [f"dispatch(&{kernel.variable}, (Dispatch){{{sizes}}});"]
    for index, (parameter, value) in enumerate(zip(interface.parameters, step.values, strict=True)):
        match value:
            case Memory(name):
                call = f"set_memory({index}, {memories[name]})"
            case LocalMemory(nbytes):
                call = f"set_bytes({index}, {nbytes}, NULL)"
            case Sampler(filtering, address, normalized):
                modes = f"CL_FILTER_{filtering.upper()}, CL_ADDRESS_{ADDRESSING[address]}"
                call = f"set_sampler({index}, {modes}, {normalized:d})"
            case _:
                assert isinstance(value, bytes)
                call = f"set_bytes({index}, {sized_bytes(value)})"
        lines.append(f"{call}; /* {word(parameter.name)} */")
    return lines


def _program(kernel: Kernel, folder: Path) -> tuple[str, str]:
    """Its text, and its options as seen from the run's folder, or from where a relative `-I` was meant."""
    program = load_program(kernel.source, kernel.options)
    options = program.options.replace(f"{folder}/", "")
    return program.text, options.replace(f"-I {Path.cwd()}/", "-I ").replace(f'-I "{Path.cwd()}/', '-I "')
