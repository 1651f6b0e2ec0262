"""SASS from NVRTC, which compiles CUDA for a GPU whether or not it is present."""

from dataclasses import replace

from isatool.apis import binary, cuda
from isatool.compilers.compiler import CompileJob, Dump
from isatool.compilers.nvidia.cubin import dump_of_cubin
from isatool.compilers.source_lines import trace_same_code
from isatool.compilers.targets import Target
from isatool.languages.cuda.front_end import FRONT_END, restoring_paths
from isatool.languages.cuda.nvrtc import compile_cubin, messages_in
from isatool.languages.cuda.reflect import required_size, static_shared_bytes
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Family
from isatool.worker.pool import borrow
from isatool.worker.process import Worker

FAMILY: Family = "nvrtc"
VARIABLE_PREFIXES: tuple[str, ...] = ()
DRIVES_GPUS = True
TRACE = trace_same_code


def dump_environment() -> Environment:
    return binary.saving("binary") + cuda.worker_environment()


def read_dump(worker: Worker, entry: str, target: Target | None) -> Dump | None:
    built = binary.take(worker.folder)
    if built is None:
        return None
    return dump_of_cubin(
        built.data, built.texts["symbol"], entry, built.texts["ptx"], built.log, worker.deadline
    )


def compile_for_target(job: CompileJob) -> Dump:
    variant = job.variant.with_option("-lineinfo") if job.source_lines else job.variant
    title = f"NVRTC {job.toolchain.version}, compiling {variant.path},"
    with (
        borrow(job.toolchain.environment + dump_environment(), title, job.deadline) as worker,
        restoring_paths(variant),
    ):
        cubin = worker.call(compile_cubin, FRONT_END.load(variant, job.deadline), job.target.name)
    return replace(
        dump_of_cubin(cubin.data, cubin.symbol, cubin.entry, cubin.ptx, cubin.log, job.deadline),
        workgroup_size=required_size(cubin),
        local_memory_bytes=static_shared_bytes(cubin),
        warnings=variant.restore_paths(messages_in(cubin.log)),
    )
