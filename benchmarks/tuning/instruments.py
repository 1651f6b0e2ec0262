"""Logs each try of a search on a device, and where its time goes."""

import time
import traceback
from collections import Counter
from contextlib import contextmanager

import isatool
from isatool.tuning import lab
from isatool.tuning.device.builders import Builders
from isatool.tuning.device.checker import Checker
from isatool.tuning.device.preflight import Preflight
from isatool.tuning.device.timer import Timer

_STEPS = {
    Builders: ("compile", "load"),
    Preflight: ("hazard",),
    Checker: ("require_right", "check_on"),
    Timer: ("screened", "timed"),
}
_STARTED = time.perf_counter()
_seconds, _calls = Counter(), Counter()


def log(message: str) -> None:
    print(f"{time.perf_counter() - _STARTED:6.2f} {message}", flush=True)


class _Log(isatool.Progress):
    def say(self, message):
        log(message)

    @contextmanager
    def step(self, title, total_bytes=None):
        log(f"{title}...")
        with super().step(title) as advance:
            yield advance
        log(f"{title}: done")


@contextmanager
def _timed(title: str):
    started = time.perf_counter()
    try:
        yield
    finally:
        _seconds[title] += time.perf_counter() - started
        _calls[title] += 1


@contextmanager
def instrumented():
    """It is for a process of its own, so nothing is put back."""
    isatool.set_progress(_Log())
    for owner, names in _STEPS.items():
        for name in names:
            setattr(owner, name, _timed(name)(getattr(owner, name)))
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
    try:
        yield
    finally:
        log("Spent: " + ", ".join(f"{name} {total:.2f} s/{_calls[name]}" for name, total in _seconds.items()))
