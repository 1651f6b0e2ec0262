"""Decodes the memory messages of the data ports and of the load/store cache to one description."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from isatool.emulation.atomics import Combine, compare_exchange, exchange
from isatool.emulation.intel.surfaces import FLAT, LOCAL, PRIVATE, AddressSpace, Surface
from isatool.emulation.threads import NotEmulated
from isatool.isa.dialects.intel import dataport, lsc
from isatool.isa.model import Access, Space


class Atomic(NamedTuple):
    combine: Combine
    kind: str = "u"
    """numpy's letter for the type."""
    operands: int = 1
    constant: int = 0
    """The operand of one that is sent none."""


class Transfer(NamedTuple):
    """Places in the payload are bytes, counted through both of its parts."""

    access: Access
    surface: Surface
    address_bytes: int
    """Of each address. It is 0 if the descriptor has the only one."""
    data_at: int
    element_bytes: int
    slot_bytes: int
    """The room for an element in a register."""
    elements: Sequence[int]
    """Which of those at an address are moved."""
    stride: int
    """The bytes from one of a lane's elements to the next, in the registers."""
    is_block: bool = False
    address_at: int = 0
    scale: int = 1
    offset: int = 0
    has_header_base: bool = False
    """True if the header's sixth word is added, which is how Gen12 reaches scratch."""
    atomic: Atomic | None = None


class Sent(NamedTuple):
    """A send, with the values that its descriptors have as it runs."""

    unit: str
    descriptor: int
    extended: int
    surface_state: int
    """The offset that the extended descriptor has, if it names a surface state."""
    offset_bits: int
    """The bits of the extended descriptor that are part of the instruction."""
    lanes: int
    register_bytes: int
    second_part_at: int | None
    """Where the second part of the payload starts, in bytes, if there is one."""


_ADD, _SUBTRACT, _EXCHANGE = Atomic(np.add), Atomic(np.subtract), Atomic(exchange)
_INCREMENT, _DECREMENT = Atomic(np.add, "u", 0, 1), Atomic(np.subtract, "u", 0, 1)
_AND, _OR, _XOR = Atomic(np.bitwise_and), Atomic(np.bitwise_or), Atomic(np.bitwise_xor)
_MIN, _MAX = ({kind: Atomic(each, kind) for kind in "iuf"} for each in (np.fmin, np.fmax))
_SWAP = {kind: Atomic(compare_exchange, kind, 2) for kind in "uf"}
_FLOAT_ADD = Atomic(np.add, "f")
_LSC_ATOMICS = {
    0x08: _INCREMENT, 0x09: _DECREMENT, 0x0A: Atomic(np.add, "u", 0, 0), 0x0B: _EXCHANGE, 0x0C: _ADD,
    0x0D: _SUBTRACT, 0x0E: _MIN["i"], 0x0F: _MAX["i"], 0x10: _MIN["u"], 0x11: _MAX["u"], 0x12: _SWAP["u"],
    0x13: _FLOAT_ADD, 0x14: Atomic(np.subtract, "f"), 0x15: _MIN["f"], 0x16: _MAX["f"], 0x17: _SWAP["f"],
    0x18: _AND, 0x19: _OR, 0x1A: _XOR,
}  # fmt: skip
_INTEGER_ATOMICS = {
    1: _AND, 2: _OR, 3: _XOR, 4: _EXCHANGE, 5: _INCREMENT, 6: _DECREMENT, 7: _ADD, 8: _SUBTRACT,
    10: _MAX["i"], 11: _MIN["i"], 12: _MAX["u"], 13: _MIN["u"], 14: _SWAP["u"],
}  # fmt: skip
_FLOAT_ATOMICS = {1: _MAX["f"], 2: _MIN["f"], 3: _SWAP["f"], 4: _FLOAT_ADD}

_LSC_VECTORS, _LSC_QUADS = (0x00, 0x04, 0x1C), (0x02, 0x06)
_HIGH_HALF_DATA, _RESOURCE_INFO = 6, 0x0A
_LOCAL_INDEX, _BINDLESS_INDEX, _STATELESS_INDICES = 254, 252, (253, 255)
# The types of the data ports' messages, by how their payloads are laid out.
_OWORD_BLOCKS, _DWORDS, _BYTES = (0x00, 0x08), (0x03, 0x0B), (0x04, 0x0C)
_UNTYPED, _A64_SCATTERED = (0x01, 0x09, 0x11, 0x19), (0x10, 0x1A)
_INTEGER_TYPES = (0x02, 0x03, 0x12, 0x13)
_A64_TYPES = (*range(0x10, 0x16), 0x19, 0x1A, 0x1D, 0x1E)
_HEADER_BYTES, _HEADER_OFFSET_AT = 32, 8


def transfer_of(sent: Sent, space: AddressSpace) -> Transfer | None:
    """Returns None for a fence, which has nothing to order here."""
    if sent.unit in ("ugm", "ugml", "slm", "tgm"):
        return _of_lsc(sent, space)
    if sent.unit in dataport.UNITS:
        return _of_data_port(sent, space)
    raise _unknown(sent)


def queried_size(sent: Sent, space: AddressSpace) -> int:
    """Returns the answer to a sampler's message that asks for a buffer's bytes, as older Mesas do."""
    if sent.descriptor >> 12 & 0x1F != _RESOURCE_INFO:
        raise NotEmulated("It uses a sampler.")
    if (limit := _indexed(sent.descriptor & 0xFF, sent, space).limit) is None:
        raise _unknown(sent)
    return limit


