"""Reuse of workers, so that a driver is loaded once for many jobs."""

import atexit
import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from isatool.base.errors import InputError
from isatool.toolchain.driver_settings import driver_settings
from isatool.toolchain.environment import Environment
from isatool.worker.process import DEFAULT_DEADLINE, Worker

# A loaded compiler holds a few hundred megabytes.
MOST_IDLE = 6

_idle: list[Worker] = []
_lock = threading.Lock()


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
    worker = _take(environment) or Worker(environment, title)
    worker.title, worker.deadline = title, deadline
    try:
        yield worker
    except InputError:
        raise
    except BaseException:
        worker.close()
        raise
    finally:
        _give_back(worker)


def _take(environment: Environment) -> Worker | None:
    with _lock:
        for worker in [idle for idle in _idle if idle.environment == environment]:
            _idle.remove(worker)
            if worker.is_usable:
                return worker
            worker.close()
    return None


def _give_back(worker: Worker) -> None:
    with _lock:
        if not worker.closed:
            _idle.append(worker)
        if len(_idle) > MOST_IDLE:
            _idle.pop(0).close()


@atexit.register
def close_idle_workers() -> None:
    with _lock:
        # A large process is slow to die, so all die at once.
        for worker in _idle:
            worker.kill()
        while _idle:
            _idle.pop().close()


# A forked process that shared a worker with its parent would read the replies to the other's jobs.
os.register_at_fork(after_in_child=_idle.clear)
