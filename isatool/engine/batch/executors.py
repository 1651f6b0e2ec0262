"""Where jobs run: in processes on this machine, or on a Dask cluster, which is sent the sources."""

import gc
import hashlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import ParamSpec, TypeVar

from msgspec.structs import replace

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.base.scratch import Scratch
from isatool.case.layout import KernelCopy, write_files
from isatool.engine.batch.job import Job, JobResult, run_job
from isatool.engine.toolchains import resolved
from isatool.toolchain.cache import cache_root
from isatool.toolchain.components import NO_INSTALLS
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Toolchain
from isatool.worker.pool import Workers

P = ParamSpec("P")
R = TypeVar("R")

# Drivers are not written to compile without end in one process, and some grow as they do.
_JOBS_FOR_ONE_PROCESS = 1000
# A job makes up to three driver calls, each with its own deadline, and then analyses.
_DEADLINES_IN_A_JOB = 4
_SECONDS_TO_START = 30
_SECONDS_TO_CONNECT = 20


class LocalExecutor(Executor):
    """Unlike ProcessPoolExecutor, it fails only the job whose process dies or hangs, leaves no process
    behind when it is killed, and needs no `__main__` guard in the caller's script.
    """

    def __init__(self, processes: int, deadline: float) -> None:
        self._threads = ThreadPoolExecutor(processes)
        # The rows are cached. Listings as well would push a large corpus's rows out before its end.
        environment = Environment().with_variables(
            ISATOOL_CACHE=str(cache_root()),
            ISATOOL_NO_COMPILE_CACHE="1",
            **{NO_INSTALLS: os.getenv(NO_INSTALLS)},
        )
        deadline = _DEADLINES_IN_A_JOB * deadline + _SECONDS_TO_START
        self._workers = Workers(environment, "The process for this kernel", deadline, _JOBS_FOR_ONE_PROCESS)

    def submit(self, fn: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        job = partial(_with_gc_threshold, gc.get_threshold(), partial(fn, *args, **kwargs))
        return self._threads.submit(lambda: self._workers.call(job))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """With `cancel_futures`, the jobs under way are ended too."""
        self._threads.shutdown(wait and not cancel_futures, cancel_futures=cancel_futures)
        self._workers.close()
        self._threads.shutdown()


def _with_gc_threshold(threshold: tuple[int, int, int], job: Callable[[], R]) -> R:
    gc.set_threshold(*threshold)
    return job()


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """Yields the executor and how many jobs it runs at once. Dask reassigns a dead worker's jobs."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--cluster needs Dask. Install isatool with its extra: isatool[dask].") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except ValueError as error:
        raise InputError(f"--cluster {address}: {error}. Write tcp://HOST:PORT.") from None
    except OSError as error:
        raise EnvironmentFailure(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except TimeoutError:
            raise EnvironmentFailure(f"The Dask scheduler at {address} has no workers.") from None
        yield client.get_executor(pure=False), sum(client.nthreads().values())


def run_with_files(job: Job, copy: KernelCopy, keeps_listing: bool) -> JobResult:
    with Scratch() as scratch:
        write_files(scratch, copy.files)
        options = replace(job.options, include_dirs=tuple(scratch / each for each in copy.include_dirs))
        done = run_job(replace(job, source=scratch / copy.source, options=options), keeps_listing)
    done.row.error = done.row.error and copy.with_original_paths(done.row.error, scratch)
    if done.row.compiled:
        done.own_build = own_build_hash(resolved(job.toolchain, job.source, job.target).toolchain)
    return done


def own_build_hash(toolchain: Toolchain) -> str | None:
    """A rebuild keeps its version, and its fingerprint is of file times, which differ between machines."""
    return _hash(toolchain.library, toolchain.fingerprint) if "/" in toolchain.name else None


@cache
def _hash(library: Path, _fingerprint: str) -> str:
    with library.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
