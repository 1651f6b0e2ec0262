"""The one place where errors, signals and closed pipes become exit codes."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from isatool.base.errors import EnvironmentFailure, InputError, IsatoolError
from isatool.cli.output import show_error

# As a shell reports a process that a signal ended.
_SIGNALLED = 128


def run_to_the_end(command: Callable[[], object]) -> NoReturn:
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    # They all clean up as Ctrl-C does. `nohup` leaves SIGHUP ignored, and so it stays.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
            signal.signal(number, interrupt)
    if sys.stdout is None:
        sys.exit(_SIGNALLED + signal.SIGPIPE)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    code = _exit_code(command, received)
    # Python would try once more to write what is left, and complain.
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 1)
    # At exit, Python would search every object for cycles. That would add a quarter to a warm `compare`.
    gc.freeze()
    sys.exit(_SIGNALLED + received[0] if received and code == _SIGNALLED + signal.SIGINT else code)


def _exit_code(command: Callable[[], object], signals: list[int]) -> int | str | None:
    try:
        try:
            command()
        finally:
            sys.stdout.flush()
    except SystemExit as ending:
        # Typer and Rich answer a closed pipe with 1, which here means that a check failed.
        return _SIGNALLED + signal.SIGPIPE if isinstance(ending.__context__, BrokenPipeError) else ending.code
    except BrokenPipeError:
        return _SIGNALLED + signal.SIGPIPE
    except KeyboardInterrupt:
        return _SIGNALLED + signal.SIGINT
    except Exception as error:
        # Python and C extensions turn an interrupt during an import into an error of their own.
        if signals and not isinstance(error, IsatoolError):
            return _SIGNALLED + signal.SIGINT
        failure = error if isinstance(error, IsatoolError) else _explained(error)
        with suppress(OSError, SystemExit):
            show_error(str(failure))
        return failure.exit_code
    return 0


def _explained(error: Exception) -> IsatoolError:
    from traceback import format_exception

    from isatool.base.whole_file import NO_ROOM

    if isinstance(error, MemoryError):
        return EnvironmentFailure("There is not enough memory. Free some, or lower a size.")
    if isinstance(error, UnicodeEncodeError):
        return InputError(
            f"{error.object[max(error.start - 60, 0) : error.end + 20]!a} cannot be encoded. "
            "Use a UTF-8 locale (LC_ALL=C.UTF-8), and give files and folders UTF-8 names."
        )
    if not isinstance(error, OSError):
        trace = "".join(format_exception(error))
        return EnvironmentFailure(f"This is a bug in isatool. Please report it with these lines.\n{trace}")
    cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    if error.errno in NO_ROOM:
        return EnvironmentFailure(f"{cause}. Free some space where the output goes, and in TMPDIR.")
    return EnvironmentFailure(f"{cause}.")
