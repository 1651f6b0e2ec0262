"""Runs each search in a process of its own, so that one's failure or hang costs the others nothing."""

import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_LEAST_SECONDS = 5
"""No process starts with less time than this."""
_SECONDS_TO_SAVE = 2.5
_LOG_LINES = 25


class Limits(NamedTuple):
    folder: Path
    until: float
    jobs: int | None
    budget: float
    device: str | None
    target: str | None


class Task(NamedTuple):
    name: str
    function: Callable
    """It takes the limits, the task's own folder, and the arguments."""
    arguments: tuple = ()


class Ended(NamedTuple):
    name: str
    folder: Path
    seconds: float | None
    """The process's whole life. None if there was no time to start it."""


def run_all(tasks: Sequence[Task], limits: Limits) -> Iterator[Ended]:
    return (_run(task, limits) for task in tasks)


def _run(task: Task, limits: Limits) -> Ended:
    folder, started = limits.folder / task.name, time.time()
    if limits.until - started < _LEAST_SECONDS:
        return Ended(task.name, folder, None)
    folder.mkdir()
    (folder / "task").write_bytes(pickle.dumps((task.function, (limits, folder, *task.arguments))))
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-u", "-m", __name__, folder / "task"]
        process = subprocess.Popen(command, stdout=log, stderr=log)
        with suppress(subprocess.TimeoutExpired):
            process.wait(limits.until - _SECONDS_TO_SAVE - started)
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_SAVE)
        process.kill()
    if process.wait():
        lines = (folder / "log").read_text(errors="replace").splitlines()[-_LOG_LINES:]
        print(f"{task.name} ended with {process.returncode}:", *lines, sep="\n    ", flush=True)
    return Ended(task.name, folder, time.time() - started)


if __name__ == "__main__":
    # A shell has its background jobs ignore this.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    function, arguments = pickle.loads(Path(sys.argv[1]).read_bytes())
    function(*arguments)
