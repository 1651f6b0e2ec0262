"""Runs the user's program with the drivers' dump variables set."""

import os
import selectors
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from isatool.base.errors import InputError
from isatool.case.build_options import as_text
from isatool.compilers.intel.mesa_log import MesaLog
from isatool.toolchain.environment import Environment
from isatool.worker.lifeline import kill_when_closed
from isatool.workflows.programs.signals import passing_on_signals

# The kernel's own limits for a script's first line, and for scripts that are run by scripts.
_SHEBANG_BYTES = 256
_MOST_INTERPRETERS = 5
_SIGNALLED = 128
_STANDARD_ERROR = 2


Command = str | Sequence[str | os.PathLike[str] | float]


def words_of(command: Command, own_command: str) -> list[str]:
    words = (
        shlex.split(command) if isinstance(command, str) else [as_text(each, "command") for each in command]
    )
    if not words:
        raise InputError(f"Name the program to run: isatool {own_command} -- PROGRAM ARGS")
    _resolved(words, for_loader=False)
    return words


def run_hooked(
    command: Sequence[str], environment: Environment, log: MesaLog | None, keep_stdout_clear: bool
) -> int:
    """Returns the exit status. Mesa's dumps go to `log`, and all other output passes at once."""
    program, *arguments = _resolved(command, environment.loader is not None)
    sys.stderr.flush()
    child_lifeline, lifeline = os.pipe()
    os.set_inheritable(child_lifeline, True)
    with open(child_lifeline, "rb"), open(lifeline, "wb"):  # noqa: PTH123
        try:
            process = subprocess.Popen(
                environment.command(program, *arguments),
                env=environment.applied_to(dict(os.environ)),
                stdout=_STANDARD_ERROR if keep_stdout_clear else None,
                stderr=subprocess.PIPE if log else None,
                close_fds=False,
            )
        except OSError as error:
            raise InputError(f"Cannot run {command[0]}: {error.strerror}.") from None
        with process, passing_on_signals(process):
            kill_when_closed(child_lifeline, process.pid)
            if log:
                _relay(process, log)
            process.wait()
    if log:
        _pass_on(log.finish())
    return process.returncode if process.returncode >= 0 else _SIGNALLED - process.returncode


def _relay(process: "subprocess.Popen[bytes]", log: MesaLog) -> None:
    """Ends with the program, even if a child that it left behind still holds the pipe."""
    assert process.stderr
    with selectors.DefaultSelector() as selector:
        selector.register(process.stderr, selectors.EVENT_READ)
        while True:
            has_ended = process.poll() is not None
            # One read takes all that a pipe can hold.
            if selector.select(0 if has_ended else 0.1):
                if not (piece := os.read(process.stderr.fileno(), 1 << 20)):
                    return
                # Latin-1 maps each byte to itself, so the program's output stays as it was.
                _pass_on(log.feed(piece.decode("latin-1")))
            else:
                _pass_on(log.pause())
            if has_ended:
                return


def _pass_on(text: str) -> None:
    with suppress(BrokenPipeError), open(_STANDARD_ERROR, "wb", closefd=False) as stream:
        stream.write(text.encode("latin-1"))


def _resolved(command: Sequence[str], for_loader: bool) -> list[str]:
    """A private `ld.so` runs only machine code, so for it a script gives way to its interpreter."""
    words = list(command)
    for _ in range(_MOST_INTERPRETERS):
        if (found := shutil.which(words[0])) is None:
            reason = "it is not executable" if Path(words[0]).is_file() else "there is no such program"
            raise InputError(f"Cannot run {words[0]}: {reason}.")
        words[0] = found
        interpreter = _interpreter(Path(found)) if for_loader else []
        if not interpreter:
            return words
        words = [*interpreter, *words]
    raise InputError(f"Cannot run {command[0]}: its interpreters nest more than {_MOST_INTERPRETERS} deep.")


def _interpreter(program: Path) -> list[str]:
    with program.open("rb") as file:
        line = os.fsdecode(file.readline(_SHEBANG_BYTES))
    words = line[2:].split() if line.startswith("#!") else []
    if words and Path(words[0]).name == "env":
        return words[2:] if words[1:2] == ["-S"] else words[1:]
    return words
