"""How a probe's test ends: with a figure, or with wrong data."""

from typing import NamedTuple

from isatool.results.peer import PeerRoute
from isatool.results.timing import Interval


class Figure(NamedTuple):
    value: float
    interval: Interval | None
    samples: int
    note: str | None = None
    route: PeerRoute | None = None


class WrongData(Exception):
    """What a test moved or computed is not what it should be."""
