"""Carries Ctrl-C from the main thread, which alone gets it, to the threads that work for it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

_interrupted = threading.Event()
_wakers: dict[object, Callable[[], object]] = {}


class Threads(ThreadPoolExecutor):
    """On Ctrl-C, its `with` block ends the drivers and downloads that are under way, and so ends at once."""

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
            for wake in _wakers.copy().values():
                wake()
            self.shutdown(cancel_futures=True)
        finally:
            _interrupted.clear()


def stop_if_interrupted() -> None:
    if _interrupted.is_set():
        raise KeyboardInterrupt


@contextmanager
def interruptible(wake: Callable[[], object]) -> Iterator[None]:
    """For a wait that `wake`, called from another thread, makes fail. It then raises KeyboardInterrupt."""
    key = object()
    _wakers[key] = wake
    try:
        stop_if_interrupted()
        yield
    except Exception:
        stop_if_interrupted()
        raise
    finally:
        del _wakers[key]
