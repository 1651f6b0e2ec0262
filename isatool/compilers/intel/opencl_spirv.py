"""OpenCL C to the SPIR-V that Level Zero takes, by ocloc."""

from isatool.base.errors import CompileError
from isatool.compilers.intel.ocloc import SOURCE_NAME, invoke_ocloc
from isatool.languages.opencl_c.program import OpenClProgram
from isatool.toolchain.compile_cache import cached
from isatool.toolchain.model import Toolchain
from isatool.toolchain.own import igc as own_igc
from isatool.toolchain.resolve import SYSTEM, resolve
from isatool.worker.pool import borrow
from isatool.worker.process import DEFAULT_DEADLINE

# The SPIR-V suits any device. This one only decides which types the front end accepts, and has them all.
_ARGUMENTS = ("compile", "-file", SOURCE_NAME, "-spv_only", "-device", "pvc")


def find_ocloc() -> Toolchain:
    """The machine's own if it has one, since that is no newer than its driver."""
    return resolve(SYSTEM if own_igc.find_on_system() else "igc-latest", "igc")


def to_kernel_spirv(
    program: OpenClProgram, toolchain: Toolchain, deadline: float = DEFAULT_DEADLINE
) -> bytes:
    def compile_program() -> bytes:
        arguments = [*_ARGUMENTS, "-options", program.options]
        title = f"{toolchain.name}, compiling {program.name},"
        with borrow(toolchain.environment, title, deadline) as worker:
            status, files = worker.call(invoke_ocloc, str(toolchain.library), arguments, program.text)
        spirv = next((content for name, content in files.items() if name.endswith(".spv")), None)
        if status or spirv is None:
            log = files.get("stdout.log", b"").decode(errors="replace").strip("\0\n")
            raise CompileError(f"ocloc made no SPIR-V of {program.name}. {log}")
        return spirv

    return cached(
        ("kernel-spirv", toolchain.fingerprint, program.text, program.options), bytes, compile_program
    )
