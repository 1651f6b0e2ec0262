"""One build, compiled and analysed where the executor runs it, so that only a row travels back."""

import hashlib
from pathlib import Path

from msgspec import Struct

from isatool.analysis.analyse import analyse
from isatool.analysis.parts import parts_of
from isatool.analysis.work import work_done
from isatool.case.build_options import BuildOptions, SeveralKernels
from isatool.compilers.offline import compile_offline
from isatool.compilers.program import program_of
from isatool.results.errors import DeadlineExceeded, EnvironmentFailure, InputError, IsatoolError
from isatool.results.listing import Listing
from isatool.results.row import Counts, Estimates, Row, Status


class Job(Struct, kw_only=True, frozen=True):
    name: str
    """What the row calls its source."""
    source: Path
    """Absolute, as the include folders are, since workers have working directories of their own."""
    options: BuildOptions
    toolchain: str
    target: str
    deadline: float


class Done(Struct):
    row: Row
    kernels: list[str] = []
    """The source's kernels, if the job failed for not naming one of them."""
    is_machines_fault: bool = False
    """It failed, but not by the kernel: its compiler does not load, say."""
    own_build: str | None = None
    """From a cluster: a hash of the user's build as the worker has it."""


def run_job(job: Job) -> Done:
    try:
        return Done(row_of(job.name, listing_of(job)))
    except IsatoolError as error:
        kernels = error.names if isinstance(error, SeveralKernels) else []
        return Done(failed_row(job, error), kernels, is_machines_fault=type(error) is EnvironmentFailure)


def listing_of(job: Job) -> Listing:
    return compile_offline(job.source, job.options, job.toolchain, job.target, job.deadline)


def row_of(name: str, listing: Listing) -> Row:
    analysis = analyse(program_of(listing))
    result, build, hot = analysis.result, listing.build, analysis.hot
    work = work_done(analysis, hot.indices, in_loop=hot.depth > 0)
    estimated = Estimates(max_live_registers=result.estimated.max_live_registers)
    if analysis.cost:
        low, middle, high = (round(cycles, 4) for cycles in analysis.cost.cycles_per_lane)
        estimated.cycles_per_lane = low, middle, high
        estimated.memory_may_bind = analysis.memory_may_bind
        estimated.assumption = result.estimated.hot_loop.assumption if result.estimated.hot_loop else None
        estimated.parts = parts_of(analysis) if analysis.whole else None
        if unit := next(iter(work), None):
            estimated.work_unit = unit
            per_unit = [round(cycles / work[unit], 6) for cycles in (low, middle, high)]
            estimated.cycles_per_unit = min(per_unit), max(per_unit)
    text = "\n".join(each.text.partition("//")[0].strip() for each in analysis.program.instructions)
    return Row(
        source=name,
        status="ok",
        target=build.target or build.device,
        toolchain=build.toolchain,
        version=build.version,
        variables=build.variables,
        spec_defaults=build.spec_defaults,
        workgroup_lanes=analysis.program.workgroup_lanes,
        generation=result.generation,
        simd_width=result.simd_width,
        code=hashlib.sha256(text.encode()).hexdigest()[:16],
        reported=result.reported,
        counted=Counts(
            instructions=result.counted.instructions,
            sends=result.counted.sends,
            mads=result.counted.mads,
            loops=len(result.loops),
            hot_loop=analysis.flow.loops.index(hot) + 1 if hot.depth else None,
            hot_loop_depth=hot.depth,
            work=work,
        ),
        estimated=estimated,
        findings=[finding.id for finding in result.findings],
    )


def failed_row(job: Job, error: Exception) -> Row:
    message = str(error) if isinstance(error, IsatoolError) else f"{type(error).__name__}: {error}"
    return Row(
        source=job.name,
        status=status_of(error),
        error=message.replace(str(job.source), job.name).encode(errors="replace").decode(),
        target=job.target,
        toolchain=job.toolchain,
    )


def status_of(error: Exception) -> Status:
    if isinstance(error, InputError):
        return "error"
    return "timeout" if isinstance(error, DeadlineExceeded) else "crash"
