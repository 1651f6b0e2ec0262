"""Loads, stores, atomics, textures and barriers."""

import re
from functools import lru_cache
from typing import NamedTuple

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.nvidia.opcodes import MESSAGES
from isatool.isa.dialects.nvidia.operands import LANES, is_predicate, read_address, read_operand
from isatool.isa.model import Access, Message, Operand, Space

NOTHING = Operand("", (), "")
_SIZE = re.compile(r"\.(?:[SUF]?(8|16|32|64|128|256)|B?F(16|32)x([248]))(?=\.|$)")
_COORDINATES = {
    "1D": 1, "1D_BUFFER": 1, "2D": 2, "3D": 3, "CUBE": 3,
    "ARRAY_1D": 2, "1D_ARRAY": 2, "ARRAY_2D": 3, "2D_ARRAY": 3, "ARRAY_CUBE": 4,
}  # fmt: skip
_CHANNELS = ("R", "RG", "RGB")


class Send(NamedTuple):
    message: Message
    results: list[Operand]
    sources: list[Operand]
    """The address, the data, and then the rest."""


class _Shape(NamedTuple):
    access: Access
    space: Space
    size: int
    """In bytes, for each lane."""
    address_registers: int
    uniform_registers: int
    is_coherent: bool = False


def read_send(name: str, mnemonic: str, words: list[str]) -> Send:
    shape = _shape(name, mnemonic)
    if shape.access is Access.BARRIER:
        message = Message(Access.BARRIER, Space.NONE, "barrier", False, None, None, None, None)
        return Send(message, [], [NOTHING, NOTHING, *(read_operand(word, "u32", 1) for word in words)])
    if shape.access is Access.FENCE:
        # A fence for one workgroup goes no further than its core.
        space = Space.LOCAL if ".CTA" in mnemonic else Space.GLOBAL
        return Send(Message(Access.FENCE, space, "load-store", False, None, None, None, None), [], [])
    if shape.space is Space.SAMPLER:
        return _read_texture(shape, mnemonic, words)
    places = [place for place, word in enumerate(words) if word.endswith("]")]
    if not places:
        raise Garbled(words)
    before, after = words[: places[0]], words[places[-1] + 1 :]
    registers = min(-(-shape.size // 4), 4)
    results = [read_operand(word, "u32", registers) for word in before]
    lanes, base = read_address(words[places[-1]], shape.address_registers, shape.uniform_registers)
    # An asynchronous copy names the place in local memory first.
    rest = [part for place in places[:-1] for part in read_address(words[place], 1, 1)]
    data = NOTHING
    if shape.access is not Access.LOAD and after and not is_predicate(after[0]):
        data = read_operand(after.pop(0), "u32", registers)
    rest += (read_operand(word, "u32", 1 if shape.space is Space.IMAGE else registers) for word in after)
    return _send(shape, results, [lanes, data, base, *rest])


def read_indexed_constant(result: Operand, address: Operand) -> Send:
    shape = _Shape(Access.LOAD, Space.CONSTANT, 4 * len(result.footprint), 1, 1)
    return _send(shape, [result], [address])


@lru_cache(maxsize=1 << 10)
def _shape(name: str, mnemonic: str) -> _Shape:
    access, space = MESSAGES[name]
    modifiers = mnemonic.split(".")
    sizes = _SIZE.findall(mnemonic)
    size = (int(sizes[-1][0] or 0) or int(sizes[-1][1]) * int(sizes[-1][2])) // 8 if sizes else 4
    if name in ("LDSM", "STSM"):
        size = 4 * (int(modifiers[-1]) if modifiers[-1] in ("2", "4") else 1)
    if space is Space.IMAGE:
        if "P" in modifiers:
            size = 4 * next((len(each) for each in _CHANNELS if each in modifiers), 4)
        return _Shape(access, space, size, _coordinates(modifiers), 1)
    pointer = 2 if "E" in modifiers else 1
    return _Shape(
        access,
        space,
        size,
        pointer,
        pointer,
        not {"GPU", "SYS"}.isdisjoint(modifiers) and "STRONG" in modifiers,
    )


def _coordinates(words: list[str]) -> int:
    return next((_COORDINATES[word] for word in words if word in _COORDINATES), 1)


def _read_texture(shape: _Shape, mnemonic: str, words: list[str]) -> Send:
    """`TEX [P,] last two channels, first two, coordinates, more inputs, handle..., shape [, channel mask]`"""
    flags = words[:1] if words and is_predicate(words[0]) else []
    if len(words) < len(flags) + 4:
        raise Garbled(words)
    high, low, first, *rest = words[len(flags) :]
    channels = int(words[-1], 16).bit_count() if re.fullmatch("0x[1-9a-f]", words[-1]) else 4
    registers = -(-channels // 2) if ".F16" in mnemonic else channels
    results = [read_operand(low, "u32", min(registers, 2)), read_operand(high, "u32", max(registers - 2, 1))]
    inputs = _coordinates(rest)
    # The scalar form shares its inputs between two operands.
    if ".SCR" in mnemonic and rest[0].startswith("R") and rest[0] != "RZ":
        inputs += ".LL" in mnemonic or ".LB" in mnemonic
        counts = -(-inputs // 2), max(inputs // 2, 1)
    else:
        counts = inputs, 1
    sources = [read_operand(first, "u32", counts[0]), NOTHING]
    # A handle names an image and a sampler.
    sources += (read_operand(word, "u32", 2 if word.startswith("UR") else counts[1]) for word in rest)
    results += (read_operand(flag, "", 1) for flag in flags)
    return _send(shape._replace(size=4 * registers), results, sources)


def _send(shape: _Shape, results: list[Operand], sources: list[Operand]) -> Send:
    unit = "texture" if shape.space in (Space.SAMPLER, Space.IMAGE) else "load-store"
    counts = registers_moved(results, sources)
    message = Message(
        shape.access, shape.space, unit, False, LANES, shape.size, *counts, is_coherent=shape.is_coherent
    )
    return Send(message, results, sources)


def registers_moved(results: list[Operand], sources: list[Operand]) -> tuple[int, int]:
    """Returns how many registers are sent, and how many are returned."""
    sent = sum([len(source.footprint) for source in sources[:2] if not source.broadcast])
    return sent, sum([len(result.footprint) for result in results if result.type])
