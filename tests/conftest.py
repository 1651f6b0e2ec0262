import compileall
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import isatool
from isatool.base.errors import DriverCrash
from isatool.engine.batch import executors
from isatool.engine.run import bench
from isatool.shrinking.cuts import statements
from isatool.tuning import estimator
from isatool.tuning.edits import catalogue
from isatool.worker import pool

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A shell has its background jobs ignore Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# One process here meets many more compilers and targets than one command does.
pool.SHARED.most_idle = 16


def pytest_sessionstart(session):
    """Compiles the package as an installer does, or PYTHONDONTWRITEBYTECODE has every worker do it anew."""
    if not hasattr(session.config, "workerinput"):
        compileall.compile_dir(Path(isatool.__file__).parent, quiet=2)


class Borrowed:
    """A worker from the pool. Closing it gives it back, unless a job is under way."""

    def __init__(self, *arguments):
        self._loan = ExitStack()
        self._worker = self._loan.enter_context(pool.borrow(*arguments))
        self._is_busy = False

    def __getattr__(self, name):
        return getattr(self._worker, name)

    def call(self, *job, **keywords):
        self._is_busy = True
        try:
            return self._worker.call(*job, **keywords)
        finally:
            self._is_busy = False

    def close(self):
        if self._is_busy:
            self._worker.close()
        # PoCL's builds would otherwise be cached again with those of each later case.
        for build in self._worker.folder.glob("pocl-cache/??"):
            shutil.rmtree(build)
        self._loan.close()


class BorrowedWorkers(pool.Workers):
    """It has a worker only during a job, so closing it ends no other."""

    def call(self, *job, **keywords):
        with pool.borrow(self._environment, self._title, self._deadline) as worker:
            with self._lock:
                if self._closed:
                    raise DriverCrash("It was stopped.")
                self._started = [*self._started, worker]
            try:
                return worker.call(*job, **keywords)
            finally:
                with self._lock:
                    self._started = [each for each in self._started if each is not worker]


@pytest.fixture(scope="session", autouse=True)
def shared_workers():
    """Tests share the workers of CPU drivers, batch builds and estimates, which are slow to start.

    A worker that crashes or hangs is still replaced, and the command that `cli` runs starts its own.
    """

    def borrow(environment, *arguments):
        if re.search("/(newer-)?(pocl|lavapipe)_", str(environment.library_dirs)):
            return closing(Borrowed(environment, *arguments))
        return pool.borrow(environment, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bench, "borrow", borrow)
        patch.setattr(executors, "Workers", BorrowedWorkers)
        patch.setattr(estimator, "Workers", BorrowedWorkers)
        yield


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in an empty folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "isatool", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, **{"cwd": tmp_path, **options})

    return run


@pytest.fixture(scope="session")
def matmul_run(tmp_path_factory):
    """The founding bug, compiled by the real compilers and run on the real drivers."""
    folder = tmp_path_factory.mktemp("runs") / "matmul"
    return isatool.compare("matmul", target="tgl", plan=isatool.Plan(max_seconds=0.3), out=folder)


@pytest.fixture
def few_cuts(monkeypatch):
    """`shrink` only tidies and drops statements, which is enough for a test of what surrounds the search."""
    monkeypatch.setattr("isatool.shrinking.reducer.CUTTING", (statements.statements,))


@pytest.fixture
def one_edit(monkeypatch):
    """`tune` and `bug` try only the most promising edit."""
    for module in ("tuning.tuner", "workflows.bug.triage.workaround"):
        monkeypatch.setattr(f"isatool.{module}.propose", lambda *given: catalogue.propose(*given)[:1])
