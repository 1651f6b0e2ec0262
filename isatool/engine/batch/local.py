"""The default executor: processes on this machine."""

import gc
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from isatool.toolchain.cache import cache_root
from isatool.toolchain.environment import Environment
from isatool.worker.process import Worker

P = ParamSpec("P")
R = TypeVar("R")

# Drivers are not written to compile without end in one process, and some grow as they do.
_JOBS_FOR_ONE_PROCESS = 1000
# A job makes up to three driver calls, each with its own deadline, and then analyses.
_DEADLINES_IN_A_JOB = 4
_SECONDS_TO_START = 30


class LocalExecutor(Executor):
    """Unlike ProcessPoolExecutor, it fails only the job whose process dies or hangs, leaves no process
    behind when it is killed, and needs no `__main__` guard in the caller's script.
    """

    def __init__(self, processes: int, deadline: float) -> None:
        self._deadline = _DEADLINES_IN_A_JOB * deadline + _SECONDS_TO_START
        self._threads = ThreadPoolExecutor(processes)
        # The rows are cached. Listings as well would push a large corpus's rows out before its end.
        self._environment = Environment().with_variables(
            ISATOOL_CACHE=str(cache_root()), ISATOOL_NO_COMPILE_CACHE="1"
        )
        self._workers: dict[int, tuple[Worker, int]] = {}
        """By thread: its process, and the jobs that it has had."""
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, fn: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        return self._threads.submit(lambda: self._worker().call(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """With `cancel_futures`, the jobs under way are ended too."""
        self._threads.shutdown(wait and not cancel_futures, cancel_futures=cancel_futures)
        with self._lock:
            self._closed = True
            for worker, _ in self._workers.values():
                worker.close()
        self._threads.shutdown()

    def _worker(self) -> Worker:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise CancelledError
            worker, jobs = self._workers.get(thread, (None, 0))
            if worker and jobs == _JOBS_FOR_ONE_PROCESS:
                worker.close()
            if worker is None or worker.closed:
                worker, jobs = Worker(self._environment, "The process for this kernel", self._deadline), 0
            self._workers[thread] = worker, jobs + 1
        if not jobs:
            worker.call(gc.set_threshold, *gc.get_threshold())
        return worker
