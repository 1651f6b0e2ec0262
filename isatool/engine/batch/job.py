"""One build, compiled and analysed where the executor runs it, so that only a row travels back."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from isatool.base.errors import DeadlineExceeded, EnvironmentFailure, InputError, IsatoolError, reason_of
from isatool.case.build_options import BuildOptions, SeveralKernels
from isatool.case.model import Case, EditedFile
from isatool.case.variant import Variant, read_variant
from isatool.compilers.offline import OfflineCompiler
from isatool.engine.launch import LaunchShape
from isatool.engine.rows import detailed_row_of, row_of
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.row import Row, Status


class Job(Struct, kw_only=True, frozen=True):
    name: str
    """The source's name in the row."""
    source: Path
    """It is absolute, as the include folders are, since workers have their own working directories."""
    options: BuildOptions
    toolchain: str
    target: str
    deadline: float
    edits: tuple[EditedFile, ...] = ()
    launch: LaunchShape = LaunchShape()
    keeps_program: bool = False
    """True if the result is to have the whole program as well as its row."""
    emulated: tuple[Case, SideName] | None = None
    """The side of a case that this builds, if its code is to be emulated."""

    def variant(self) -> Variant:
        """The file is read only when needed, since a corpus may have more sources than fit in memory."""
        return read_variant(self.source, self.options, self.edits)


class JobResult(Struct):
    row: Row
    kernels: list[str] = []
    """The source's kernels, if the job failed for not naming one of them."""
    is_environment_failure: bool = False
    """True if the environment failed and not the kernel, as when the compiler does not load."""
    own_build: str | None = None
    """A hash of the user's compiler build, as a cluster's worker has it."""
    program: bytes = b""
    """As a `DetailedRow` packs it, if the job keeps it."""
    listing: Listing | None = None
    """A cluster's worker lacks a case's data, so it sends back what is to be emulated."""


def run_job(job: Job, keeps_listing: bool = False) -> JobResult:
    try:
        listing = listing_of(job)
        return replace(analysed(job, listing), listing=listing if keeps_listing else None)
    except IsatoolError as error:
        kernels = error.names if isinstance(error, SeveralKernels) else []
        return JobResult(
            failed_row(job, error), kernels, is_environment_failure=type(error) is EnvironmentFailure
        )


def analysed(job: Job, listing: Listing) -> JobResult:
    emulated = None
    if job.emulated:
        from isatool.engine.emulation.case import emulate_case

        case, side = job.emulated
        emulated = emulate_case(case, {side: listing}, deadline=job.deadline).get(side)
    if job.keeps_program:
        built = detailed_row_of(job.name, listing, emulated)
        return JobResult(built.row, program=built.packed)
    return JobResult(row_of(job.name, listing, emulated))


def listing_of(job: Job) -> Listing:
    compiler = OfflineCompiler(job.variant(), job.toolchain, job.target, job.deadline)
    return job.launch.applied_to(compiler.compile())


def failed_row(job: Job, error: Exception) -> Row:
    # A job may bear its case's name, and the compiler's line numbers are not those of that file.
    file = job.name if job.name.endswith(job.source.suffix) else job.source.name
    return Row(
        source=job.name,
        status=status_of(error),
        error=reason_of(error).replace(str(job.source), file).encode(errors="replace").decode(),
        target=job.target,
        toolchain=job.toolchain,
    )


def status_of(error: Exception) -> Status:
    if isinstance(error, InputError):
        return "error"
    return "timeout" if isinstance(error, DeadlineExceeded) else "crash"
