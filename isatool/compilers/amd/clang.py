"""clang, as ROCm's OpenCL runtime drives it: at -O3, with AMD's device libraries linked in."""

import os
import re
import shlex
import subprocess

from isatool.base.errors import CompileError, DeadlineExceeded, DriverCrash, EnvironmentFailure
from isatool.base.scratch import Scratch
from isatool.case.build_options import choose_entry
from isatool.compilers.compiler import CompileJob, Dump
from isatool.compilers.source_lines import trace_same_code
from isatool.compilers.targets import Target
from isatool.languages.opencl_c.front_end import LINE_TABLES, prepare_program
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Family
from isatool.worker.process import Worker

FAMILY: Family = "clang"
VARIABLE_PREFIXES = ("CCC_OVERRIDE_OPTIONS",)
DRIVES_GPUS = False
TRACE = trace_same_code

# Without the first, a clang that a private ld.so starts would look for its headers beside that.
_ARGUMENTS = (
    "-no-canonical-prefixes -fno-crash-diagnostics --target=amdgcn-amd-amdhsa -x cl -O3 -S -o - "
    "-mllvm -amdgpu-internalize-symbols"
)
_UNKNOWN_PROCESSOR = re.compile(
    "invalid target ID|unknown target CPU|cannot find ROCm device library for gfx"
)
_FUNCTION_START = re.compile(r"^(?=.*; -- Begin function )", re.MULTILINE)
_KERNEL = re.compile(r"^\s*\.amdhsa_kernel (\S+)", re.MULTILINE)
# Of the directives and remarks after the code, only these say anything about it.
_FOOTER = re.compile(
    r"^; (?:codeLenInByte|NumVgprs|NumAgprs|ScratchSize|LDSByteSize|Occupancy)\b.*\n", re.MULTILINE
)
_UNWINDING = re.compile(r"^\s*\.cfi_.*\n", re.MULTILINE)
_WORKGROUP = re.compile(r"\.reqd_workgroup_size:\s+- (\d+)\s+- (\d+)\s+- (\d+)")
_NUMBER = re.compile(r"^ {4}\.(\w+): +(\d+)$", re.MULTILINE)


def dump_environment() -> Environment:
    return Environment()


def read_dump(worker: Worker, entry: str, target: Target | None) -> Dump | None:
    """isatool cannot read what AMD's runtimes build for a present GPU."""
    return None


def compile_for_target(job: CompileJob) -> Dump:
    assembly, warnings = _run(job)
    code, _, metadata = assembly.partition(".amdgpu_metadata")
    functions = ((_KERNEL.search(text), text) for text in _FUNCTION_START.split(code))
    kernels = {kernel[1]: text for kernel, text in functions if kernel}
    entry = choose_entry(list(kernels), job.variant.options, str(job.variant.path))
    record = next(
        each for each in metadata.split("\n  - ") if re.search(rf"\.symbol: +'?{re.escape(entry)}\.kd", each)
    )
    numbers = {name: int(value) for name, value in _NUMBER.findall(record)}
    size = _WORKGROUP.search(record)
    header = (
        f"; Kernel: {entry}\n; Processor: amdhsa {job.target.generation}\n"
        f"; Wave size: {numbers['wavefront_size']}\n; Spilled VGPRs: {numbers['vgpr_spill_count']}\n"
    )
    text = kernels[entry]
    body = re.split(r"(?m)^(?:\t\.section|\.Lfunc_end)", text[text.index(f"\n{entry}:") + 1 :])[0]
    return Dump(
        entry,
        header + "".join(_FOOTER.findall(text)) + _UNWINDING.sub("", body),
        numbers["wavefront_size"],
        workgroup_size=(int(size[1]), int(size[2]), int(size[3])) if size else None,
        local_memory_bytes=numbers["group_segment_fixed_size"],
        warnings=warnings,
    )


def _run(job: CompileJob) -> tuple[str, str]:
    """Returns the assembly of the whole file, and the messages."""
    program = prepare_program(job.variant.with_option(LINE_TABLES) if job.source_lines else job.variant)
    environment = job.toolchain.environment
    width = ["-mwavefrontsize64"] if job.variant.options.simd == 64 else []
    arguments = [*_ARGUMENTS.split(), f"-mcpu={job.target.generation}", *width, *shlex.split(program.options)]
    title = f"{job.toolchain.name}, compiling {program.name},"
    try:
        with Scratch() as scratch:
            done = subprocess.run(
                environment.command(str(job.toolchain.library), *arguments, "-"),
                input=program.text,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=scratch,
                env=environment.applied_to(dict(os.environ)),
                timeout=job.deadline,
            )
    except subprocess.TimeoutExpired:
        raise DeadlineExceeded(
            f"{title} did not finish within {job.deadline:g} s. Raise --timeout."
        ) from None
    except OSError as error:
        raise EnvironmentFailure(f"{job.toolchain.library} does not run: {error.strerror}.") from None
    messages = job.variant.restore_paths(done.stderr).strip()
    if done.returncode not in (0, 1):
        raise DriverCrash(f"{title} crashed.\n{messages[-2000:]}".strip())
    if done.returncode and _UNKNOWN_PROCESSOR.search(messages):
        raise job.target.unknown_to(job.toolchain.name)
    if done.returncode:
        raise CompileError(messages)
    return done.stdout, messages
