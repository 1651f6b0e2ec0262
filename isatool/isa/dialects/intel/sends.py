"""The registers that a send moves."""

from collections.abc import Sequence
from functools import lru_cache

from isatool.isa.dialects.intel.messages import shape_of
from isatool.isa.dialects.intel.syntax import AddressRegister, Payload, Send
from isatool.isa.footprints import merged, span
from isatool.isa.model import Footprint, Instruction, Operand, RegisterFile

ADDRESS = RegisterFile.ADDRESS.value
SCALAR = RegisterFile.SCALAR.value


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

    def dword(self, start: int) -> int | None:
        value = self.read(ADDRESS, start, 4)
        return int.from_bytes(value, "little") if value else None


def fill_send(instruction: Instruction, send: Send, last: bool, size: int, constants: Constants) -> None:
    """`last` is the end of the thread, and `size` that of a general register."""
    written, result, first, second, reads = send.descriptors, send.result, send.first, send.second, send.base
    descriptor, extended = written.descriptor, written.extended
    if isinstance(descriptor, AddressRegister):
        reads += span(ADDRESS, descriptor.byte, 4, size)
        descriptor = constants.dword(descriptor.byte)
    if isinstance(extended, AddressRegister):
        reads += span(ADDRESS, extended.byte, 4, size)
        extended = constants.dword(extended.byte)
    stated = result.length, first.length, second.length
    shape = shape_of(written, descriptor, extended, stated, instruction.width, size, last)
    returned, first_length, second_length = shape.lengths

    if first.gather is None:
        sources, sent = _sources(first, second, first_length, second_length, shape.address_bytes, size)
    else:
        reads += span(SCALAR, first.gather, first_length, size)
        listed = constants.read(SCALAR, first.gather, first_length) or b""
        sources, sent = _parted(listed, first.text, "", shape.address_bytes, size)
        sources = sources or (Operand(first.text, merged(reads), "", indirect=True),)
    if result.register is not None:
        instruction.destination = _result(result, returned, shape.small_reply or (1 << size) - 1)
        instruction.writes = instruction.destination.footprint
    reads = instruction.reads + reads
    instruction.sources, instruction.reads = sources, merged(reads + sent) if reads else sent
    instruction.message = shape.message
    instruction.falls_through = not last or instruction.predicated


@lru_cache(maxsize=1 << 13)
def _sources(
    first: Payload, second: Payload, first_length: int, second_length: int, address_bytes: int, size: int
) -> tuple[tuple[Operand, ...], Footprint]:
    registers = [*_run(first, first_length), *_run(second, second_length)]
    return _parted(registers, first.text, second.text if second_length else "", address_bytes, size)


def _parted(
    registers: Sequence[int], address_text: str, data_text: str, address_bytes: int, size: int
) -> tuple[tuple[Operand, ...], Footprint]:
    """Returns the address and any data as operands, and all that they read."""
    if not registers:
        return (), ()
    count = max(-(-address_bytes // size), 1)
    address = _footprint(registers[:count], (1 << min(address_bytes, size)) - 1)
    data = _footprint(registers[count:], (1 << size) - 1)
    if not data:
        return (Operand(address_text, address, ""),), address
    return (Operand(address_text, address, ""), Operand(data_text, data, "")), merged(address + data)


@lru_cache(maxsize=1 << 12)
def _result(payload: Payload, length: int, mask: int) -> Operand:
    return Operand(payload.text, _footprint(_run(payload, length), mask), "")


def _run(payload: Payload, length: int) -> range:
    return range(0) if payload.register is None else range(payload.register, payload.register + length)


def _footprint(registers: Sequence[int], mask: int) -> Footprint:
    return tuple(dict.fromkeys(registers, mask).items())
