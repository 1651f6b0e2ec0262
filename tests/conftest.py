import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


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
    import isatool

    return isatool.compare("matmul", target="tgl", out=tmp_path_factory.mktemp("runs") / "matmul")
