"""Shorter spellings of an instruction, for narrow columns."""

from isatool.isa.pieces import Piece

LEVELS: tuple[frozenset[str], ...] = (
    frozenset({"comment"}),
    frozenset({"comment", "option"}),
    frozenset({"comment", "option", "region", "type"}),
    frozenset({"comment", "option", "region", "type", "descriptor"}),
    frozenset({"comment", "option", "region", "type", "descriptor", "scoreboard", "width"}),
)
"""The roles that each level leaves out. A predicate always stays, since it changes what a line does."""
BROADCAST_MARK = "<0>"


def shortened(pieces: list[Piece], hidden: frozenset[str]) -> list[Piece]:
    # What a wait waits for is all that it says.
    if not any(piece.role == "register" for piece in pieces):
        hidden -= {"scoreboard"}
    kept: list[Piece] = []
    for piece in pieces:
        if piece.role in hidden:
            if piece.text == "," and kept and kept[-1].role != "space":
                kept.append(Piece(" ", "space"))
        elif piece.role != "space" or (kept and kept[-1].role != "space"):
            kept.append(piece)
            # Whether a source is broadcast is the one thing in a region that a reader cannot do without.
            if piece.broadcast and "region" in hidden:
                kept.append(Piece(BROADCAST_MARK, "region"))
    return kept[:-1] if kept and kept[-1].role == "space" else kept
