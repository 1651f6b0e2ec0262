"""Text that a user hands over, in a file or on standard input."""

import sys
from pathlib import Path
from typing import BinaryIO

from isatool.results.errors import InputError

STANDARD_INPUT = "-"


def name_of_input(path: Path | str) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def read_text_file(path: Path | str, most_bytes: int, advice: str) -> str:
    """`advice` says what to do with a file over the limit."""
    too_large = InputError(f"{name_of_input(path)} is over the limit of {most_bytes >> 20} MiB. {advice}")

    def decode(stream: BinaryIO) -> str:
        if len(data := stream.read(most_bytes + 1)) > most_bytes:
            raise too_large
        return data.decode("utf-8-sig", errors="replace")

    if str(path) == STANDARD_INPUT:
        return decode(sys.stdin.buffer)
    try:
        if Path(path).stat().st_size > most_bytes:
            raise too_large
        with Path(path).open("rb") as stream:
            return decode(stream)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
