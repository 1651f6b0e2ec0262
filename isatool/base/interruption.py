"""Carries Ctrl-C from the main thread, which alone gets it, to the threads that work for it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Generic, TypeVar

R = TypeVar("R")

_interrupted = threading.Event()
_cancellers: dict[object, Callable[[], object]] = {}


class Interrupted(KeyboardInterrupt, Generic[R]):
    """Ctrl-C ended a search. `result` is the best so far, and has been saved."""

    def __init__(self, message: str, result: R) -> None:
        super().__init__(message)
        self.result = result


class Threads(ThreadPoolExecutor):
    """A thread pool that, on Ctrl-C, cancels the driver jobs and downloads in its threads."""

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, KeyboardInterrupt):
            self._interrupt()
            return
        try:
            self.shutdown()
        except KeyboardInterrupt:
            self._interrupt()
            raise

    def _interrupt(self) -> None:
        if threading.current_thread() is not threading.main_thread():
            self.shutdown(cancel_futures=True)
            return
        _interrupted.set()
        try:
            for cancel in _cancellers.copy().values():
                cancel()
            self.shutdown(cancel_futures=True)
        finally:
            _interrupted.clear()


def stop_if_interrupted() -> None:
    if _interrupted.is_set():
        raise KeyboardInterrupt


@contextmanager
def interruptible(cancel: Callable[[], object]) -> Iterator[None]:
    """On Ctrl-C, `cancel` is called to break a wait inside the block, which raises KeyboardInterrupt."""
    key = object()
    _cancellers[key] = cancel
    try:
        stop_if_interrupted()
        yield
    except Exception:
        stop_if_interrupted()
        raise
    finally:
        del _cancellers[key]
