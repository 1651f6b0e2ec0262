"""IGC, Intel's OpenCL compiler."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

from isatool.base.errors import CompileError, DriverCrash, InputError
from isatool.case.build_options import choose_entry
from isatool.case.variant import Variant
from isatool.compilers.compiler import CompileJob, Dump
from isatool.compilers.intel.igc_dumps import FILES_READ, read_folder
from isatool.compilers.intel.ocloc import COMPILATION_CRASH, INVALID_DEVICE, SOURCE_NAME, invoke_ocloc
from isatool.compilers.source_lines import trace_same_code
from isatool.compilers.targets import Target, intel_target
from isatool.languages.opencl_c.front_end import LINE_TABLES, prepare_program
from isatool.toolchain.compile_cache import digest_of
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Family, Toolchain
from isatool.worker.pool import borrow
from isatool.worker.process import Worker

FAMILY: Family = "igc"
VARIABLE_PREFIXES = ("IGC_", "VISA_")
DRIVES_GPUS = True
TRACE = trace_same_code

_WORKER_FOLDER = Path("igc")
_FRONT_END = re.compile(rb"libigdfcl\.so\.(\d+)")
# Printing the rest takes a tenth of a compile. IGC 1 and 2 each know one of the names.
FEWER_DUMPS = Environment().with_variables(
    IGC_ShaderDumpFilter=FILES_READ, IGC_ShaderDumpRegexFilter=FILES_READ
)
_DIAGNOSTIC = re.compile(r"^(?=.*:\d+:\d+: (?:warning|error|fatal error): )", re.MULTILINE)
_NEEDS_DOUBLES = re.compile(
    r".*error: (?:use of type 'double'.* requires cl_khr_fp64|unknown type name 'double\d).*"
)
_BOILERPLATE = re.compile(
    r"^(Auto-detected target|Build succeeded|Build failed with|Command was:).*\n?", re.MULTILINE
)
_unclaimed: dict[tuple[bytes | None, str | None], Dump] = {}
"""The last program's other kernels, by its digest and their names."""


def dump_environment(folder: Path = _WORKER_FOLDER) -> Environment:
    return Environment().with_variables(
        IGC_ShaderDumpEnable="1",
        IGC_DumpToCustomDir=f"{folder}/",
        NEO_CACHE_PERSISTENT="0",
        cl_cache_dir=None,
    )


def read_dump(worker: Worker, entry: str, target: Target | None) -> Dump | None:
    return _take_dumps(worker).get(entry)


def compile_for_target(job: CompileJob) -> Dump:
    """IGC builds all of a program's kernels at once, so the others are kept for the jobs that follow."""
    options, name = job.variant.options, str(job.variant.path)
    toolchain, inputs = job.toolchain, job.variant.for_any_entry().inputs()
    compiler = toolchain.fingerprint, repr(toolchain.environment), job.target.name, job.source_lines
    key = digest_of((inputs, compiler)) if inputs and options.entry else None
    if not (dump := _unclaimed.pop((key, options.entry), None)):
        dumps = _compile_program(job)
        dump = dumps.pop(choose_entry(list(dumps), options, name))
        if key and dumps:
            _unclaimed.clear()
            _unclaimed.update({(key, entry): each for entry, each in dumps.items()})
    if options.simd and dump.simd_width != options.simd:
        raise InputError(
            f"{name} was compiled as SIMD{dump.simd_width}, not SIMD{options.simd}. "
            "Remove its own intel_reqd_sub_group_size, or leave out --simd."
        )
    return dump


def _compile_program(job: CompileJob) -> dict[str, Dump]:
    program = prepare_program(job.variant.with_option(LINE_TABLES) if job.source_lines else job.variant)
    flags = runtime_flags(job.target, is_igc1(job.toolchain))
    arguments = ["compile", "-file", SOURCE_NAME, *flags, "-options", program.options]
    title = f"{job.toolchain.name}, compiling {program.name},"
    with borrow(job.toolchain.environment + dump_environment() + FEWER_DUMPS, title, job.deadline) as worker:
        status, files = worker.call(invoke_ocloc, str(job.toolchain.library), arguments, program.text)
        messages = _messages(files.get("stdout.log", b""), job.variant)
        dumps = _take_dumps(worker)
        # ocloc catches a crash and carries on, with a compiler that is no longer to be trusted.
        if status == COMPILATION_CRASH:
            raise DriverCrash(f"{title} crashed.\n{messages}".strip())
    if status == INVALID_DEVICE:
        raise job.target.unknown_to(job.toolchain.name)
    if status and (use := _NEEDS_DOUBLES.search(messages)):
        raise CompileError(
            f"{job.target.name} has no doubles in OpenCL. Try a GPU that has: --target lnl.\n{use[0]}"
        )
    if status:
        raise CompileError(_errors_first(messages) or f"{program.name}: ocloc failed with status {status}.")
    return {entry: replace(dump, warnings=messages) for entry, dump in dumps.items()}


def is_igc1(toolchain: Toolchain) -> bool:
    """A custom build may state no version, so the front end that its ocloc opens decides."""
    return _opens_igc1_front_end(toolchain.library, toolchain.fingerprint)


@cache
def _opens_igc1_front_end(ocloc: Path, _fingerprint: str) -> bool:
    found = _FRONT_END.search(ocloc.read_bytes())
    return found is not None and found[1] == b"1"


def runtime_flags(model: Target, igc1: bool) -> list[str]:
    """Returns the flags that make ocloc compile as the OpenCL runtime does on the same GPU."""
    # With only a PCI id, ocloc compiles for the first stepping, with workarounds that no sold chip needs.
    target = intel_target(model, "ocloc")
    arguments = ["-device", f"{target.pci_id:#06x}", "-revision_id", str(target.revision)]
    if target.ocloc_name:
        arguments = ["-device", target.ocloc_name]
    if target.opencl_32_bit:
        arguments.append("-32")
    # From dg2 on, a newer ocloc addresses buffers as Level Zero does, without a binding table.
    if not igc1 and not target.heapless:
        arguments += ["-stateful_address_mode", "bindful"]
    return [*arguments, "-internal_options", "-fpreserve-vec3-type"]


def _take_dumps(worker: Worker) -> dict[str, Dump]:
    """Reads the dumps, and empties the folder for the worker's next build."""
    folder = worker.folder / _WORKER_FOLDER
    dumps = {dump.name: dump for _, dump in read_folder(folder)}
    for file in folder.glob("*"):
        file.unlink()
    return dumps


def _errors_first(messages: str) -> str:
    """Real kernels draw many warnings about extensions, and a summary shows only the first lines."""
    diagnostics = _DIAGNOSTIC.split(messages + "\n")
    return "".join(sorted(diagnostics, key=lambda each: ": warning: " in each.partition("\n")[0])).strip()


def _messages(log: bytes, variant: Variant) -> str:
    text = _BOILERPLATE.sub("", log.replace(b"\0", b"").decode(errors="replace"))
    return variant.restore_paths(text).strip()
