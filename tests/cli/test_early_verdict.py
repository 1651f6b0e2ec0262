"""`compare` is held before each of its slow parts, and goes on only once the test has read what it knows."""

import json
import os
import pty
import subprocess
import sys

import pytest

from tests.workflows.test_compare import write_scale

pytestmark = pytest.mark.slow

HELD = """
import sys
from isatool.cli.app import main
from isatool.engine.devices.placement import Placement
from isatool.engine.run.bench import Bench
from isatool.workflows.compare import experiments, run

def hold(owner, name):
    function = getattr(owner, name)

    def held(*arguments):
        print("HELD", file=sys.stderr, flush=True)
        sys.stdin.readline()
        return function(*arguments)

    setattr(owner, name, held)

hold(Bench, "time")
hold(run, "gather_listings")
hold(experiments, "experimented")
if sys.argv.pop(1) == "gpu":
    # The CPU's drivers are really timed, and pass for a GPU that is not here.
    Placement.on_cpu = False
main()
"""


def compared(folder, kind, *flags, connect=os.pipe):
    """Returns what had been said at each hold, and then standard output."""
    ours, theirs = connect()
    command = [sys.executable, "-c", HELD, kind, "compare", "scale.toml", "--max-time=0.05", *flags]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
    with subprocess.Popen(command, cwd=folder, text=True, **streams) as process, os.fdopen(ours) as messages:
        os.close(theirs)
        said = [""]
        for line in messages:
            if "Saved" in line:
                return said[:-1], process.stdout.read()
            said[-1] += line
            if "HELD" in line:
                said.append("")
                print(file=process.stdin, flush=True)
    raise AssertionError(said)


@pytest.mark.parametrize("connect", [os.pipe, pty.openpty], ids=["pipe", "terminal"])
def test_the_results_come_before_the_timing_and_the_times_before_the_listings(connect, tmp_path):
    write_scale(tmp_path)
    (checked, timed), output = compared(tmp_path, "gpu", "--json", connect=connect)
    assert "measured: The results agree with each other" in checked
    assert "x the time" not in checked
    assert f"{json.loads(output)['timing']['ratio']:.3f}x the time" in timed


def test_results_that_differ_are_said_before_the_listings(tmp_path):
    write_scale(tmp_path, "y[i] = 3.0f * x[i];")
    (checked,), _ = compared(tmp_path, "cpu")
    assert "measured: The results differ" in checked


def test_with_no_gpu_the_estimate_comes_before_the_experiments_and_no_time_is_said(tmp_path):
    write_scale(tmp_path)
    (_, timed, analysed), output = compared(tmp_path, "cpu", "--experiments", "--json")
    assert timed == "HELD\n"
    assert analysed.startswith("estimated: ")
    assert analysed.splitlines()[0].removeprefix("estimated: ") in json.loads(output)["summary"]
