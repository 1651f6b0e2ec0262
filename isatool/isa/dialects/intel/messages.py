"""A send's descriptors to its message, and to the shape of what it moves. No register is named here."""

from functools import lru_cache
from typing import NamedTuple

from isatool.isa.dialects.intel import dataport, lsc
from isatool.isa.dialects.intel.syntax import AddressRegister, Descriptors
from isatool.isa.model import Access, Message, Space

Lengths = tuple[int | None, int | None, int | None]
"""Registers in the result, the first payload and the second."""

_UNITS_BY_NUMBER = {
    2: "smpl",
    3: "gtwy",
    4: "dc2",
    5: "rc",
    6: "urb",
    7: "ts",
    9: "dcro",
    10: "dc0",
    12: "dc1",
}
_UNIT_NAMES = {
    **dict.fromkeys(lsc.UNITS, "lsc"),
    **dict.fromkeys(dataport.UNITS, "dataport"),
    **dict.fromkeys(["ts", "btd"], "thread spawner"),
    **dict.fromkeys(["pi", "pixi"], "pixel interpolator"),
    "gtwy": "gateway",
    "rc": "render cache",
    "rta": "ray tracing",
}
_BARRIER_FUNCTIONS = (4, 5)
_MEMORY_ACCESSES = (Access.LOAD, Access.STORE, Access.ATOMIC)


class Shape(NamedTuple):
    message: Message
    lengths: tuple[int, int, int]
    """A payload of unknown length has at least its first register."""
    address_bytes: int
    """How much of the two payloads, joined, is header and addresses. Mesa may divide them anywhere."""
    small_reply: int | None
    """The mask of a reply that leaves a part of its one register alone. IGC keeps other values there."""


@lru_cache(maxsize=1 << 13)
def shape_of(
    written: Descriptors,
    descriptor: int | None,
    extended: int | None,
    stated: Lengths,
    lanes: int,
    size: int,
    last: bool,
) -> Shape:
    """`descriptor` and `extended` are the known bits of those `written`. `last` is the end of the thread."""
    if isinstance(written.descriptor, AddressRegister) and not _first_length(descriptor):
        descriptor = None  # Every message sends a register, so the constant was only a part of it.
    unit = written.unit or _UNITS_BY_NUMBER.get((extended or 0) & 0xF, "")
    layout = lsc.layout_of(descriptor) if unit in lsc.UNITS and descriptor is not None else None
    returned, first, second = lengths = _lengths(stated, descriptor, extended, layout, lanes, size)

    message = (
        _lsc_message(written, unit, layout, lanes)
        if layout
        else _other_message(written, unit, descriptor, lanes)
    )
    if last and unit not in ("rc", "urb"):
        message = Message(Access.END_OF_THREAD, Space.NONE, message.unit, False, None, None, None, None)
    elif message.block and message.bytes_per_address is None:
        message = message._replace(bytes_per_address=(returned or second or 0) * size or None)
    sent = None if first is None or second is None else first + second
    message = message._replace(registers_sent=sent, registers_returned=returned)

    returned, first, second = (1 if length is None else length for length in lengths)
    address_bytes = _address_bytes(message, layout if unit != "tgm" else None, first + second, lanes, size)
    reply = _reply_bytes(message, layout, lanes) if returned == 1 else None
    small_reply = (1 << reply) - 1 if reply and reply < size else None
    if small_reply and not layout and message.block and dataport.fills_upper_half(descriptor or 0):
        small_reply <<= 16
    return Shape(message, (returned, first, second), address_bytes or size * max(first, 1), small_reply)


def _first_length(descriptor: int | None) -> int:
    return (descriptor or 0) >> 25 & 0xF


def _lengths(
    stated: Lengths,
    descriptor: int | None,
    extended: int | None,
    layout: lsc.Layout | None,
    lanes: int,
    size: int,
) -> Lengths:
    """Takes the lengths as printed, else from the descriptors, else from the layout."""
    returned, first, second = stated
    if descriptor and _first_length(descriptor):
        returned = descriptor >> 20 & 0x1F if returned is None else returned
        first = _first_length(descriptor) if first is None else first
    if second is None and extended is not None:
        second = extended >> 6 & 0x1F or None
    if layout and not layout.two_dimensional and layout.access in _MEMORY_ACCESSES:
        returned = layout.data_registers(lanes, size) if returned is None else returned
        second = layout.data_registers(lanes, size) if second is None else second
    return returned, first, second


