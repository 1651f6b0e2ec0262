"""A Dask cluster as the executor. Its workers need isatool, but not the sources: those travel."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.base.scratch import Scratch
from isatool.case.layout import KernelCopy, copy_of, write_files
from isatool.engine.batch.job import Done, Job, run_job
from isatool.engine.toolchains import resolved
from isatool.toolchain.model import Toolchain

_SECONDS_TO_CONNECT = 20


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """With the number of jobs that the cluster runs at once. Dask gives a dead worker's jobs to others."""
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


def files_for(job: Job) -> KernelCopy:
    return copy_of(job.source, job.options)


def run_with_files(job: Job, copy: KernelCopy) -> Done:
    with Scratch() as scratch:
        write_files(scratch, copy.files)
        options = replace(job.options, include_dirs=tuple(scratch / each for each in copy.include_dirs))
        done = run_job(replace(job, source=scratch / copy.source, options=options))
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
