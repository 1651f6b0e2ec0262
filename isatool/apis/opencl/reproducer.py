"""The statements of an OpenCL reproducer. They call opencl.h."""

from pathlib import Path

from isatool.apis.opencl.names import ADDRESSING, image_format
from isatool.apis.reproducer import HostCode, HostKernel, relative_to_run, sized_bytes, string, word
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array, LocalMemory, Sampler
from isatool.case.steps import Dispatch, Memory
from isatool.languages.opencl_c.program import OpenClProgram

HEADER = Path(__file__).with_name("opencl.h")
COMPILER, LIBRARIES = "cc", "-lOpenCL"


def build(kernel: HostKernel[OpenClProgram], stem: str, folder: Path) -> HostCode:
    fields = ", ".join(
        map(string, [f"{stem}.cl", relative_to_run(kernel.code.options, folder), kernel.entry])
    )
    statements = [f"Kernel {kernel.variable} = {{{fields}, NULL}};", f"build(&{kernel.variable});"]
    return HostCode([], statements, {f"{stem}.cl": kernel.code.text.encode()})


def memory(described: str, array: Array, uses: frozenset[ParameterKind]) -> str:
    if array.image is None:
        return f"buffer({described})"
    channels = "(cl_image_format){{CL_{}, CL_{}}}".format(*image_format(array.image))
    use = "CL_MEM_READ_WRITE" if "storage_image" in uses else "CL_MEM_READ_ONLY"
    return f"image({described}, {array.shape[1]}, {array.shape[0]}, {channels}, {use})"


def dispatch(
    variable: str, interface: KernelInterface, step: Dispatch, memories: dict[str, str]
) -> list[str]:
    items, group_size = (", ".join(map(str, size)) for size in (step.items, step.group_size or (0,)))
    sizes = f".dimensions = {len(step.items)}, .items = {{{items}}}, .group_size = {{{group_size}}}"
    lines = [f"dispatch(&{variable}, (Dispatch){{{sizes}}});"]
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