def _other_message(written: Descriptors, unit: str, descriptor: int | None, lanes: int) -> Message:
    # A descriptor that is built at run time gets its surface then.
    names_surface = isinstance(written.descriptor, int) and not written.has_base
    if unit in dataport.UNITS and descriptor is not None:
        message = dataport.decode(unit, descriptor, lanes)
        return message if names_surface else message._replace(surface=None)
    if unit == "smpl":
        surface = dataport.surface_name(descriptor & 0xFF) if names_surface and descriptor else None
        return Message(Access.LOAD, Space.SAMPLER, "sampler", False, lanes, None, None, None, surface)
    if unit == "gtwy" and descriptor is not None and descriptor & 7 in _BARRIER_FUNCTIONS:
        return Message(Access.BARRIER, Space.NONE, "gateway", False, None, None, None, None)
    space = Space.NONE if unit in ("gtwy", "ts") else lsc.UNITS.get(unit, Space.UNKNOWN)
    return Message(Access.OTHER, space, _UNIT_NAMES.get(unit, unit), False, lanes, None, None, None)


def _lsc_message(written: Descriptors, unit: str, layout: lsc.Layout, lanes: int) -> Message:
    space, extended, offset = lsc.UNITS[unit], written.extended, written.offset
    if layout.access not in _MEMORY_ACCESSES:
        return Message(layout.access, space, "lsc", False, None, None, None, None)
    index = extended >> 24 if isinstance(extended, int) and layout.surface is lsc.Surface.BTI else None
    surface = "bindless" if layout.surface is lsc.Surface.BSS else None
    if index is not None:
        surface = dataport.surface_name(index)

    stateless = index == 255 or (layout.surface is lsc.Surface.FLAT and not written.has_base)
    if space is Space.GLOBAL and layout.surface is lsc.Surface.SS:
        space = Space.SCRATCH  # Both compilers use this addressing for the scratch surface alone.
    elif space is Space.GLOBAL and stateless and layout.transposed and layout.address_bytes == 4:
        # From Xe-HPG on, a thread fetches its own arguments, as a block at a 32-bit stateless address.
        space = Space.CONSTANT if layout.access is Access.LOAD else space

    if offset is None and isinstance(extended, AddressRegister):
        offset = lsc.immediate_offset(layout.surface, extended.immediate)
    elif (
        offset is None and isinstance(extended, int) and layout.surface in (lsc.Surface.FLAT, lsc.Surface.BTI)
    ):
        offset = lsc.immediate_offset(layout.surface, extended)
    size = None if layout.two_dimensional else layout.elements * layout.element_bytes
    block = layout.one_address or (lanes == 1 and layout.access is not Access.ATOMIC)
    addresses = 1 if layout.transposed or layout.two_dimensional else lanes
    return Message(layout.access, space, "lsc", block, addresses, size, None, None, surface, offset or None)


def _address_bytes(
    message: Message, layout: lsc.Layout | None, sent: int, lanes: int, size: int
) -> int | None:
    if message.access not in _MEMORY_ACCESSES:
        return None
    if layout and not layout.two_dimensional and layout.transposed == layout.one_address:
        return layout.address_length(lanes)
    if message.access is Access.LOAD:
        return sent * size
    if message.access is Access.STORE and not layout and (each := message.bytes_per_address):
        data = each if message.block else max(each, 4) * max(lanes, 8)
        return max(sent - -(-data // size), 1) * size
    return None


def _reply_bytes(message: Message, layout: lsc.Layout | None, lanes: int) -> int | None:
    each = message.bytes_per_address
    if not each or message.space is Space.IMAGE:
        return None
    if layout and not layout.two_dimensional:
        return layout.element_bytes_in_register * (layout.elements if layout.transposed else lanes)
    return each if message.block else max(each, 4) * lanes
