"""Ends the user's program when isatool is told to stop, so that what was gathered can be saved."""

import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from isatool.base.progress import progress

GRACE_SECONDS = 5.0
_DOUBLE_PRESS_SECONDS = 2.0
_QUIET_SECONDS = 0.5


class _Stopper:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._pressed_at: float | None = None
        self._killer = threading.Timer(GRACE_SECONDS, process.kill)
        self._hint = threading.Timer(
            1.0, progress().say, ["The program is still running. Press Ctrl-C twice to end it."]
        )

    def forward(self, number: int, _frame: object = None) -> None:
        self._process.send_signal(number)
        if self._killer.ident is None:
            self._killer.start()

    def on_ctrl_c(self, _number: int, _frame: object) -> None:
        """The terminal sends it to the program too. That may have a use for it, or be stuck in a driver."""
        previous, self._pressed_at = self._pressed_at, time.monotonic()
        if previous is None:
            self._hint.start()
        elif self._pressed_at - previous < _DOUBLE_PRESS_SECONDS:
            self._hint.cancel()
            self.forward(signal.SIGTERM)

    def close(self) -> None:
        self._hint.cancel()
        self._killer.cancel()
        # One press too many must not interrupt the saving.
        while (
            self._killer.ident and self._pressed_at and time.monotonic() < self._pressed_at + _QUIET_SECONDS
        ):
            time.sleep(0.05)


@contextmanager
def passing_on_signals(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    """SIGTERM, SIGHUP and a double Ctrl-C end the program, by force if it outlasts `GRACE_SECONDS`."""
    stopper = _Stopper(process)
    handlers = {
        signal.SIGINT: stopper.on_ctrl_c,
        signal.SIGTERM: stopper.forward,
        signal.SIGHUP: stopper.forward,
    }
    with ExitStack() as stack:
        for number, handler in handlers.items():
            is_ours = threading.current_thread() is threading.main_thread()
            if is_ours and signal.getsignal(number) not in (signal.SIG_IGN, None):
                stack.callback(signal.signal, number, signal.signal(number, handler))
        stack.callback(stopper.close)
        yield
