"""One driver process, seen from outside. Drivers read their variables once, crash and hang."""

import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import ParamSpec, Self, TypeVar, cast

from isatool.results.errors import DeadlineExceeded, DriverCrash
from isatool.toolchain.environment import Environment

P = ParamSpec("P")
R = TypeVar("R")

DEFAULT_DEADLINE = 60.0
_LINES_OF_LAST_WORDS = 12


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
        self.folder = Path(tempfile.mkdtemp(prefix="isatool-"))
        self._log = os.open(self.folder / ".output", os.O_RDWR | os.O_CREAT | os.O_APPEND)
        (self.folder / ".output").unlink()
        self._socket, far_socket = socket.socketpair()
        self._channel = self._socket.makefile("rwb")
        far_lifeline, self._lifeline = os.pipe()
        descriptors = (far_socket.fileno(), far_lifeline)
        # BLAS threads cost start-up time, and nothing in a worker multiplies matrices.
        variables = environment.applied_to({**os.environ, "OPENBLAS_NUM_THREADS": "1"})
        variables["PYTHONPATH"] = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        with far_socket:
            self._process = subprocess.Popen(
                environment.command(sys.executable, "-SPum", "isatool.worker.serve", *map(str, descriptors)),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                cwd=self.folder,
                env=variables,
                pass_fds=descriptors,
                start_new_session=True,
            )
        os.close(far_lifeline)
        self.closed = False

    def call(self, function: Callable[P, R], *arguments: P.args, **keywords: P.kwargs) -> R:
        """The function's result. Raises what it raised, or says how the worker ended."""
        os.ftruncate(self._log, 0)
        self._socket.settimeout(self.deadline)
        try:
            pickle.dump((function, arguments, keywords), self._channel, protocol=5)
            self._channel.flush()
            result, error = pickle.load(self._channel)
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
        if error is not None:
            raise error
        return cast(R, result)

    def output(self) -> str:
        """What the last job wrote to standard output and standard error."""
        return os.pread(self._log, os.fstat(self._log).st_size, 0).decode(errors="replace")

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        # A process stuck inside a GPU driver dies only when the driver lets go of it.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        with suppress(OSError):
            self._channel.close()
        self._socket.close()
        os.close(self._lifeline)
        os.close(self._log)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _crash(self) -> DriverCrash:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        last_words = self.output().strip().splitlines()[-_LINES_OF_LAST_WORDS:]
        self.close()
        code = self._process.returncode or 0
        cause = f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with status {code}"
        return DriverCrash("\n".join([f"{self.title} {cause}.", *last_words]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
