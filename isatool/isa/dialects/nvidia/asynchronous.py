"""The bulk copies of sm_90 and later, and the barriers in local memory that tell when one has arrived.

How much a copy moves is in a register or a tensor map, so these are messages of no known access or size.
The numbers of registers are those that nvdisasm marks as live.
"""

import re

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.nvidia.messages import NOTHING, Send, registers_moved
from isatool.isa.dialects.nvidia.operands import LANES, read_operand
from isatool.isa.model import Access, Message, Space

_COPY = Message(Access.OTHER, Space.GLOBAL, "bulk-copy", True, 1, None, 0, 0)
_DIMENSIONS = re.compile(r"\.([1-5])D\b")
_SPACES = re.compile(r"\.([GS])\.([GS])\b")
# What comes before a tensor's coordinates: the place in local memory, and for a load its barrier.
_BEFORE_COORDINATES = {"UTMALDG": 2, "UTMASTG": 1, "UTMAREDG": 1, "UTMAPF": 0}


def read_asynchronous(name: str, mnemonic: str, words: list[str]) -> Send:
    if name == "SYNCS":
        return _read_barrier(mnemonic, words)
    counts = _address_registers(name, mnemonic)
    if len(words) < len(counts) or not all(word.startswith("[") for word in words[: len(counts)]):
        raise Garbled(words)
    counts += (1,) * (len(words) - len(counts))
    first, *rest = (read_operand(word, "u32", count) for word, count in zip(words, counts, strict=True))
    message = _COPY._replace(space=Space.LOCAL) if ".S.S" in mnemonic else _COPY
    return Send(message, [], [first, NOTHING, *rest])


def _address_registers(name: str, mnemonic: str) -> tuple[int, ...]:
    if name == "UBLKPF":
        return (2,)
    if name in _BEFORE_COORDINATES and (dimensions := _DIMENSIONS.search(mnemonic)):
        return _BEFORE_COORDINATES[name] + int(dimensions[1]), 2
    if spaces := _SPACES.search(mnemonic):
        # The destination is a global address, or a local one with its barrier.
        return 2, 2 if spaces[2] == "G" else 1
    raise Garbled(mnemonic)


def _read_barrier(mnemonic: str, words: list[str]) -> Send:
    """`SYNCS [result,] [barrier] [, value]`. A result that is a register holds a barrier's 64 bits."""
    place = next((place for place, word in enumerate(words) if word.startswith("[")), len(words))
    if words and place == len(words):
        raise Garbled(words)
    results = [read_operand(word, "u32", 2) for word in words[:place]]
    sources = [read_operand(word, "u32", 1) for word in words[place : place + 1]]
    sources += (read_operand(word, "u32", 2 if ".64" in mnemonic else 1) for word in words[place + 1 :])
    sources += [NOTHING] * (2 - len(sources))
    moved = registers_moved(results, sources)
    return Send(
        Message(Access.OTHER, Space.LOCAL, "load-store", False, LANES, None, *moved), results, sources
    )
