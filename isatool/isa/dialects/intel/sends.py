"""A send, in any spelling, to its message and the registers that it moves."""

from collections.abc import Iterable
from typing import NamedTuple

from isatool.isa.dialects.intel import dataport, lsc
from isatool.isa.dialects.intel.syntax import AddressRegister, Payload, Send
from isatool.isa.footprints import merged, span
from isatool.isa.model import Access, Footprint, Instruction, Message, Operand, RegisterFile, Space

ADDRESS = RegisterFile.ADDRESS.value
SCALAR = RegisterFile.SCALAR.value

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
    "smpl": "sampler",
    "gtwy": "gateway",
    "ts": "thread spawner",
    "rc": "render cache",
    "rta": "ray tracing",
    "pi": "pixel interpolator",
    "pixi": "pixel interpolator",
    "btd": "thread spawner",
    None: "",
}
_LARGEST_REGISTER = 64
_BARRIER_FUNCTIONS = (4, 5)


class Constants:
    """What the listing last put into a0 and s0, where descriptors and lists of registers are built.

    It follows the order of the text: compilers set these just before the send, in the same block.
    """

    def __init__(self) -> None:
        self._bytes: dict[tuple[int, int], int] = {}

    def note(self, instruction: Instruction, destination: Operand) -> None:
        register, mask = destination.footprint[0]
        last = instruction.sources[-1] if instruction.sources else None
        # An `or` or `add` joins the constant fields to a surface that is known only at run time.
        value = last.immediate if last and instruction.opcode in ("mov", "or", "add") else None
        known = int(value) if value and value.lstrip("-").isdigit() and instruction.width == 1 else None
        for index, byte in enumerate(byte for byte in range(mask.bit_length()) if mask >> byte & 1):
            if known is None:
                self._bytes.pop((register, byte), None)
            else:
                self._bytes[register, byte] = known >> 8 * index & 0xFF

    def read(self, register: int, start: int, count: int) -> bytes | None:
        places = [(register, byte) for byte in range(start, start + count)]
        known = all(place in self._bytes for place in places)
        return bytes(self._bytes[place] for place in places) if known else None

    def descriptor(self, given: int | AddressRegister | None) -> int | None:
        if not isinstance(given, AddressRegister):
            return given
        value = self.read(ADDRESS, given.byte, 4)
        return int.from_bytes(value, "little") if value else None


class Transfer(NamedTuple):
    message: Message
    destination: Operand | None
    sources: tuple[Operand, ...]
    reads: Footprint


def transfer_of(send: Send, lanes: int, end_of_thread: bool, size: int, constants: Constants) -> Transfer:
    """`size` is that of a general register."""
    descriptor, extended = constants.descriptor(send.descriptor), constants.descriptor(send.extended)
    if isinstance(send.descriptor, AddressRegister) and descriptor is not None and not descriptor >> 25 & 0xF:
        descriptor = None  # It sends no register, so the constant was only a part of the descriptor.
    unit = send.unit or _UNITS_BY_NUMBER.get((extended or 0) & 0xF)
    layout = lsc.layout_of(descriptor) if unit in lsc.UNITS and descriptor is not None else None
    returned, address, data = _lengths(send, descriptor, extended, layout, lanes, size)

    message = _decode(send, unit, descriptor, layout, lanes)
    if end_of_thread and unit not in ("rc", "urb"):
        message = Message(Access.END_OF_THREAD, Space.NONE, message.unit, False, None, None, None, None)
    elif message.block and message.bytes_per_address is None:
        message = message._replace(bytes_per_address=(returned or data or 0) * size or None)
    sent = None if address is None or data is None else address + data
    message = message._replace(registers_sent=sent, registers_returned=returned)

    reads = send.base
    if send.address.gather is None:
        numbers = [*_run(send.address, address), *_run(send.data, data)]
    else:
        numbers = list(constants.read(SCALAR, send.address.gather, sent or 1) or ())
        reads += span(SCALAR, send.address.gather, sent or 1, size)
    if numbers:
        boundary = _address_bytes(message, layout if unit != "tgm" else None, len(numbers), lanes, size)
        sources = _payloads(send, numbers, boundary or size * (address or 1), size)
    else:
        sources = (Operand(send.address.text, reads, "", indirect=True),) if reads else ()
    for given in (send.descriptor, send.extended):
        if isinstance(given, AddressRegister):
            reads += span(ADDRESS, given.byte, 4, size)
    for source in sources:
        reads += source.footprint
    result = _whole_registers(send.result.text, _run(send.result, returned), size)
    if returned == 1 and (length := _short_reply(message, layout, lanes)) < size:
        start = (
            16
            if message.unit == "dataport" and message.block and dataport.fills_upper_half(descriptor or 0)
            else 0
        )
        result = result._replace(footprint=span(send.result.register or 0, start, length, size))
    return Transfer(message, None if send.result.register is None else result, sources, merged(reads))


def _lengths(
    send: Send, descriptor: int | None, extended: int | None, layout: lsc.Layout | None, lanes: int, size: int
) -> tuple[int | None, int | None, int | None]:
    """Registers of result, address and data: as printed, else from the descriptors, else from the layout."""
    returned, address, data = send.result.length, send.address.length, send.data.length
    sized = descriptor is not None and descriptor >> 25 & 0xF
    if descriptor is not None and sized:
        returned = descriptor >> 20 & 0x1F if returned is None else returned
        address = descriptor >> 25 & 0xF if address is None else address
    if data is None and extended is not None:
        data = extended >> 6 & 0x1F or None
    if layout and not layout.two_dimensional and layout.access in (Access.LOAD, Access.STORE, Access.ATOMIC):
        returned = layout.data_registers(lanes, size) if returned is None else returned
        data = layout.data_registers(lanes, size) if data is None else data
    return (
        (0 if send.result.register is None else returned),
        address,
        (0 if send.data.register is None else data),
    )


