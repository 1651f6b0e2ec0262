"""Reading the user's text from a file or from standard input, within a limit on its size."""

import os
import select
import stat
import sys
from pathlib import Path
from typing import BinaryIO

import webencodings

from isatool.base.errors import InputError

STANDARD_INPUT = "-"
MOST_SOURCE_BYTES = 16 << 20

_SECONDS_FOR_A_WRITER = 2
_LONGEST_NAME = 300


def decode_text(content: bytes, errors: str = "replace") -> str:
    """Decodes UTF-8, or the UTF-16 that a byte-order mark announces."""
    return webencodings.decode(content, webencodings.UTF8, errors)[0]


def is_text(given: object) -> bool:
    """Whether a caller gave a file's contents in place of its path."""
    return isinstance(given, str) and (not given or ("\n" in given and not os.path.lexists(given)))


def name_of_input(path: Path | str) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)[:_LONGEST_NAME]


def read_text_file(path: Path | str, most_bytes: int, advice: str) -> str:
    """`advice` says what to do with a file over the limit."""
    name = name_of_input(path)
    too_large = InputError(f"{name} is over the limit of {most_bytes >> 20} MiB. {advice}")

    def decode(stream: BinaryIO) -> str:
        if len(data := stream.read(most_bytes + 1)) > most_bytes:
            raise too_large
        return decode_text(data)

    if str(path) == STANDARD_INPUT:
        return decode(sys.stdin.buffer)
    try:
        # Opening a named pipe would otherwise wait for a writer for ever.
        with open(path, "rb", opener=lambda file, flags: os.open(file, flags | os.O_NONBLOCK)) as stream:
            status = os.fstat(stream.fileno())
            if status.st_size > most_bytes:
                raise too_large
            is_silent = stat.S_ISFIFO(status.st_mode) and not _becomes_readable(stream)
            os.set_blocking(stream.fileno(), True)
            # A pipe that has a writer is now waited on, however slow that is. One that has none is empty.
            if not (text := decode(stream)) and is_silent:
                raise InputError(f"{name} is a pipe that nothing writes to.")
            return text
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error


def _becomes_readable(pipe: BinaryIO) -> bool:
    """Gives a writer that starts beside isatool the time to open its end."""
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    return bool(poll.poll(1000 * _SECONDS_FOR_A_WRITER))


def read_source_bytes(path: Path) -> bytes:
    try:
        if path.is_fifo():
            raise InputError(f"{path} is a pipe, and a source is read more than once. Save it as a file.")
        with path.open("rb") as file:
            content = file.read(MOST_SOURCE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)[:_LONGEST_NAME]}: {error.strerror}.") from None
    if len(content) > MOST_SOURCE_BYTES:
        raise InputError(f"{path} is larger than {MOST_SOURCE_BYTES >> 20} MiB, which is the limit.")
    return content
