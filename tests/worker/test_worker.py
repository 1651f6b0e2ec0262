import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from isatool.base.errors import DeadlineExceeded, DriverCrash, EnvironmentFailure, InputError
from isatool.toolchain.environment import Environment
from isatool.worker.pool import borrow
from isatool.worker.process import Worker


def has_ended(pid):
    for _ in range(500):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.02)
    return False


def test_a_job_sees_the_workers_environment_and_has_its_own_output():
    with Worker(Environment().with_variables(ISATOOL_TEST="set", HOME=None), "a driver") as worker:
        assert worker.call(os.getenv, "ISATOOL_TEST") == "set"
        assert worker.call(os.getenv, "HOME") is None
        worker.call(os.write, 2, b"first job, which says more")
        worker.call(os.write, 2, b"second")
        assert worker.output() == "second"


def test_a_crash_is_an_error_with_the_drivers_last_words():
    with Worker(Environment(), "The driver") as worker, pytest.raises(DriverCrash) as raised:
        worker.call(exec, "import os; os.write(2, b'assertion failed'); os.abort()")
    assert raised.match(r"^The driver .*Aborted.*\nassertion failed$")
    assert not worker.folder.exists()


def test_the_last_words_of_a_worker_that_dies_before_its_first_job_are_kept(tmp_path, monkeypatch):
    (tmp_path / "isatool.py").write_text("import os; os.write(2, b'no such GPU'); os.abort()")
    monkeypatch.syspath_prepend(tmp_path)
    with Worker(Environment(), "The driver") as worker:
        while worker.is_usable:
            time.sleep(0.01)
        with pytest.raises(DriverCrash, match="no such GPU"):
            worker.call(int)


def test_a_foreign_exception_becomes_an_environment_failure():
    with Worker(Environment(), "a driver") as worker, pytest.raises(EnvironmentFailure, match="ValueError"):
        worker.call(int, "no number")


@pytest.mark.parametrize("deadline", [0, -1, float("nan")])
def test_a_deadline_that_leaves_no_time_is_bad_input(deadline):
    with Worker(Environment(), "a driver", deadline) as worker, pytest.raises(InputError, match="above 0"):
        worker.call(os.getpid)


def test_a_hang_ends_the_worker_and_what_it_started():
    worker = Worker(Environment(), "The driver")
    pids = [worker.call(os.getpid), worker.call(os.spawnlp, os.P_NOWAIT, "sleep", "sleep", "600")]
    worker.deadline = 0.2
    with pytest.raises(DeadlineExceeded, match=r"within 0\.2 s"):
        worker.call(time.sleep, 600)
    assert all(map(has_ended, pids))


def test_a_hung_worker_dies_with_a_parent_that_is_killed_outright():
    script = """
import os, time
from isatool.toolchain.environment import Environment
from isatool.worker.process import Worker
worker = Worker(Environment(), "a driver")
print(worker.call(os.getpid), flush=True)
worker.call(time.sleep, 600)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as parent:
        pid = parent.stdout.readline()
        parent.send_signal(signal.SIGKILL)
    assert has_ended(int(pid))


def test_workers_are_reused_only_for_an_equal_environment_and_never_after_a_failure():
    first, second = (Environment().with_variables(ISATOOL_TEST=name) for name in ("first", "second"))

    def pid_in(environment):
        with borrow(environment, "a driver") as worker:
            return worker.call(os.getpid)

    def fail_with(error):
        with pytest.raises(error), borrow(first, "a driver"):
            raise error("failed")

    pid = pid_in(first)
    assert pid_in(second) != pid
    fail_with(InputError)
    assert pid_in(first) == pid
    fail_with(EnvironmentFailure)
    assert pid_in(first) != pid
