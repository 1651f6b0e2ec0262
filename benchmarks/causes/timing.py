"""Compares many cases on one GPU. They are built and verified together, and timed one at a time."""

import multiprocessing
import time
from collections.abc import Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from threading import BrokenBarrierError
from typing import NamedTuple
from unittest import mock

import isatool

_AT_ONCE = 30
_LONGEST_WAIT_SECONDS = 60
_PLAN = isatool.Plan(max_seconds=0.15)


class Job(NamedTuple):
    cases: tuple[Path, ...]
    """One case of two sides, or two of one."""
    out: Path


class _Turns(isatool.Progress):
    """Keeps the GPU free of the other processes' work while one is timed."""

    def __init__(self, processes: int) -> None:
        self._verified, self._timed = (multiprocessing.Barrier(processes) for _ in range(2))
        self._lock = multiprocessing.Lock()
        self.had_turn = False

    @contextmanager
    def turn(self):
        self.had_turn = True
        with suppress(BrokenBarrierError):
            self._verified.wait(_LONGEST_WAIT_SECONDS)
        try:
            with self._lock:
                yield
        finally:
            # Closing a context is work for the GPU too.
            with suppress(BrokenBarrierError):
                self._timed.wait(_LONGEST_WAIT_SECONDS)

    @contextmanager
    def step(self, title, total_bytes=None):
        with self.turn() if title.startswith("Timing") else nullcontext(), super().step(title) as advance:
            yield advance


def _compare(job: Job, turns: _Turns) -> None:
    isatool.set_progress(turns)
    try:
        # A profile in the run would be reused, and each score is to emulate with the code of its day.
        with mock.patch("isatool.workflows.compare.run.emulate_case", return_value={}):
            run = isatool.compare(*job.cases, out=job.out, plan=_PLAN, timeout=_LONGEST_WAIT_SECONDS)
        run.raise_if_failed()
        sides = [run.timing.left, run.timing.right] if run.timing else []
        times = " and ".join(f"{side.seconds * 1e6:.1f} us" for side in sides if side) or "no times"
        print(f"{job.out.name}: {times}{'' if run.verified else ', not verified'}", flush=True)
    except isatool.IsatoolError as error:
        print(f"{job.out.name}: {error}", flush=True)
    finally:
        if not turns.had_turn:
            with turns.turn():
                pass


def compare_all(jobs: Sequence[Job]) -> None:
    """A job whose run exists is skipped."""
    jobs = [job for job in jobs if not job.out.exists()]
    for first in range(0, len(jobs), _AT_ONCE):
        batch, started = jobs[first : first + _AT_ONCE], time.perf_counter()
        turns = _Turns(len(batch))
        processes = [multiprocessing.Process(target=_compare, args=(job, turns)) for job in batch]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        print(f"{len(batch)} runs took {time.perf_counter() - started:.0f} s.", flush=True)
