"""Wraps a search's steps, to log where its time goes, and to let several searches share a GPU."""

import fcntl
import threading
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from functools import wraps
from pathlib import Path

import isatool

_STARTED = time.perf_counter()
seconds, calls = Counter(), Counter()


def log(message: str) -> None:
    print(f"{time.perf_counter() - _STARTED:6.2f} {message}", flush=True)


def wrap(owner: object, name: str, around) -> None:
    function = getattr(owner, name)

    @wraps(function)
    def wrapped(*arguments, **keywords):
        with around():
            return function(*arguments, **keywords)

    setattr(owner, name, wrapped)


@contextmanager
def timed(title: str):
    started = time.perf_counter()
    try:
        yield
    finally:
        seconds[title] += time.perf_counter() - started
        calls[title] += 1


class _Log(isatool.Progress):
    def say(self, message):
        log(message)

    @contextmanager
    def step(self, title, total_bytes=None):
        log(f"{title}...")
        with super().step(title) as advance:
            yield advance
        log(f"{title}: done")


class _Turns:
    """No other process runs a kernel meanwhile. Their transfers go on."""

    def __init__(self, file: Path) -> None:
        self._file, self._lock, self._depth = file.open("a"), threading.RLock(), 0

    @contextmanager
    def turn(self):
        with self._lock:
            if not self._depth:
                with timed("wait for a turn"):
                    fcntl.flock(self._file, fcntl.LOCK_EX)
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
                if not self._depth:
                    fcntl.flock(self._file, fcntl.LOCK_UN)


def instrument(lock_file: Path | None) -> None:
    from isatool.apis import remote
    from isatool.engine.run import allocation, bench, runner
    from isatool.tuning import builders, lab, session

    isatool.set_progress(_Log())
    steps = {
        builders.Builders: ("_opened", "compile", "load"),
        builders.Workers: ("close",),
        runner.Runner: ("variant",),
        session.Session: ("_hazard", "_checksums", "_require_right", "check", "gain", "gap"),
        session: ("screen", "place_buffers"),
    }
    for owner, names in steps.items():
        for name in names:
            wrap(owner, name, lambda name=name: timed(name.strip("_")))
    reason_of, next_trial = lab.reason_of, lab.Lab.next_trial

    def reason_with_traceback(error):
        if not isinstance(error, isatool.InputError):
            traceback.print_exception(error)
        return reason_of(error)

    def logged_trial(self, *arguments):
        if trial := next_trial(self, *arguments):
            outcome = f"{trial.ratio:.4f}" if trial.ratio else f"{trial.failure}: {trial.reason}"
            log(f"{(trial.code or '-')[:6]} {trial.recipe!r}: {outcome[:600]}")
        return trial

    lab.reason_of, lab.Lab.next_trial = reason_with_traceback, logged_trial
    if lock_file:
        remote._Proxy.run = lambda self, *arguments: self.__getattr__("run")(*arguments)
        turns = _Turns(lock_file)
        timers = (session, "screen"), (session, "time_sides"), (bench, "time_sides"), (allocation, "_seconds")
        for owner, name in (*timers, (remote._Proxy, "run")):
            wrap(owner, name, turns.turn)


def spent() -> str:
    return ", ".join(f"{title} {total:.2f} s/{calls[title]}" for title, total in seconds.most_common())
