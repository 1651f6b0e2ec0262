"""What a parser for one Intel syntax hands to the shared semantics."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from isatool.isa.model import Footprint, Operand


class Head(NamedTuple):
    """All that comes before the operands."""

    mnemonic: str
    """With its function, for `math` and `sync`."""
    suffix: str = ""
    """A send's unit, the shape of a dpas, or a message spelled as a mnemonic."""
    width: int = 1
    lane_offset: int = 0
    all_lanes: bool = False
    predicate: str = ""
    predicate_control: str = ""
    condition: str = ""
    condition_flag: str = ""
    saturate: bool = False


class Payload(Struct, frozen=True, gc=False, cache_hash=True):
    """A run of whole registers that a send reads or writes."""

    text: str
    register: int | None
    """None for the null register."""
    length: int | None = None
    """Where the text gives it. Otherwise it is in a descriptor."""
    gather: int | None = None
    """From Xe3: the byte of s0 at which the numbers of the registers start."""


NO_PAYLOAD = Payload("null", None, 0)


class AddressRegister(NamedTuple):
    """A descriptor that is put together at run time."""

    byte: int
    immediate: int = 0
    """Bits that the instruction adds to it, from Xe2."""


class Descriptors(Struct, frozen=True, gc=False):
    """All of a send but its registers, as written."""

    unit: str | None
    """As IGA names it. None where only the extended descriptor tells, as on Gen9."""
    descriptor: int | AddressRegister | None
    extended: int | AddressRegister | None
    offset: int | None = None
    """Where the text spells it out."""
    has_base: bool = False


class Send(Struct, gc=False):
    descriptors: Descriptors
    result: Payload
    first: Payload
    second: Payload
    base: Footprint = ()
    """The scalar registers that a sendg adds to its addresses."""


@dataclass(frozen=True, eq=False)
class Syntax:
    """Each function raises Garbled for text that it does not understand."""

    head: Callable[[str], Head]
    operand: Callable[[int, int, str], Operand]
    """Takes the instruction's lanes, the bytes in a register and the operand's text."""
    send: Callable[[Head, str, str], Send]
    """Takes the text of the operands and of the comment."""
    jumps_from_next: bool
    """Whether a numeric jmpi counts from the next instruction, as the hardware does."""