def _unknown(sent: Sent) -> NotEmulated:
    return NotEmulated(f"The message {sent.descriptor:#x} to the unit {sent.unit} is not known.")


def _indexed(index: int, sent: Sent, space: AddressSpace) -> Surface:
    if index == _BINDLESS_INDEX:
        return space.surface(space.walker.bases.bindless + sent.surface_state)
    if index in _STATELESS_INDICES:
        return Surface("global", space.walker.bases.general)
    return LOCAL if index == _LOCAL_INDEX else space.bound(index)


def _of_lsc(sent: Sent, space: AddressSpace) -> Transfer | None:
    layout, operation, size = lsc.layout_of(sent.descriptor), sent.descriptor & 0x3F, sent.register_bytes
    if layout.access is Access.FENCE:
        return None
    if sent.unit == "tgm":
        raise NotEmulated("It uses an image.")
    is_known = operation in (*_LSC_VECTORS, *_LSC_QUADS, *_LSC_ATOMICS) and layout.address_bytes
    if not is_known or sent.descriptor >> 9 & 7 >= _HIGH_HALF_DATA:
        raise _unknown(sent)
    bases = space.walker.bases
    if sent.unit == "slm":
        surface = LOCAL
    elif layout.surface is lsc.Surface.FLAT:
        surface = FLAT if layout.address_bytes == 8 else Surface("global", bases.general)
    elif layout.surface is lsc.Surface.BTI:
        surface = _indexed(sent.extended >> 24, sent, space)
    else:
        base = bases.bindless if layout.surface is lsc.Surface.BSS else bases.surface
        surface = space.surface(base + sent.surface_state)
    slot = layout.element_bytes_in_register
    channels = _channels(sent.descriptor >> 12)
    return Transfer(
        layout.access,
        surface,
        layout.address_bytes,
        # IGC may send more registers of addresses than the lanes fill.
        data_at=sent.second_part_at or -(-layout.address_length(sent.lanes) // size) * size,
        element_bytes=layout.element_bytes,
        slot_bytes=slot,
        elements=channels if operation in _LSC_QUADS else range(layout.elements),
        stride=slot if layout.transposed else -(-sent.lanes * slot // size) * size,
        is_block=layout.transposed,
        # Only Xe2 and later have immediate offsets.
        offset=lsc.immediate_offset(layout.surface, sent.offset_bits) if size == 64 else 0,
        atomic=_LSC_ATOMICS.get(operation),
    )


def _channels(mask: int) -> list[int]:
    return [channel for channel in range(4) if mask >> channel & 1]


def _of_data_port(sent: Sent, space: AddressSpace) -> Transfer | None:
    descriptor, message = sent.descriptor, dataport.decode(sent.unit, sent.descriptor, sent.lanes)
    if message.access is Access.FENCE:
        return None
    if message.space is Space.IMAGE:
        raise NotEmulated("It uses an image.")
    if not (nbytes := message.bytes_per_address):
        raise _unknown(sent)
    block = Transfer(message.access, PRIVATE, 0, _HEADER_BYTES, 4, 4, range(nbytes // 4), 4, is_block=True)
    if message.offset is not None:
        return block._replace(offset=message.offset)

    kind, control, is_port_1 = descriptor >> 14 & 0x1F, descriptor >> 8 & 0x3F, sent.unit == "dc1"
    is_a64, has_header = is_port_1 and kind in _A64_TYPES, bool(descriptor >> 19 & 1)
    surface = FLAT if is_a64 else _indexed(descriptor & 0xFF, sent, space)
    has_base = has_header and not is_a64 and descriptor & 0xFF in _STATELESS_INDICES
    if message.block:
        block = block._replace(surface=surface, has_header_base=has_base)
        if nbytes == 16 and dataport.fills_upper_half(descriptor):
            raise _unknown(sent)
        if is_a64:
            return block._replace(address_bytes=8)
        scale = 16 if kind in _OWORD_BLOCKS else 1
        return block._replace(address_bytes=4, address_at=_HEADER_OFFSET_AT, scale=scale)

    # A message has room for 8 or 16 lanes, however few the instruction has.
    element, elements, atomic, scale = 4, _channels(~control), None, 1
    if is_port_1 and kind in _UNTYPED:
        slots = 16 if control >> 4 == 1 else 8
    elif is_port_1 and kind in _A64_SCATTERED:
        element = (nbytes, 4, 8, nbytes)[control & 3]
        slots, elements = 16 if control & 0x10 else 8, list(range(nbytes // element))
    elif is_port_1:
        atomic = (_INTEGER_ATOMICS if kind in _INTEGER_TYPES else _FLOAT_ATOMICS).get(control & 0xF)
        slots, element, elements = 8 if is_a64 or control & 0x10 else 16, nbytes, [0]
    elif kind in _BYTES:
        slots, element, elements = 16 if control & 1 else 8, nbytes, [0]
    elif kind in _DWORDS:
        slots, elements, scale = 16 if control & 1 else 8, list(range(nbytes // 4)), 4
    else:
        raise _unknown(sent)
    if (
        slots < sent.lanes
        or (message.access is Access.ATOMIC and not atomic)
        or (has_header and not has_base)
    ):
        raise _unknown(sent)
    address_bytes, address_at, slot = 8 if is_a64 else 4, _HEADER_BYTES * has_header, max(element, 4)
    return Transfer(
        message.access,
        surface,
        address_bytes,
        data_at=address_at + slots * address_bytes,
        element_bytes=element,
        slot_bytes=slot,
        elements=elements,
        stride=slots * slot,
        address_at=address_at,
        scale=scale,
        has_header_base=has_base,
        atomic=atomic,
    )
