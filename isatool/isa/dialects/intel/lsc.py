"""Descriptors of the load/store cache, which takes memory messages from Xe-HPG on.

The fields are those of `lsc_msg_desc` in Mesa's back end and of IGA's message decoders. Other spellings
(mnemonics, and the 64-bit descriptors of sendg) are turned into this one, so that it is decoded once.
"""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from isatool.isa.dialect import Garbled
from isatool.isa.model import Access, Space
from isatool.isa.patterns import pattern

UNITS = {"ugm": Space.GLOBAL, "ugml": Space.GLOBAL, "slm": Space.LOCAL, "tgm": Space.IMAGE}


class Surface(IntEnum):
    FLAT = 0
    BSS = 1
    SS = 2
    BTI = 3


_OPERATIONS = {
    "load": 0x00, "load_strided": 0x01, "load_quad": 0x02, "load_cmask": 0x02, "load_block2d": 0x03,
    "store": 0x04, "store_strided": 0x05, "store_quad": 0x06, "store_cmask": 0x06, "store_block2d": 0x07,
    "atomic": 0x0C, "load_status": 0x1B, "store_uncompressed": 0x1C, "read_state": 0x1E, "fence": 0x1F,
    "load_cmask_msrt": 0x31, "load_quad_msrt": 0x31, "store_cmask_msrt": 0x32, "store_quad_msrt": 0x32,
}  # fmt: skip
_ACCESS = {
    **dict.fromkeys([0x00, 0x01, 0x02, 0x03, 0x1B, 0x31], Access.LOAD),
    **dict.fromkeys([0x04, 0x05, 0x06, 0x07, 0x1C, 0x20, 0x32], Access.STORE),
    **dict.fromkeys([*range(0x08, 0x1B), *range(0x21, 0x26), 0x28, 0x29, 0x2A], Access.ATOMIC),
    0x1F: Access.FENCE,
}
_WITH_CHANNEL_MASK = (0x02, 0x06, 0x20, 0x31, 0x32)
_STRIDED = (0x01, 0x05)
_TWO_DIMENSIONAL = (0x03, 0x07)
_VECTOR_SIZES = (1, 2, 3, 4, 8, 16, 32, 64)
_DATA_SIZES = ("8", "16", "32", "64", "8u32", "16u32", "16u32h")
_BYTES_IN_MEMORY = (1, 2, 4, 8, 1, 2, 2, 0)
_BYTES_IN_REGISTER = (1, 2, 4, 8, 4, 4, 4, 0)
_ADDRESS_BYTES = (0, 2, 4, 8)
_MNEMONIC = pattern(
    r"(?P<operation>\w+)\.(?P<unit>\w+)"
    r"(?:\.d(?P<data>8u32|16u32h?|8|16|32|64)(?:x(?P<vector>\d\d?))?(?P<order>[tv]{0,2})"
    r"(?:\.(?P<channels>[xyzw]{1,4}))?\.a(?P<address>16|32|64)[us]?)?(?:\.|$)"
)


class Layout(NamedTuple):
    access: Access
    surface: Surface
    address_bytes: int
    elements: int
    element_bytes: int
    element_bytes_in_register: int
    transposed: bool
    one_address: bool
    two_dimensional: bool

    def address_length(self, lanes: int) -> int:
        """Returns bytes of addresses in a message that has nothing else in its first payload."""
        return self.address_bytes * (1 if self.transposed else lanes)

    def data_registers(self, lanes: int, register_bytes: int) -> int:
        if self.transposed:
            return -(-self.elements * self.element_bytes_in_register // register_bytes)
        return self.elements * -(-lanes * self.element_bytes_in_register // register_bytes)


def layout_of(descriptor: int) -> Layout:
    operation, data = descriptor & 0x3F, descriptor >> 9 & 7
    masked = operation in _WITH_CHANNEL_MASK
    transposed = not masked and bool(descriptor >> 15 & 1)
    return Layout(
        access=_ACCESS.get(operation, Access.OTHER),
        surface=Surface(descriptor >> 29 & 3),
        address_bytes=_ADDRESS_BYTES[descriptor >> 7 & 3],
        elements=(descriptor >> 12 & 0xF).bit_count() if masked else _VECTOR_SIZES[descriptor >> 12 & 7],
        element_bytes=_BYTES_IN_MEMORY[data],
        element_bytes_in_register=_BYTES_IN_REGISTER[data],
        transposed=transposed,
        one_address=transposed or operation in _STRIDED + _TWO_DIMENSIONAL,
        two_dimensional=operation in _TWO_DIMENSIONAL,
    )


def immediate_offset(surface: Surface, extended: int) -> int:
    """Returns the signed byte offset that Xe2 keeps from bit 12 of the extended descriptor."""
    if surface in (Surface.SS, Surface.BSS):
        bits, value = 17, (extended >> 19 & 0x1FFF) << 4 | extended >> 12 & 0xF
    else:
        bits = 20 if surface is Surface.FLAT else 12
        value = extended >> 12 & ((1 << bits) - 1)
    return value - (1 << bits) if value >> (bits - 1) else value


@lru_cache(maxsize=1024)
def encode_mnemonic(mnemonic: str, surface: Surface) -> tuple[str, int]:
    """Returns the unit and the descriptor, less its lengths, of a message such as `load.ugm.d32x4.a64`."""
    parts = _MNEMONIC.match(mnemonic)
    name = "atomic" if mnemonic.startswith("atomic_") else mnemonic.partition(".")[0]
    if not parts or name not in _OPERATIONS or int(parts["vector"] or 1) not in _VECTOR_SIZES:
        raise Garbled(mnemonic)
    descriptor = _OPERATIONS[name] | surface << 29
    if parts["data"]:
        descriptor |= _ADDRESS_BYTES.index(int(parts["address"]) // 8) << 7
        descriptor |= _DATA_SIZES.index(parts["data"]) << 9
        descriptor |= sum(1 << "xyzw".index(channel) for channel in set(parts["channels"] or "")) << 12
        descriptor |= _VECTOR_SIZES.index(int(parts["vector"] or 1)) << 12 | ("t" in parts["order"]) << 15
    elif name not in ("fence", "read_state"):
        raise Garbled(mnemonic)
    return parts["unit"], descriptor


def narrow(unit: str, wide: int) -> int:
    """Returns the 32-bit descriptor, less its lengths, that says what a sendg's 64-bit one does."""
    operation, addressing = wide & 0x3F, wide >> 14 & 3
    # A typed load or store keeps other things in the fields of data size and addressing.
    typed = unit == "tgm" and operation in _WITH_CHANNEL_MASK
    data = (1 if wide >> 15 & 1 else 2) if typed else wide >> 11 & 7
    surface = Surface.BSS if typed or addressing == 3 else Surface.FLAT
    address = 3 if addressing == 2 and not typed else 2
    return operation | address << 7 | data << 9 | (wide >> 7 & 0xF) << 12 | surface << 29
