"""Gets the row of each job: from the cache, or else from the executor.

A row is cached as soon as it is done, which is what lets a killed run resume.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.base.progress import progress
from isatool.base.registry import Api, api_of
from isatool.case.build_options import BuildOptions
from isatool.case.layout import copy_of
from isatool.case.model import Case
from isatool.compilers.compiler import user_variables
from isatool.compilers.targets import find_target
from isatool.engine.batch.executors import LocalExecutor, dask_executor, own_build_hash, run_with_files
from isatool.engine.batch.job import Job, JobResult, analysed, failed_row, run_job
from isatool.engine.emulation.case import inputs_of
from isatool.engine.launch import launch_shape_before_building
from isatool.engine.toolchains import ResolvedCompiler, resolved
from isatool.languages.protocol import front_end_of
from isatool.results.finding import SideName
from isatool.results.row import Row
from isatool.toolchain.compile_cache import cached
from isatool.worker.pool import cores

MOST_WORKERS = 1024
# How far the others may run ahead of a job that hangs.
_MOST_AHEAD = 4 * MOST_WORKERS


class _Uncacheable(Exception):
    """A crash or a time-out may be the machine's fault, so it is not cached."""

    def __init__(self, done: JobResult) -> None:
        self.done = done


class Builder:
    def __init__(
        self, executor: Executor, workers: int, deadline: float, send_files: bool, emulates: bool
    ) -> None:
        self._emulates = emulates
        self._executor = executor
        self._deadline = deadline
        self.compiled = 0
        self.reused = 0
        # Twice the workers, so that each has its next job waiting.
        self._in_flight = 2 * min(workers, MOST_WORKERS)
        self._send_files = send_files
        self._toolchains: dict[tuple[str, Api, str], ResolvedCompiler] = {}
        self._lock = threading.Lock()
        self.closed = threading.Event()

    def job(self, name: str, source: Path, options: BuildOptions, toolchain: str, target: str) -> Job:
        """Installs the toolchain if need be. The job has the resolved names of toolchain and target."""
        target, api = find_target(target).name, api_of(source)
        if (toolchain, api, target) not in self._toolchains:
            found = self._toolchains[toolchain, api, target] = resolved(toolchain, source, target)
            self._toolchains[found.toolchain.name, api, target] = found
        return Job(
            name=name,
            source=source.parent.resolve() / source.name,
            options=replace(options, include_dirs=tuple(each.absolute() for each in options.include_dirs)),
            toolchain=self._toolchains[toolchain, api, target].toolchain.name,
            target=target,
            deadline=self._deadline,
        )

    def job_for_side(self, name: str, case: Case, side_name: SideName, toolchain: str, target: str) -> Job:
        """The build is analysed with the case's launch, as in a comparison."""
        side = case.sides[side_name]
        job = self.job(name, side.source, side.options, toolchain, target)
        return replace(
            job,
            edits=side.edits,
            launch=launch_shape_before_building(case, side_name, self._deadline),
            emulated=(case, side_name) if self._emulates and case.runnable else None,
        )

    def with_toolchain(self, job: Job, toolchain: str) -> Job:
        return replace(
            job, toolchain=self.job(job.name, job.source, job.options, toolchain, job.target).toolchain
        )

    def rows(self, jobs: Sequence[Job]) -> list[Row]:
        return [done.row for done in self.outcomes(jobs)]

    def rows_by_kernel(self, jobs: Sequence[Job]) -> list[list[tuple[Job, Row]]]:
        return [[(job, done.row) for job, done in each] for each in self.results_by_kernel(jobs)]

    def results_by_kernel(self, jobs: Sequence[Job]) -> list[list[tuple[Job, JobResult]]]:
        """A source with several kernels, of which its job names none, gives a result for each."""
        first = self.outcomes(jobs)
        split = [
            [replace(job, options=replace(job.options, entry=kernel)) for kernel in done.kernels]
            for job, done in zip(jobs, first, strict=True)
        ]
        parts = [job for each in split for job in each]
        second = (
            (job, replace(done, row=replace(done.row, entry=job.options.entry)))
            for job, done in zip(parts, self.outcomes(parts), strict=True)
        )
        return [
            [next(second) for _ in each] or [(job, done)]
            for job, done, each in zip(jobs, first, split, strict=True)
        ]

    def run_here(self, function: Callable[[Job, Job], str], left: Job, right: Job) -> str:
        """Runs the function on this machine, since a cluster's workers may not see the sources."""
        if self._send_files:
            return function(left, right)
        return self._executor.submit(function, left, right).result()

    def key(self, job: Job) -> object | None:
        """Returns the cache key of the job's row, or None if its inputs are not fully known."""
        found = self._resolved(job)
        try:
            inputs = front_end_of(job.source).inputs(job.variant())
        except (InputError, OSError):
            return None
        compiler = found.toolchain.name, found.toolchain.fingerprint, user_variables(found.compiler)
        case = (inputs_of(job.emulated[0]), job.emulated[1]) if job.emulated else ()
        if inputs is None or None in case:
            return None
        return job.name, inputs, compiler, job.target, job.launch, job.keeps_program, case

    def outcomes(self, jobs: Sequence[Job]) -> list[JobResult]:
        finished: list[JobResult] = []
        pending: deque[Future[JobResult]] = deque()
        threads = ThreadPoolExecutor(self._in_flight)
        try:
            with progress().step("Compiling", len(jobs)) as advance:
                for job in jobs:
                    pending.append(threads.submit(self._one, job))
                    pending[-1].add_done_callback(lambda future: future.cancelled() or advance(1))
                    while len(pending) > _MOST_AHEAD or (pending and pending[0].done()):
                        finished.append(pending.popleft().result())
                while pending:
                    finished.append(pending.popleft().result())
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        return finished

    def _resolved(self, job: Job) -> ResolvedCompiler:
        return self._toolchains[job.toolchain, api_of(job.source), job.target]

    def _one(self, job: Job) -> JobResult:
        key, made = self.key(job), False

        def make() -> JobResult:
            nonlocal made
            made = True
            done = self._run(job)
            # A source that was edited while its job waited would be filed under its old text.
            if done.row.status not in ("ok", "error") or self.key(job) != key:
                raise _Uncacheable(done)
            return done

        try:
            done = cached(key, JobResult, make)
        except _Uncacheable as passing:
            done = passing.done
        with self._lock:
            self.compiled += made
            self.reused += not made
        return done

    def _run(self, job: Job) -> JobResult:
        try:
            files = copy_of(job.source, job.options) if self._send_files else None
        except (InputError, OSError) as error:
            return JobResult(failed_row(job, InputError(str(error))))
        try:
            submit = self._executor.submit
            if files:
                remote = submit(run_with_files, replace(job, emulated=None), files, job.emulated is not None)
            done = self._result(remote if files else submit(run_job, job))
        except (BrokenExecutor, CancelledError):
            raise EnvironmentFailure("The workers have gone away. Run it again to resume.") from None
        except ImportError as error:
            raise EnvironmentFailure(f"A worker lacks isatool or a part of it: {error}.") from None
        except Exception as error:
            return JobResult(failed_row(job, error))
        self._require_same_compiler(job, done)
        return analysed(job, done.listing) if done.listing else done

    def _result(self, future: Future[JobResult]) -> JobResult:
        """A closed Dask client leaves futures unfinished, and a thread that waited would block the exit."""
        while not future.done():
            if self.closed.is_set():
                raise CancelledError
            wait([future], timeout=0.2)
        return future.result()

    def _require_same_compiler(self, job: Job, done: JobResult) -> None:
        """Another machine may have another compiler under the same name."""
        found, row = self._resolved(job), done.row
        if done.own_build and done.own_build != own_build_hash(found.toolchain):
            raise EnvironmentFailure(
                f"A worker's {job.toolchain} is not the build that is here. Copy it to every machine."
            )
        ours = found.toolchain.version, user_variables(found.compiler)
        if row.compiled and (row.version, row.variables) != ours:
            raise EnvironmentFailure(
                f"A worker's {job.toolchain} is {row.version} with the variables {row.variables}, but here "
                f"it is {ours[0]} with {ours[1]}. Give all machines the same toolchain and variables."
            )


@contextmanager
def open_builder(
    deadline: float,
    workers: int | None = None,
    executor: Executor | None = None,
    cluster: str | None = None,
    emulates: bool = False,
) -> Iterator[Builder]:
    """With an executor of the caller's, `workers` is how many jobs it can run at once.

    With `emulates`, the code of each side of a case is emulated, and its row rests on the profile.
    """
    if executor and cluster:
        raise InputError("Give an executor or a cluster, not both.")
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"--jobs must be from 1 to {MOST_WORKERS:,}.")
    with ExitStack() as stack:
        if cluster:
            executor, threads = stack.enter_context(dask_executor(cluster))
            workers = workers or threads
        elif executor is None:
            executor = LocalExecutor(workers or cores(), deadline)
            stack.callback(executor.shutdown, cancel_futures=True)
        builder = Builder(executor, workers or cores(), deadline, bool(cluster), emulates)
        stack.callback(builder.closed.set)
        yield builder