def _decode(
    send: Send, unit: str | None, descriptor: int | None, layout: lsc.Layout | None, lanes: int
) -> Message:
    if unit and layout:
        return _lsc_message(send, unit, layout, lanes)
    if unit in dataport.UNITS and descriptor is not None:
        message = dataport.decode(unit, descriptor, lanes)
        return message._replace(surface=None) if isinstance(send.descriptor, AddressRegister) else message
    if unit == "smpl":
        known = isinstance(send.descriptor, int) and not send.base
        surface = dataport.surface_name(descriptor & 0xFF) if known and descriptor else None
        return Message(Access.LOAD, Space.SAMPLER, "sampler", False, lanes, None, None, None, surface)
    if unit == "gtwy" and descriptor is not None and descriptor & 7 in _BARRIER_FUNCTIONS:
        return Message(Access.BARRIER, Space.NONE, "gateway", False, None, None, None, None)
    name = (
        "lsc" if unit in lsc.UNITS else "dataport" if unit in dataport.UNITS else _UNIT_NAMES.get(unit, unit)
    )
    space = Space.NONE if unit in ("gtwy", "ts") else lsc.UNITS.get(unit or "", Space.UNKNOWN)
    return Message(Access.OTHER, space, name or "", False, lanes, None, None, None)


def _lsc_message(send: Send, unit: str, layout: lsc.Layout, lanes: int) -> Message:
    space = lsc.UNITS[unit]
    if layout.access in (Access.FENCE, Access.OTHER):
        return Message(layout.access, space, "lsc", False, None, None, None, None)
    extended = send.extended if isinstance(send.extended, int) else None
    index = extended >> 24 if extended is not None and layout.surface is lsc.Surface.BTI else None
    surface = "bindless" if layout.surface is lsc.Surface.BSS else None
    if index is not None:
        surface = dataport.surface_name(index)
    if space is Space.GLOBAL and layout.surface is lsc.Surface.SS:
        space = Space.SCRATCH  # Both compilers use this addressing for the scratch surface alone.
    elif space is Space.GLOBAL and _loads_arguments(send, layout, index):
        space = Space.CONSTANT
    offset = send.offset
    if offset is None and isinstance(send.extended, AddressRegister):
        offset = lsc.immediate_offset(layout.surface, send.extended.immediate)
    elif offset is None and extended and layout.surface in (lsc.Surface.FLAT, lsc.Surface.BTI):
        offset = lsc.immediate_offset(layout.surface, extended)
    size = None if layout.two_dimensional else layout.elements * layout.element_bytes
    block = layout.one_address or (lanes == 1 and layout.access is not Access.ATOMIC)
    addresses = 1 if layout.transposed or layout.two_dimensional else lanes
    return Message(layout.access, space, "lsc", block, addresses, size, None, None, surface, offset or None)


def _loads_arguments(send: Send, layout: lsc.Layout, index: int | None) -> bool:
    """From Xe-HPG on, a thread fetches its own arguments, as a block at a 32-bit stateless address."""
    stateless = index == 255 or (layout.surface is lsc.Surface.FLAT and not send.base)
    return stateless and layout.access is Access.LOAD and layout.transposed and layout.address_bytes == 4


def _run(payload: Payload, length: int | None) -> range:
    """A payload of unknown length has at least its first register."""
    if payload.register is None:
        return range(0)
    return range(payload.register, payload.register + (1 if length is None else length))


def _address_bytes(
    message: Message, layout: lsc.Layout | None, sent: int, lanes: int, size: int
) -> int | None:
    """How much of what is sent is header and addresses, where the message tells.

    The hardware joins the two payloads, so a compiler may divide them anywhere, and Mesa does.
    """
    if message.access not in (Access.LOAD, Access.STORE, Access.ATOMIC):
        return None
    if layout and not layout.two_dimensional and layout.transposed == layout.one_address:
        return layout.address_length(lanes)
    if message.access is Access.LOAD:
        return sent * size
    if message.access is Access.STORE and message.unit == "dataport" and message.bytes_per_address:
        data = (
            message.bytes_per_address if message.block else max(message.bytes_per_address, 4) * max(lanes, 8)
        )
        return max(sent - -(-data // size), 1) * size
    return None


def _short_reply(message: Message, layout: lsc.Layout | None, lanes: int) -> int:
    """Bytes in a reply of one register. IGC keeps other values in what a small one leaves."""
    if message.access in (Access.LOAD, Access.ATOMIC) and message.bytes_per_address:
        if layout and not layout.two_dimensional:
            return layout.element_bytes_in_register * (layout.elements if layout.transposed else lanes)
        if message.space is not Space.IMAGE:
            return message.bytes_per_address if message.block else max(message.bytes_per_address, 4) * lanes
    return _LARGEST_REGISTER


def _payloads(send: Send, numbers: list[int], address_bytes: int, size: int) -> tuple[Operand, ...]:
    count = -(-address_bytes // size)
    if address_bytes < size:
        address = Operand(send.address.text, ((numbers[0], (1 << address_bytes) - 1),), "")
    else:
        address = _whole_registers(send.address.text, numbers[:count], size)
    if len(numbers) <= count:
        return (address,)
    return address, _whole_registers(
        send.data.text if send.data.register is not None else "", numbers[count:], size
    )


def _whole_registers(text: str, numbers: Iterable[int], size: int) -> Operand:
    return Operand(text, tuple(dict.fromkeys(numbers, (1 << size) - 1).items()), "")
