"""A worker process for one driver, which may crash or hang, and reads its variables only once."""

import fcntl
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import ParamSpec, Self, TypeVar, cast

from isatool.base.errors import DeadlineExceeded, DriverCrash, EnvironmentFailure, InputError, IsatoolError
from isatool.base.interruption import interruptible
from isatool.base.scratch import Scratch, require_room
from isatool.toolchain.environment import Environment

P = ParamSpec("P")
R = TypeVar("R")

DEFAULT_DEADLINE = 60.0
# A socket's time-out overflows not far above this.
_LONGEST_TIMEOUT_SECONDS = 2e6
_CRASH_LOG_LINES, _CRASH_LOG_BYTES = 12, 1 << 14


class Worker:
    """Runs module-level functions in another process. Arguments and results are plain data.

    The worker's working directory is its own scratch folder, so paths in jobs must be absolute.
    """

    def __init__(self, environment: Environment, title: str, deadline: float = DEFAULT_DEADLINE) -> None:
        self.environment = environment
        self.title = title
        """Names the driver in messages."""
        self.deadline = deadline
        """Seconds that one job may take."""
        self.closed = False
        self.jobs = 0
        self._in_use = threading.RLock()
        with ExitStack() as resources, ExitStack() as child_ends:
            self.folder = resources.enter_context(Scratch())
            require_room(self.folder)
            self._log = resources.enter_context(tempfile.TemporaryFile("a+b", 0, dir=self.folder))
            # The worker's writes must follow the truncation between jobs.
            fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
            self._socket, child_socket = socket.socketpair()
            resources.enter_context(self._socket)
            child_ends.enter_context(child_socket)
            self._channel = resources.enter_context(self._socket.makefile("rwb"))
            child_lifeline, lifeline = os.pipe()
            resources.callback(os.close, lifeline)
            child_ends.callback(os.close, child_lifeline)
            self._process = self._start(child_socket.fileno(), child_lifeline)
            self._resources = resources.pop_all()

    @property
    def is_usable(self) -> bool:
        """An idle worker may have been killed, or have lost its folder to a cleaner of /tmp."""
        return not self.closed and self._process.poll() is None and self.folder.is_dir()

    def call(self, function: Callable[P, R], *arguments: P.args, **keywords: P.kwargs) -> R:
        """The function's result. Raises what it raised, or says how the worker ended."""
        if not self.deadline > 0:
            raise InputError(f"The timeout must be above 0 seconds, not {self.deadline:g}.")
        with self._in_use, interruptible(self.kill):
            if self.closed:
                raise DriverCrash(f"{self.title} was stopped.")
            result, error = self._exchange((function, arguments, keywords))
        require_room(self.folder)
        if error is not None:
            raise error
        return cast(R, result)

    def output(self) -> str:
        """What the last job wrote to standard output and standard error."""
        return self._read_log(0)

    def close(self) -> None:
        """Ends the worker, and may be called from any thread. A job that is under way fails."""
        self.kill()
        with self._in_use:
            if self.closed:
                return
            self.closed = True
            # A process stuck inside a GPU driver dies only when the driver lets go of it.
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)
            with suppress(OSError):
                self._resources.close()

    def kill(self) -> None:
        """Kills the process without waiting for it. `close` must still be called."""
        if not self.closed:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            # This wakes a thread that waits for a reply, even if the process is slow to die.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _start(self, *descriptors: int) -> "subprocess.Popen[bytes]":
        # BLAS threads cost start-up time, and nothing in a worker multiplies matrices.
        ours = {"OPENBLAS_NUM_THREADS": "1", "TMPDIR": str(self.folder)}
        variables = self.environment.applied_to({**os.environ, **ours})
        variables["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        serve = ("-SPum", "isatool.worker.serve", *map(str, descriptors))
        try:
            return subprocess.Popen(
                self.environment.command(sys.executable, *serve),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                cwd=self.folder,
                env=variables,
                pass_fds=descriptors,
                start_new_session=True,
            )
        except PermissionError as error:
            raise EnvironmentFailure(
                f"{self.title} cannot start, because {error.filename} may not be executed. "
                "Set ISATOOL_CACHE to a folder on a file system that is not mounted noexec."
            ) from None

    def _exchange(self, job: object) -> tuple[object, IsatoolError | None]:
        try:
            # A library that aborts the process as it starts may have said why before the first job.
            if self.jobs:
                self._log.truncate(0)
            self.jobs += 1
            self._socket.settimeout(self.deadline if self.deadline < _LONGEST_TIMEOUT_SECONDS else None)
            pickle.dump(job, self._channel, protocol=5)
            self._channel.flush()
            return cast(tuple[object, IsatoolError | None], pickle.load(self._channel))
        except TimeoutError:
            self.close()
            raise DeadlineExceeded(
                f"{self.title} did not finish within {self.deadline:g} s and was stopped. "
                "If the kernel is slow and not endless, raise --timeout."
            ) from None
        except (EOFError, ConnectionError, pickle.UnpicklingError):
            raise self._crash() from None
        except BaseException:
            self.close()
            raise

    def _read_log(self, start: int) -> str:
        return os.pread(self._log.fileno(), self._log_size() - start, start).decode(errors="replace")

    def _log_size(self) -> int:
        return os.fstat(self._log.fileno()).st_size

    def _crash(self) -> DriverCrash:
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            require_room(self.folder)
            end = self._read_log(max(self._log_size() - _CRASH_LOG_BYTES, 0))
        finally:
            self.close()
        log_tail = end.strip().splitlines()[-_CRASH_LOG_LINES:]
        return DriverCrash(
            "\n".join([f"{self.title} {_describe_exit(self._process.returncode or 0)}", *log_tail])
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _describe_exit(code: int) -> str:
    if code == -signal.SIGKILL:
        return "was killed. If nobody killed it, the machine ran out of memory: free some, or lower a size."
    return f"crashed ({signal.strsignal(-code)})." if code < 0 else f"exited with status {code}."
