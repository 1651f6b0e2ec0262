"""What an instruction's text says, apart from where it stands."""

from typing import NamedTuple

from isatool.isa.footprints import merged
from isatool.isa.model import Footprint, Kind, Message, Operand


class Operation(NamedTuple):
    opcode: str
    kind: Kind
    width: int
    destination: Operand | None = None
    sources: tuple[Operand, ...] = ()
    reads: Footprint = ()
    writes: Footprint = ()
    message: Message | None = None
    condition: str = ""
    falls_through: bool = True
    place: str | None = None
    """Where a branch goes."""
    counters: tuple[str, ...] = ()
    """The wait counters that it raises."""
    limits: tuple[tuple[str, int], ...] = ()
    """For a wait: how far each counter must have fallen."""


def covered(operands: list[Operand], more: Footprint = ()) -> Footprint:
    for operand in operands:
        more += operand.footprint
    return merged(more)
