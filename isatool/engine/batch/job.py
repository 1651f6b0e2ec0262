"""One build, compiled and analysed where the executor runs it, so that only a row travels back."""

from pathlib import Path

from msgspec import Struct

from isatool.base.errors import DeadlineExceeded, EnvironmentFailure, InputError, IsatoolError
from isatool.case.build_options import BuildOptions, SeveralKernels
from isatool.case.model import Edit
from isatool.case.variant import Variant, read_variant
from isatool.compilers.offline import OfflineCompiler
from isatool.engine.launch import LaunchShape
from isatool.engine.rows import detailed_row_of, row_of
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
    edits: tuple[Edit, ...] = ()
    launch: LaunchShape = LaunchShape()
    keeps_program: bool = False
    """True if the result is to have the whole program as well as its row."""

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


def run_job(job: Job) -> JobResult:
    try:
        if job.keeps_program:
            built = detailed_row_of(job.name, listing_of(job))
            return JobResult(built.row, program=built.packed)
        return JobResult(row_of(job.name, listing_of(job)))
    except IsatoolError as error:
        kernels = error.names if isinstance(error, SeveralKernels) else []
        return JobResult(
            failed_row(job, error), kernels, is_environment_failure=type(error) is EnvironmentFailure
        )


def listing_of(job: Job) -> Listing:
    compiler = OfflineCompiler(job.variant(), job.toolchain, job.target, job.deadline)
    return job.launch.applied_to(compiler.compile())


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
