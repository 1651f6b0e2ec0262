"""A probe's kernel, in the form that an API takes, and as a command for `compare`."""

from functools import cache
from typing import Any

from isatool.base.errors import CompileError, DeadlineExceeded, EnvironmentFailure
from isatool.case.build_options import BuildOptions
from isatool.case.bundled import bundled_cases
from isatool.compilers.intel.opencl_spirv import find_ocloc, to_kernel_spirv
from isatool.languages.opencl_c.front_end import load_program
from isatool.languages.spirv.shaderc import load_shader
from isatool.probes.backends.apis import Language
from isatool.probes.backends.protocol import Kernel, Unsupported, raise_if_unsupported
from isatool.toolchain.model import Toolchain
from isatool.worker.process import DEFAULT_DEADLINE


@cache
def code_of(kernel: Kernel, language: Language | None, deadline: float = DEFAULT_DEADLINE) -> Any:
    if language is None:
        raise Unsupported("This API runs none of the probes' kernels.")
    if language == "opencl-spirv":
        return _spirv_of(kernel, deadline)
    bundle = bundled_cases()[kernel.name].parent.parent
    options = BuildOptions(defines={name: str(value) for name, value in kernel.defines})
    if language == "opencl":
        return load_program(bundle / "cl_kernels" / f"{kernel.name}.cl", options)
    try:
        return load_shader(bundle / "shaders" / f"{kernel.name}.comp", options)
    except CompileError as error:
        raise_if_unsupported(error)
        raise


def _spirv_of(kernel: Kernel, deadline: float) -> bytes:
    """Without a compiler, the tests that need no kernel still run."""
    ocloc = _ocloc()
    if isinstance(ocloc, str):
        raise Unsupported(f"Level Zero's kernels need ocloc. {ocloc}")
    try:
        return to_kernel_spirv(code_of(kernel, "opencl"), ocloc, deadline)
    except DeadlineExceeded:
        raise
    except (CompileError, EnvironmentFailure) as error:
        raise Unsupported(str(error)) from None


@cache
def _ocloc() -> Toolchain | str:
    """Or why there is none, so that a failed download is tried only once."""
    try:
        return find_ocloc()
    except EnvironmentFailure as error:
        return str(error)


def compare_command(kernel: Kernel) -> list[str]:
    defines = [word for name, value in kernel.defines for word in ("-D", f"{name}={value}")]
    return ["isatool", "compare", kernel.name, *defines]
