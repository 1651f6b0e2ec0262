"""NVRTC, NVIDIA's compiler as a library. It runs in a worker, whose environment says which one to load."""

import ctypes
import os
import re
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import NamedTuple

from isatool.base.errors import CompileError, EnvironmentFailure, InputError, Unsupported
from isatool.case.build_options import BuildOptions, choose_entry
from isatool.toolchain.own.nvrtc import INSTALL_ADVICE, LIBRARY_VARIABLE

_INVALID_OPTION, _COMPILATION = 5, 6
_ENTRY = re.compile(r"^(?:\.\w+ )*\.entry ([\w$]+)", re.MULTILINE)
_PLACE = re.compile(r"^(.+)\((\d+)\): (?:catastrophic )?(?=error|warning)", re.MULTILINE)
_BOILERPLATE = re.compile(
    r"^(?:ptxas (?:info| +\.)|Remark: |\d+ .*detected in the compil|Compilation term).*\n?", re.M
)
_HOST_CODE = "NVRTC compiles only device code. Put host code inside #ifndef __CUDACC_RTC__."
_FROM_LIBCUXX = "#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n"
STANDARD_HEADERS = {
    **{
        name: _FROM_LIBCUXX.format(name)
        for name in ("cmath", "cstdint", "cfloat", "climits", "cstddef", "limits", "type_traits", "utility")
    },
    **{f"{name}.h": f"#include <cuda/std/c{name}>\n" for name in ("stdint", "float", "limits")},
    **dict.fromkeys(("assert.h", "math.h", "stddef.h", "stdio.h", "stdlib.h", "string.h"), ""),
    **dict.fromkeys(("cassert", "cstdio", "cstdlib", "cstring", "cuda.h", "cuda_runtime.h"), ""),
}
"""NVRTC has no host headers. Device code gets what it needs of these from NVRTC itself, or from libcu++."""


class CudaProgram(NamedTuple):
    name: str
    """Names the source in messages."""
    text: str
    options: tuple[str, ...]
    entry: str | None
    """The kernel's C++ name, with any namespace and template arguments."""
    declarations: str
    """The source together with its includes, from which the names of parameters are read."""


class Cubin(NamedTuple):
    data: bytes
    ptx: str
    log: str
    entry: str
    symbol: str
    """The kernel's mangled name."""


def compile_cubin(program: CudaProgram, architecture: str) -> Cubin:
    """`architecture` is a name such as `sm_90`."""
    # A template is compiled only for the arguments that are asked for.
    instances = [program.entry] if program.entry and "<" in program.entry else []
    outputs, symbols = run_nvrtc(program, [f"-arch={architecture}", "--ptxas-options=-v"], instances)
    ptx, log = (outputs[name].decode(errors="replace").rstrip("\0") for name in ("PTX", "ProgramLog"))
    kernels = list(zip(instances, symbols, strict=True)) or [
        (_function_name(demangled(symbol)), symbol) for symbol in _ENTRY.findall(ptx)
    ]
    if not kernels and re.search(r"\btemplate\b", program.declarations):
        raise InputError(
            f"{program.name} has no kernel. Name a template's instance, as in --entry 'k<float>'."
        )
    entry = choose_entry([name for name, _ in kernels], BuildOptions(entry=program.entry), program.name)
    symbol, *overloads = (symbol for name, symbol in kernels if name == entry)
    if overloads:
        raise InputError(f"{program.name} has several kernels called {entry}. Give each a name of its own.")
    return Cubin(outputs["CUBIN"], ptx, log, entry, symbol)


def run_nvrtc(
    program: CudaProgram, options: Sequence[str], names: Sequence[str]
) -> tuple[dict[str, bytes], list[str]]:
    """Returns NVRTC's outputs, and the mangled form of each of the names."""
    nvrtc, handle = _library(), c_void_p()
    headers = len(STANDARD_HEADERS), _strings([*STANDARD_HEADERS.values()]), _strings([*STANDARD_HEADERS])
    nvrtc.nvrtcCreateProgram(byref(handle), program.text.encode(), b"kernel.cu", *headers)
    try:
        for name in names:
            nvrtc.nvrtcAddNameExpression(handle, name.encode())
        include = Path(os.environ[LIBRARY_VARIABLE]).parent.parent / "include"
        words = [*options, *program.options, f"-I{include}", f"-I{include}/cccl"]
        status = nvrtc.nvrtcCompileProgram(handle, len(words), _strings(words))
        if status:
            raise _failure(
                status, _output(handle, "ProgramLog").decode(errors="replace"), program, options[0]
            )
        symbols = [c_char_p() for _ in names]
        for name, symbol in zip(names, symbols, strict=True):
            nvrtc.nvrtcGetLoweredName(handle, name.encode(), byref(symbol))
        outputs = {name: _output(handle, name) for name in ("CUBIN", "PTX", "ProgramLog")}
        return outputs, [(symbol.value or b"").decode() for symbol in symbols]
    finally:
        nvrtc.nvrtcDestroyProgram(byref(handle))


def version() -> str:
    major, minor = c_int(), c_int()
    _library().nvrtcVersion(byref(major), byref(minor))
    return f"{major.value}.{minor.value}"


def messages_in(log: str) -> str:
    """Returns the errors and warnings, with their places spelled as other compilers do."""
    return _PLACE.sub(r"\1:\2: ", _BOILERPLATE.sub("", log.replace("\0", ""))).strip()


def demangled(symbol: str) -> str:
    """A name that is `extern "C"` comes back as it is."""
    demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    demangle.restype = c_char_p
    name: bytes | None = demangle(symbol.encode(), None, None, None) if symbol.startswith("_Z") else None
    return name.decode().replace("(anonymous namespace)::", "") if name else symbol


def _function_name(signature: str) -> str:
    """Drops the return type and the parameters. Template arguments may have parentheses of their own."""
    depth = 0
    for at in reversed(range(len(signature))):
        depth += (signature[at] == ")") - (signature[at] == "(")
        if depth == 0:
            return (signature[:at] if signature[at] == "(" else signature).removeprefix("void ")
    return signature


def _failure(status: int, log: str, program: CudaProgram, architecture: str) -> Exception:
    messages = messages_in(log)
    if status == _INVALID_OPTION and "gpu-architecture" in log:
        return Unsupported(f"NVRTC {version()} does not know {architecture.partition('=')[2]}.", "cuda")
    if status == _INVALID_OPTION:
        return InputError(f"{program.name}: NVRTC does not take these options. {messages}")
    if status != _COMPILATION:
        return EnvironmentFailure(f"NVRTC failed with status {status}. {messages}")
    if 'open source file "crt/' in messages:
        return EnvironmentFailure(f"{messages}\nThis NVRTC has only some of CUDA's headers. {INSTALL_ADVICE}")
    is_host_code = re.search(
        r"host (function|variable)|(could not|cannot) open source file \"\w+\"", messages
    )
    return CompileError(f"{messages}\n{_HOST_CODE}" if is_host_code else messages)


def _output(handle: c_void_p, name: str) -> bytes:
    size = c_size_t()
    getattr(_library(), f"nvrtcGet{name}Size")(handle, byref(size))
    buffer = ctypes.create_string_buffer(size.value)
    getattr(_library(), f"nvrtcGet{name}")(handle, buffer)
    return buffer.raw


def _strings(texts: Sequence[str]) -> "ctypes.Array[c_char_p]":
    return (c_char_p * len(texts))(*map(os.fsencode, texts))


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(os.environ[LIBRARY_VARIABLE])
