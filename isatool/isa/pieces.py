"""An instruction's text, cut into typed pieces for reports to paint."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from isatool.isa.dialect import PieceRole
from isatool.isa.dialects import VOCABULARIES
from isatool.isa.model import Instruction, Operand, RegisterFile, file_of

__all__ = ["Piece", "PieceRole", "pieces_of"]


class Piece(NamedTuple):
    text: str
    role: PieceRole
    registers: tuple[int, ...] = ()
    """The model's numbers of all the registers that the operand covers."""
    token: int | None = None
    broadcast: bool = False


_SPACE = Piece(" ", "space")


def pieces_of(instruction: Instruction, dialect: str) -> list[Piece]:
    """Cuts an instruction into pieces whose texts add up to its own."""
    operands = (
        (instruction.destination, *instruction.sources) if instruction.destination else instruction.sources
    )
    by_text = {operand.text: operand for operand in operands}
    is_send = instruction.message is not None
    pieces: list[Piece] = []
    for word, space in _word_pattern(dialect).findall(instruction.text):
        operand = by_text.get(word.removesuffix(","))
        if not operand and is_send:
            # A payload may stand inside an address, as in `bti[2][r8:2]`.
            operand = next(
                (each for each in instruction.sources if each.text and f"[{each.text}" in word), None
            )
        pieces += _split(word, dialect, operand, is_send)
        if space:
            pieces.append(_SPACE)
    return _with_null_in_place(pieces) if "null" in instruction.text else pieces


def _with_null_in_place(pieces: list[Piece]) -> list[Piece]:
    """A `null` before a register must stay in narrow views, or a store's address reads as a destination."""
    last = max((place for place, piece in enumerate(pieces) if piece.role == "register"), default=0)
    return [
        piece._replace(role="text") if piece.text == "null" and place < last else piece
        for place, piece in enumerate(pieces)
    ]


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
def _split(word: str, dialect: str, operand: Operand | None, is_send: bool) -> tuple[Piece, ...]:
    vocabulary = VOCABULARIES[dialect]
    pattern, roles = _piece_pattern(dialect)
    covered = tuple(register for register, _ in operand.footprint) if operand else ()
    # A scalar register has one value anyway, so a mark on it would say nothing.
    is_scalar = bool(covered) and file_of(covered[0]) is RegisterFile.SCALAR
    is_broadcast = operand is not None and operand.broadcast and not is_scalar
    pieces = []
    for match in pattern.finditer(word):
        text, role = match[0], roles[(match.lastindex or 0) - 1]
        registers = vocabulary.registers_in(text) if role in ("register", "predicate") else ()
        if role == "register" and covered and (covered[0] in registers or "[" in text):
            registers = covered
        if is_send and vocabulary.has_descriptors and role == "immediate" and "[" not in word:
            role = "descriptor"
        token = vocabulary.token_in(text) if role == "scoreboard" else None
        broadcast = role == "register" and is_broadcast
        pieces.append(Piece(text, role, registers, token, broadcast))
    return tuple(pieces)
