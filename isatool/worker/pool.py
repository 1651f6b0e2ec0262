"""Reuse of workers, so that a driver is loaded once for many jobs."""

import atexit
import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from typing import ParamSpec, TypeVar

from isatool.base.errors import DriverCrash, InputError
from isatool.toolchain.driver_settings import driver_settings
from isatool.toolchain.environment import Environment
from isatool.worker.process import DEFAULT_DEADLINE, Worker

P = ParamSpec("P")
R = TypeVar("R")


class Pool:
    """Keeps workers between their jobs. Any thread may call it."""

    def __init__(self, most_idle: float = inf) -> None:
        self.most_idle = most_idle
        self._idle: list[Worker] = []
        self._lock = threading.Lock()

    def take(self, environment: Environment) -> Worker | None:
        with self._lock:
            for worker in [idle for idle in self._idle if idle.environment == environment]:
                self._idle.remove(worker)
                if worker.is_usable:
                    return worker
                worker.close()
        return None

    def give_back(self, worker: Worker) -> None:
        with self._lock:
            if not worker.closed:
                self._idle.append(worker)
            if len(self._idle) > self.most_idle:
                self._idle.pop(0).close()

    def close_idle(self) -> None:
        with self._lock:
            # A large process is slow to die, so all die at once.
            for worker in self._idle:
                worker.kill()
            while self._idle:
                self._idle.pop().close()

    def forget(self) -> None:
        self._idle.clear()


class Workers(Pool):
    """The workers of one task, which have one environment and end together."""

    def __init__(self, environment: Environment, title: str, deadline: float, most_jobs: float = inf) -> None:
        """A worker that has run `most_jobs` is replaced."""
        super().__init__()
        self._environment, self._title, self._deadline = environment, title, deadline
        self._most_jobs, self._closed = most_jobs, False
        self._started: list[Worker] = []

    def start(self) -> Worker:
        with self._lock:
            if self._closed:
                raise DriverCrash(f"{self._title} was stopped.")
            self._started.append(Worker(self._environment, self._title, self._deadline))
            return self._started[-1]

    def call(self, function: Callable[P, R], *arguments: P.args, **keywords: P.kwargs) -> R:
        """Runs a job in an idle worker, or else in a new one."""
        worker = self.take(self._environment) or self.start()
        try:
            return worker.call(function, *arguments, **keywords)
        finally:
            if worker.jobs >= self._most_jobs:
                worker.close()
            self.give_back(worker)

    def abandon_jobs(self) -> None:
        """Kills the workers that are in a `call`, which then fails."""
        with self._lock:
            busy = [each for each in self._started if each not in self._idle]
        for worker in busy:
            worker.kill()

    def kill(self) -> None:
        """Does not wait, since a process that has a GPU's context is slow to die."""
        with self._lock:
            self._closed = True
        for worker in self._started:
            worker.kill()

    def close(self) -> None:
        self.kill()
        for worker in self._started:
            worker.close()


# A loaded compiler holds a few hundred megabytes.
SHARED = Pool(most_idle=6)
close_idle_workers = atexit.register(SHARED.close_idle)
# A forked process that shared a worker with its parent would read the replies to the other's jobs.
os.register_at_fork(after_in_child=SHARED.forget)


def cores() -> int:
    return len(os.sched_getaffinity(0))


def has_spare_cores() -> bool:
    """True with more cores than a comparison has sides. Only then is a further worker worth starting."""
    return cores() > 2


@contextmanager
def borrow(environment: Environment, title: str, deadline: float = DEFAULT_DEADLINE) -> Iterator[Worker]:
    """A worker that no one else uses until the block ends. One whose driver failed is not kept."""
    # A driver reads its variables and its settings files once, so after a change it needs a new process.
    digest = hashlib.sha256(repr(driver_settings()).encode()).hexdigest()[:16]
    environment = environment.with_variables(ISATOOL_DRIVER_SETTINGS=digest)
    worker = SHARED.take(environment) or Worker(environment, title)
    worker.title, worker.deadline = title, deadline
    try:
        yield worker
    except InputError:
        raise
    except BaseException:
        worker.close()
        raise
    finally:
        SHARED.give_back(worker)
