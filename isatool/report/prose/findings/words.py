"""The parts of what is said of a finding."""

from typing import NamedTuple

USE_FEWER_REGISTERS = "unroll less, or give each work-item a smaller tile"


class Words(NamedTuple):
    title: str
    clauses: list[str]
    """Each becomes a sentence of the message. The first states the fact, and can stand alone."""
    advice: str
