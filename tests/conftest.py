import compileall
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import isatool
from isatool.engine.run import bench
from isatool.worker import pool

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# One process here meets many more compilers and targets than one command does.
pool.MOST_IDLE = 16


def pytest_sessionstart(session):
    """Compiles the package as an installer does, or PYTHONDONTWRITEBYTECODE has every worker do it anew."""
    if not hasattr(session.config, "workerinput"):
        compileall.compile_dir(Path(isatool.__file__).parent, quiet=2)


class KeptOpen:
    """A worker that goes back to the pool when its case closes it."""

    def __init__(self, worker):
        self._worker = worker

    def __getattr__(self, name):
        return getattr(self._worker, name)

    def close(self):
        """PoCL's builds are removed, so that they are not cached again with those of the next case."""
        for build in self._worker.folder.glob("pocl-cache/??"):
            shutil.rmtree(build)


@pytest.fixture(scope="session", autouse=True)
def reuse_cpu_drivers():
    """Cases share the workers of PoCL and lavapipe, which take three times as long to start as to run one.

    A worker that crashes or hangs is still replaced, and the command that `cli` runs starts its own.
    """

    @contextmanager
    def borrow(environment, *arguments):
        is_cpu_driver = re.search("/(newer-)?(pocl|lavapipe)_", str(environment.library_dirs))
        with pool.borrow(environment, *arguments) as worker:
            yield KeptOpen(worker) if is_cpu_driver else worker

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bench, "borrow", borrow)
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
