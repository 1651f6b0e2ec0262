"""The tool, or one of its workers, is killed."""

import os
import signal
import time

import pytest

from isatool.base.errors import DriverCrash
from isatool.base.interruption import Threads
from isatool.base.scratch import Scratch
from isatool.toolchain.environment import Environment
from isatool.worker.pool import borrow
from isatool.worker.process import Worker

pytestmark = pytest.mark.slow


ENDLESS = "y[0] = 1; while (y[0]) {}"
NEVER = ["--timeout", "1e9"]


@pytest.fixture
def hung_run(write_case, start, processes, until):
    """The command, and the worker in which PoCL has loaded its endless kernel."""
    command = start("-m", "isatool", "time", write_case(ENDLESS), "--device", "cpu", *NEVER)
    return command, until(lambda: next((pid for pid, seen in processes().items() if b"/k.so" in seen), 0))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_run_and_leaves_nothing(hung_run, number, scratch, processes):
    command, _ = hung_run
    command.send_signal(number)
    assert (command.communicate(timeout=120), command.returncode) == (("", ""), 128 + number)
    assert (processes(), list(scratch.iterdir())) == ({}, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_python_turns_into_another_error_is_not_called_a_bug(start, number):
    script = f"""
import signal
from isatool.cli.ending import run_to_the_end

class Field:
    def __set_name__(self, owner, name):
        signal.raise_signal({number})

run_to_the_end(lambda: type("Imported", (), dict(field=Field())))
"""
    command = start("-c", script)
    assert (command.communicate(timeout=120), command.returncode) == (("", ""), 128 + number)


def test_the_next_run_removes_the_scratch_of_one_that_was_killed(hung_run, scratch, processes, until):
    command, _ = hung_run
    in_use = set(scratch.iterdir())
    command.kill()
    command.wait()
    until(lambda: not processes())
    assert set(scratch.iterdir()) == in_use != set()
    (scratch / "isatool-notes").mkdir()
    Scratch(scratch).remove()
    assert [each.name for each in scratch.iterdir()] == ["isatool-notes"]


def test_the_scratch_of_a_run_that_goes_on_is_kept(hung_run, scratch):
    in_use = set(scratch.iterdir())
    Scratch(scratch).remove()
    assert set(scratch.iterdir()) == in_use != set()


def test_a_killed_worker_is_named_with_the_likely_cause(hung_run, scratch):
    command, worker = hung_run
    os.kill(worker, signal.SIGKILL)
    _, message = command.communicate(timeout=120)
    assert (command.returncode, list(scratch.iterdir())) == (3, [])
    assert "left side (k.cl" in message
    assert "out of memory" in message


def test_ctrl_c_reaches_compilers_in_other_threads_and_the_api_still_works(start, processes, until):
    script = """
import os
from isatool.base.interruption import Threads
from isatool.toolchain.environment import Environment
from isatool.worker.pool import borrow

def call(*job):
    with borrow(Environment(), "A compiler", 1e9) as worker:
        return worker.call(*job)

def hang_in_a_thread():
    with Threads() as threads:
        threads.submit(call, os.system, "echo running; sleep 1000")

try:
    with Threads() as threads:
        threads.submit(hang_in_a_thread)
except KeyboardInterrupt:
    print(call(int, "7"))
"""
    caller = start("-c", script)
    until(lambda: any(seen.endswith(b"running\n") for seen in processes().values()))
    caller.send_signal(signal.SIGINT)
    assert caller.communicate(timeout=120) == ("7\n", "")
    until(lambda: not processes())


def test_a_run_that_is_killed_while_it_is_saved_never_appears(start, tmp_path):
    script = """
import os, sys
from isatool.base.run_folder import new_run_folder
with new_run_folder("case", None) as folder:
    (folder.path / "run.json").write_text("{")
    if sys.argv[1:]:
        os.kill(os.getpid(), 9)
"""
    assert start("-c", script, "die").wait() == -signal.SIGKILL
    assert [each.name[0] for each in (tmp_path / "reports").iterdir()] == ["."]
    assert start("-c", script).wait() == 0
    assert [each.name[:5] for each in (tmp_path / "reports").iterdir()] == ["case-"]


def test_an_idle_worker_that_died_does_not_fail_the_next_job():
    environment = Environment().with_variables(ISATOOL_TEST="idle")
    with borrow(environment, "A driver") as worker:
        first = worker.call(os.getpid)
    os.kill(first, signal.SIGKILL)
    os.waitid(os.P_PID, first, os.WEXITED | os.WNOWAIT)
    with borrow(environment, "A driver") as worker:
        assert worker.call(os.getpid) != first


def test_closing_a_worker_fails_the_job_of_another_thread(until):
    worker = Worker(Environment(), "A driver", 1e9)
    with Threads() as threads:
        job = threads.submit(worker.call, os.system, "echo running; sleep 1000")
        until(worker.output)
        worker.close()
    assert isinstance(job.exception(), DriverCrash)
    with pytest.raises(DriverCrash, match="was stopped"):
        worker.call(time.time)
