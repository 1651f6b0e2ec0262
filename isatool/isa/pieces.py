"""An instruction's text, cut into typed pieces for reports to paint."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from isatool.isa.dialect import PieceRole
from isatool.isa.dialects import VOCABULARIES
from isatool.isa.model import Footprint, Instruction

__all__ = ["Piece", "PieceRole", "pieces_of"]


class Piece(NamedTuple):
    text: str
    role: PieceRole
    registers: tuple[int, ...] = ()
    """The model's numbers of all the registers that the operand covers."""
    token: int | None = None


_SPACE = Piece(" ", "space")


def pieces_of(instruction: Instruction, dialect: str) -> list[Piece]:
    """Their texts add up to the instruction's."""
    operands = (
        (instruction.destination, *instruction.sources) if instruction.destination else instruction.sources
    )
    footprints = {operand.text: operand.footprint for operand in operands}
    is_send = instruction.message is not None
    pieces: list[Piece] = []
    for word, space in _word_pattern(dialect).findall(instruction.text):
        if is_send:
            # A payload may stand inside an address, as in `bti[2][r8:2]`.
            inside = (each for text, each in footprints.items() if text == word or f"[{text}" in word)
            pieces += _split(word, dialect, next(inside, ()), True)
        else:
            pieces += _split(word, dialect, footprints.get(word, ()), False)
        if space:
            pieces.append(_SPACE)
    return pieces


@cache
def _word_pattern(dialect: str) -> re.Pattern[str]:
    """Text repeats word by word, so that is how it is cached. Braces and brackets hold a word together."""
    return re.compile(rf"({VOCABULARIES[dialect].comment}|\{{[^}}]*+\}}|(?:[^ \[]++|\[[^\]]*+\]?)++)( ?)")


@cache
def _piece_pattern(dialect: str) -> tuple[re.Pattern[str], list[PieceRole]]:
    vocabulary = VOCABULARIES[dialect]
    rules: list[tuple[PieceRole, str]] = [("comment", vocabulary.comment), ("space", " "), *vocabulary.rules]
    rules.append(("text", "."))
    return re.compile("|".join(f"({pattern})" for _, pattern in rules)), [role for role, _ in rules]


@lru_cache(maxsize=1 << 16)
def _split(word: str, dialect: str, footprint: Footprint, is_send: bool) -> tuple[Piece, ...]:
    vocabulary = VOCABULARIES[dialect]
    pattern, roles = _piece_pattern(dialect)
    covered = tuple(register for register, _ in footprint)
    pieces = []
    for match in pattern.finditer(word):
        text, role = match[0], roles[(match.lastindex or 0) - 1]
        registers = vocabulary.registers_in(text) if role in ("register", "predicate") else ()
        if role == "register" and covered and (covered[0] in registers or "[" in text):
            registers = covered
        if is_send and role == "immediate" and "[" not in word:
            role = "descriptor"
        pieces.append(
            Piece(text, role, registers, vocabulary.token_in(text) if role == "scoreboard" else None)
        )
    return tuple(pieces)
