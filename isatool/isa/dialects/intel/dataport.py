"""Descriptors of the data ports, which take memory messages up to Gen12.

The message types are those of `brw_eu_defines.h` in Mesa and of IGA's HDC decoder.
"""

from collections.abc import Callable
from typing import NamedTuple

from isatool.isa.model import Access, Message, Space

UNITS = ("dc0", "dc1", "dc2", "dcro")

_LOCAL_SURFACE = 254
_STATELESS_SURFACES = (253, 255)
_BINDLESS_SURFACE = 252
# Xe-HP names its scratch surface 251. Mesa reaches scratch with 32-bit addresses on stateless surface 253.
_SCRATCH_SURFACES = (251, 253)
_OWORDS = (1, 1, 2, 4, 8, 16, 0, 0)


def _owords(control: int) -> int:
    return 16 * _OWORDS[control & 7]


def _aligned_block(control: int) -> int:
    return 32 << (control & 3) if control & 0x20 else _owords(control)


def _a64_block(control: int) -> int:
    return 32 << max((control & 7) - 1, 0) if control >> 3 & 3 == 3 else _owords(control)


def _channels(control: int) -> int:
    """The mask names the channels that are left out."""
    return 4 * (4 - (control & 0xF).bit_count())


def _bytes(control: int) -> int:
    return 1 << (control >> 2 & 3)


def _a64_scattered(control: int) -> int:
    return (1, 4, 8, 1)[control & 3] << (control >> 2 & 3)


class _Type(NamedTuple):
    access: Access
    size: Callable[[int], int] | int | None
    """Bytes for each address, from the descriptor's control bits."""
    block: bool = False
    space: Space | None = None
    """Set where the binding table index does not decide."""


_PORT_0 = {
    0x00: _Type(Access.LOAD, _owords, block=True),
    0x01: _Type(Access.LOAD, _aligned_block, block=True),
    0x02: _Type(Access.LOAD, None, block=True),
    0x03: _Type(Access.LOAD, lambda control: 4 << (control >> 2 & 3)),
    0x04: _Type(Access.LOAD, _bytes),
    0x05: _Type(Access.LOAD, lambda control: 8 << (control >> 2 & 3)),
    0x07: _Type(Access.FENCE, None),
    0x08: _Type(Access.STORE, _owords, block=True),
    0x09: _Type(Access.STORE, _aligned_block, block=True),
    0x0A: _Type(Access.STORE, None, block=True),
    0x0B: _Type(Access.STORE, lambda control: 4 << (control >> 2 & 3)),
    0x0C: _Type(Access.STORE, _bytes),
    0x0D: _Type(Access.STORE, lambda control: 8 << (control >> 2 & 3)),
}
_PORT_1 = {
    0x01: _Type(Access.LOAD, _channels),
    0x02: _Type(Access.ATOMIC, 4),
    0x03: _Type(Access.ATOMIC, 2),
    0x04: _Type(Access.LOAD, None, block=True, space=Space.IMAGE),
    0x05: _Type(Access.LOAD, _channels, space=Space.IMAGE),
    0x06: _Type(Access.ATOMIC, 4, space=Space.IMAGE),
    0x07: _Type(Access.ATOMIC, 2, space=Space.IMAGE),
    0x09: _Type(Access.STORE, _channels),
    0x0A: _Type(Access.STORE, None, block=True, space=Space.IMAGE),
    0x0B: _Type(Access.ATOMIC, 4),
    0x0C: _Type(Access.ATOMIC, 2),
    0x0D: _Type(Access.STORE, _channels, space=Space.IMAGE),
    0x10: _Type(Access.LOAD, _a64_scattered, space=Space.GLOBAL),
    0x11: _Type(Access.LOAD, _channels, space=Space.GLOBAL),
    0x12: _Type(Access.ATOMIC, lambda control: 8 if control & 0x10 else 4, space=Space.GLOBAL),
    0x13: _Type(Access.ATOMIC, 2, space=Space.GLOBAL),
    0x14: _Type(Access.LOAD, _a64_block, block=True, space=Space.GLOBAL),
    0x15: _Type(Access.STORE, _a64_block, block=True, space=Space.GLOBAL),
    0x19: _Type(Access.STORE, _channels, space=Space.GLOBAL),
    0x1A: _Type(Access.STORE, _a64_scattered, space=Space.GLOBAL),
    0x1B: _Type(Access.ATOMIC, 4),
    0x1C: _Type(Access.ATOMIC, 2),
    0x1D: _Type(Access.ATOMIC, 4, space=Space.GLOBAL),
    0x1E: _Type(Access.ATOMIC, 2, space=Space.GLOBAL),
}
_READ_ONLY_PORT = {code: _PORT_0[code] for code in (0x00, 0x01, 0x02, 0x03)}
_TYPES = {"dc0": _PORT_0, "dc1": _PORT_1, "dcro": _READ_ONLY_PORT, "dc2": {}}


def surface_name(index: int) -> str | None:
    if index == _BINDLESS_SURFACE:
        return "bindless"
    return None if index in (_LOCAL_SURFACE, *_STATELESS_SURFACES, *_SCRATCH_SURFACES) else f"bti {index}"


def fills_upper_half(descriptor: int) -> bool:
    """A block of one oword may be asked into the top of its register."""
    return descriptor >> 8 & 7 == 1


def decode(unit: str, descriptor: int, lanes: int) -> Message:
    """Returns the message, less the counts of registers."""
    if unit == "dc0" and descriptor >> 18 & 1:
        # A scratch block, as IGC spills: whole registers, at an offset counted in registers.
        access = Access.STORE if descriptor >> 17 & 1 else Access.LOAD
        size, offset = 32 << (descriptor >> 12 & 3), 32 * (descriptor & 0xFFF)
        return Message(access, Space.SCRATCH, "dataport", True, 1, size, None, None, offset=offset)
    known = _TYPES[unit].get(descriptor >> 14 & 0x1F)
    if not known:
        return Message(Access.OTHER, Space.UNKNOWN, "dataport", False, lanes, None, None, None)
    index = descriptor & 0xFF
    if known.access is Access.FENCE:
        space = Space.LOCAL if index == _LOCAL_SURFACE else Space.GLOBAL
        return Message(Access.FENCE, space, "dataport", False, None, None, None, None)
    per_address = known.size(descriptor >> 8 & 0x3F) if callable(known.size) else known.size
    return Message(
        known.access,
        known.space or _space_of(unit, known, index),
        "dataport",
        known.block,
        1 if known.block else lanes,
        per_address or None,
        None,
        None,
        surface_name(index),
    )


def _space_of(unit: str, known: _Type, index: int) -> Space:
    if index == _LOCAL_SURFACE:
        return Space.LOCAL
    # On Xe-HPG, IGC loads a thread's arguments so. Mesa's fills use the other kind of block read.
    if unit == "dcro" or (known is _PORT_0[0x01] and index == 253):
        return Space.CONSTANT
    return Space.SCRATCH if index in _SCRATCH_SURFACES else Space.GLOBAL
