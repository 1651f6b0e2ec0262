"""Where in the source an instruction comes from, or why that is not known."""

from typing import Literal

from msgspec import Struct

NoSourceLines = Literal["compiler", "other-code", "failed", "no-source", "unmarked"]
"""The compiler tells none; asked for them it makes other code, or it fails; the source is a binary module;
or the listing came with no marks."""


class SourceLine(Struct, frozen=True, order=True):
    file: str
    """The name of the source or of a file that it includes. It is empty if a paste names none."""
    line: int
    text: str = ""
    """The line's code, with no comment, and cut if it is long. A paste may not quote it."""
