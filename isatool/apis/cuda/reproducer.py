"""The statements of a CUDA reproducer. They call cuda_host.h."""

from pathlib import Path

from isatool.apis.reproducer import (
    FOLDER,
    HostCode,
    HostKernel,
    address_of,
    relative_to_run,
    sized_bytes,
    string,
    word,
)
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array
from isatool.case.steps import Dispatch, Memory
from isatool.languages.cuda.nvrtc import STANDARD_HEADERS, CudaProgram

HEADER = Path(__file__).with_name("cuda_host.h")
COMPILER, LIBRARIES = "nvcc", "-lcuda -lnvrtc"


def build(kernel: HostKernel[CudaProgram], stem: str, folder: Path) -> HostCode:
    code = kernel.code
    headers = {name: text for name, text in STANDARD_HEADERS.items() if name in code.declarations}
    options = [*(relative_to_run(each, folder) for each in code.options), f"-I{FOLDER}/include"]
    fields = f"{string(f'{stem}.cu')}, {string(kernel.entry)}, {{{', '.join(map(string, options))}}}, NULL"
    files = {f"{stem}.cu": code.text} | {f"{FOLDER}/include/{name}": text for name, text in headers.items()}
    return HostCode(
        [],
        [f"static Kernel {kernel.variable} = {{{fields}}};", f"build(&{kernel.variable});"],
        {name: text.encode() for name, text in files.items()},
    )


def memory(described: str, array: Array, uses: frozenset[ParameterKind]) -> str:
    return f"buffer({described})"


def dispatch(
    variable: str, interface: KernelInterface, step: Dispatch, memories: dict[str, str]
) -> list[str]:
    size = step.group_size or (1, 1, 1)
    groups = [items // each for items, each in zip((*step.items, 1, 1), size, strict=False)]
    shared = step.local_memory_bytes
    sizes = ", ".join(f"{{{', '.join(map(str, each))}}}" for each in (groups, size))
    lines = [f"dispatch((Dispatch){{&{variable}, {sizes}, {shared}, {{0}}}});"]
    for index, (parameter, value) in enumerate(zip(interface.parameters, step.values, strict=True)):
        if isinstance(value, Memory):
            lines.append(f"set_address({index}, {address_of(value, memories)}); /* {word(parameter.name)} */")
        elif isinstance(value, bytes):
            lines.append(f"set_bytes({index}, {sized_bytes(value)}); /* {word(parameter.name)} */")
    return lines
