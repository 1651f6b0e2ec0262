"""What the pipeline asks of a language."""

from typing import NamedTuple

Place = tuple[int, int]
"""A descriptor's set and binding."""


class Overrun(NamedTuple):
    array: Place | str
    """A shader's storage buffer, or else the name that the source has for the array."""
    writes: bool
