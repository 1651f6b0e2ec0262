"""The worker processes of one search."""

import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from isatool.base.errors import DriverCrash
from isatool.toolchain.environment import Environment
from isatool.worker.process import Worker

P = ParamSpec("P")
R = TypeVar("R")


class Workers:
    """Workers that end together. The pool of `borrow` keeps too few for a search."""

    def __init__(self, environment: Environment, title: str, deadline: float) -> None:
        self._environment, self._title, self._deadline = environment, title, deadline
        self._started: list[Worker] = []
        self._lock, self._closed = threading.Lock(), False
        self._idle: list[Worker] = []

    def start(self) -> Worker:
        with self._lock:
            if self._closed:
                raise DriverCrash(f"{self._title} was stopped.")
            self._started.append(Worker(self._environment, self._title, self._deadline))
            return self._started[-1]

    def call(self, function: Callable[P, R], *arguments: P.args, **keywords: P.kwargs) -> R:
        """Runs a job in an idle worker, or else in a new one."""
        with self._lock:
            idle = self._idle.pop() if self._idle else None
        worker = idle if idle and idle.is_usable else self.start()
        try:
            return worker.call(function, *arguments, **keywords)
        finally:
            if not worker.closed:
                self._idle.append(worker)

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
