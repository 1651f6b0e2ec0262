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
    written, result, first, second, reads = send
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
    whole = (1 << size) - 1

    if first.gather is None:
        sent = _run(first, first_length, whole) + _run(second, second_length, whole)
    else:
        reads += span(SCALAR, first.gather, first_length, size)
        sent = _pairs(constants.read(SCALAR, first.gather, first_length) or (), whole)
    if sent:
        count = -(-shape.address_bytes // size)
        address = (
            sent[:count] if shape.address_bytes >= size else ((sent[0][0], (1 << shape.address_bytes) - 1),)
        )
        data = sent[count:]
        instruction.sources = (Operand(first.text, merged(address), ""),)
        if data:
            instruction.sources += (Operand(second.text if second_length else "", merged(data), ""),)
        reads += address + data
    elif first.gather is not None:
        instruction.sources = (Operand(first.text, merged(reads), "", indirect=True),)

    if result.register is not None:
        instruction.writes = _run(result, returned, shape.small_reply or whole)
        instruction.destination = Operand(result.text, instruction.writes, "")
    instruction.message, instruction.reads = shape.message, merged(instruction.reads + reads)
    instruction.falls_through = not last or instruction.predicated


def _run(payload: Payload, length: int, mask: int) -> Footprint:
    return (
        () if payload.register is None else _pairs(range(payload.register, payload.register + length), mask)
    )


@lru_cache(maxsize=1 << 13)
def _pairs(registers: Sequence[int], mask: int) -> Footprint:
    return tuple((register, mask) for register in registers)
