"""AMDGCN operands. A vector register holds 32 bits for each lane, and a scalar one 32 for the wave."""

import re
from functools import lru_cache

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.amd.vocabulary import numbers_of
from isatool.isa.model import Footprint, Operand, RegisterFile

NOTHING = Operand("", (), "")

_WORD = re.compile(r"(?:[^ ,(\[]++|\([^)]*+\)|\[[^\]]*+\])++")
_WRAPPED = re.compile(r"(-?(?:abs|neg|sext)\(|-?\|?)([^|)]++)[|)]*+")
_NUMBER = re.compile(r"-?(?:(0x[\da-f]{1,16})|\d{1,20}(?:\.\d{1,30})?(?:e[-+]\d{1,3})?)")
# Unused places, apertures and other constants of the wave, symbols, and fields that the assembler names.
_OTHER = re.compile(r"off|null|src_\w+|\w+\(.*\)|\(?[\w.$]+[@-][\w@.+-]+\)?\S*|attr\d\S*|p[12]?0")
_HALVES = {".l": "3", ".h": "c"}


def split_operands(text: str) -> tuple[list[str], str]:
    """Returns the operands, and the modifiers that follow the last one."""
    if "(" in text or " [" in text:
        words: list[str] = []
        for word in _WORD.finditer(text):
            words.append(word[0])
            if text[word.end() : word.end() + 1] != ",":
                return words, text[word.end() :].strip()
        raise Garbled(text)
    words = text.split(", ")
    words[-1], _, modifiers = words[-1].partition(" ")
    return words if text else [], modifiers


def named(name: str) -> Footprint:
    return read_operand(name, "", 0).footprint


@lru_cache(maxsize=1 << 16)
def read_operand(text: str, type: str, lanes: int) -> Operand:
    if number := _NUMBER.fullmatch(text):
        value = int(text, 16) if number[1] else None
        # A literal has 32 bits, and the small negative ones are printed in decimal.
        signed = text if value is None else str(value - (1 << 32) if value >> 31 == 1 else value)
        return Operand(text, (), type, immediate=signed)
    if text.startswith("["):
        parts = (read_operand(part.strip(), type, lanes) for part in text.strip("[]").split(","))
        return Operand(text, tuple(dict(piece for part in parts for piece in part.footprint).items()), type)
    wrapped = _WRAPPED.fullmatch(text)
    if wrapped and (numbers := numbers_of(wrapped[2])):
        scalar = numbers[0] >= RegisterFile.ACCUMULATOR
        mask = 15 if scalar else int(_HALVES.get(wrapped[2][-2:], "f") * lanes, 16)
        footprint = tuple((number, mask) for number in numbers)
        return Operand(text, footprint, type, broadcast=scalar, modifier=wrapped[1])
    if _OTHER.fullmatch(text):
        return Operand(text, (), type)
    raise Garbled(text)
