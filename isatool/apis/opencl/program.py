"""Builds an OpenCL kernel, and reflects its parameters."""

import re
import warnings
from typing import cast

import pyopencl as cl
from pyopencl._cl import _Program

from isatool.apis.binary import Binary, save, wanted_form
from isatool.base.errors import CompileError, InputError, Unsupported
from isatool.case.interface import OPENCL_TYPES, KernelInterface, Parameter, ParameterKind

_TYPE_NAME = re.compile(r"(?:atomic_)?([a-z]+)(\d*)")
_REGISTER_OPTION = re.compile(r"(?<!\S)-cl-(nv-maxrregcount=\d+|intel-\d+-GRF-per-thread)(?!\S)")
_IMAGE_NAME = re.compile(r"image(\w+)_t")
# The patterns in a compiler's errors that point to a missing extension.
_MISSING_EXTENSION_PATTERNS = {
    "cl_khr_fp16": r"cl_khr_fp16|\b_*half\d*'",
    "cl_khr_subgroups": r"'(?:_cl_)?(?:get_\w*)?sub_group",
    "cl_intel_subgroups": r"'(?:_cl_)?intel_sub_group",
}


def build_program(context: cl.Context, name: str, text: str, options: str, binary: bytes = b"") -> _Program:
    """`binary` is that of an earlier build of the same text."""
    # cl.Program is avoided: it adds options and a cache of its own, and loses the log of a failed build.
    device = context.devices[0]
    program = _Program(context, [device], [binary]) if binary else _Program(context, text)
    # This option only puts the counts of registers and spills in the log.
    verbose = " -cl-nv-verbose" if wanted_form() and "cl_nv_compiler_options" in device.extensions else ""
    if device.type & cl.device_type.CPU:
        # They change no result, so a CPU can still verify a kernel that is built with them.
        options = _REGISTER_OPTION.sub("", options)
    try:
        with warnings.catch_warnings(action="ignore"):
            program.build(f"{options} -cl-kernel-arg-info{verbose}".encode())
    except cl.Error as error:
        if error.code == cl.status_code.INVALID_BUILD_OPTIONS:
            raise InputError(f"{name}: the OpenCL driver does not take the options {options!r}.") from None
        if error.code != cl.status_code.BUILD_PROGRAM_FAILURE:
            raise
        log = _log(program, device)
        if lacking := _missing_extensions(log, device):
            message = f"{name} does not compile for {device.name}, which lacks {' and '.join(lacking)}:"
            raise Unsupported(f"{message}\n{log.splitlines()[0]}", "opencl", lacking) from None
        raise CompileError(f"{name} does not compile:\n{log}") from None
    if wanted_form() and not binary:
        (data,) = cast(list[bytes], program.get_info(cl.program_info.BINARIES))
        save(Binary(data=data, log=_log(program, device)))
    return program


def _missing_extensions(log: str, device: cl.Device) -> tuple[str, ...]:
    """Returns the extensions that the errors point to and that the device lacks."""
    errors = "\n".join(line for line in log.splitlines() if "error" in line)
    offered = device.extensions.split()
    return tuple(
        name
        for name, sign in _MISSING_EXTENSION_PATTERNS.items()
        if name not in offered and re.search(sign, errors)
    )


def _log(program: _Program, device: cl.Device) -> str:
    return str(program.get_build_info(device, cl.program_build_info.LOG)).strip()


def kernel_names(program: _Program) -> list[str]:
    return [name for name in str(program.get_info(cl.program_info.KERNEL_NAMES)).split(";") if name]


def reflect(kernel: cl.Kernel, device: cl.Device) -> KernelInterface:
    info = cl.kernel_work_group_info
    x, y, z = kernel.get_work_group_info(info.COMPILE_WORK_GROUP_SIZE, device)
    return KernelInterface(
        entry=kernel.function_name,
        workgroup_size=(x, y, z) if x else None,
        parameters=tuple(_parameter(kernel, index) for index in range(kernel.num_args)),
        local_memory_bytes=kernel.get_work_group_info(info.LOCAL_MEM_SIZE, device),
    )


def _parameter(kernel: cl.Kernel, index: int) -> Parameter:
    info = cl.kernel_arg_info
    type_name = str(kernel.get_arg_info(index, info.TYPE_NAME)).replace("unsigned ", "u").strip(" *\0")
    space = kernel.get_arg_info(index, info.ADDRESS_QUALIFIER)
    access = kernel.get_arg_info(index, info.ACCESS_QUALIFIER)
    constant = cast(int, kernel.get_arg_info(index, info.TYPE_QUALIFIER)) & cl.kernel_arg_type_qualifier.CONST
    image, element = _IMAGE_NAME.search(type_name), _TYPE_NAME.fullmatch(type_name)
    spaces = cl.kernel_arg_address_qualifier
    kind: ParameterKind
    if image:
        read_only = access == cl.kernel_arg_access_qualifier.READ_ONLY
        kind = "sampled_image" if read_only else "storage_image"
    elif type_name == "sampler_t":
        kind = "sampler"
    elif space == spaces.LOCAL:
        kind = "local"
    else:
        kind = "scalar" if space == spaces.PRIVATE else "buffer"
    dtype = OPENCL_TYPES.get(element[1]) if element else None
    return Parameter(
        name=str(kernel.get_arg_info(index, info.NAME)),
        kind=kind,
        dtype=dtype,
        lanes=int(element[2] or 1) if element and dtype else 1,
        readable=access != cl.kernel_arg_access_qualifier.WRITE_ONLY,
        writable=kind == "storage_image" or (kind == "buffer" and space == spaces.GLOBAL and not constant),
        index=index,
        type_name=type_name if kind in ("scalar", "buffer") and not dtype else None,
        dimensions=image[1] if image else None,
    )
