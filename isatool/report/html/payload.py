"""The listings as data for the page's script: columns, with all that repeats stored once."""

from collections import defaultdict
from itertools import count

import msgspec

from isatool.isa.model import Instruction, RegisterFile
from isatool.isa.pieces import Piece, pieces_of
from isatool.report.prose.emulation import describe_traffic, short_count, traffic_note
from isatool.report.prose.instruction import explain
from isatool.report.prose.source import place_of
from isatool.report.view.brevity import BROADCAST_MARK, LEVELS
from isatool.report.view.model import KIND_MARKS, AlignedRow, LineCounts, ListingLine, SideView, View

DETAILS = {"Everything": frozenset[str](), "Regions and types": LEVELS[1], "Registers": LEVELS[3]}
_DEFAULT_DETAIL = 2


class _Tables:
    """Each table numbers a value the first time that it is looked up."""

    def __init__(self) -> None:
        self.pieces: dict[Piece, int] = defaultdict(count().__next__)
        self.explanations: dict[str, int] = defaultdict(count().__next__)
        self.styles: dict[str, int] = defaultdict(count().__next__)


def payload_of(view: View) -> str:
    """Returns JSON with no `<` in it, so that no text can end the script element that holds it."""
    rows, tables = view.rows, _Tables()
    left, right = view.sides
    sides = [
        _side(left, [row.left for row in rows], tables)
        | {"kind": [row.left_kind for row in rows], "partner": [row.left_partner for row in rows]},
        _side(right, [row.right for row in rows], tables)
        | {"kind": [row.right_kind for row in rows], "partner": [row.right_partner for row in rows]},
    ]
    payload = {
        "sides": sides,
        "folds": _folds(rows),
        "pieces": list(tables.pieces),
        "explanations": list(tables.explanations),
        "styles": list(tables.styles),
        "marks": KIND_MARKS,
        "hidden": [sorted(roles) for roles in DETAILS.values()],
        "detail": _DEFAULT_DETAIL,
        "broadcastMark": BROADCAST_MARK,
        "registersInFile": RegisterFile.ACCUMULATOR - RegisterFile.GENERAL,
    }
    return msgspec.json.encode(payload).decode().replace("<", "\\u003c")


def _side(side: SideView, cells: list[ListingLine | None], tables: _Tables) -> dict[str, object]:
    lines, dialect = [line for line in cells if line], side.program.dialect
    instructions = [line.instruction for line in lines]
    pieces = [pieces_of(instruction, dialect) for instruction in instructions]
    indices, focus = count(), side.focus
    return {
        "name": side.name,
        "title": side.title,
        "hotLines": [focus[0].instruction.line, focus[-1].instruction.line],
        "prefix": side.name[0].upper(),
        "simdWidth": side.result.simd_width,
        "registerLimit": side.result.estimated.register_limit,
        "rows": [next(indices) if line else None for line in cells],
        "line": [instruction.line for instruction in instructions],
        "pieces": [[tables.pieces[piece] for piece in each] for each in pieces],
        "destination": list(map(_destination, instructions, pieces)),
        "sets": [instruction.sync.sets for instruction in instructions],
        "source": [instruction.source_line for instruction in instructions],
        "included": {
            index: tables.explanations[f"{place_of(each.origin)}: {each.origin.text}"]
            for index, each in enumerate(instructions)
            if each.origin and each.origin.line != each.source_line
        },
        "explanation": [tables.explanations[explain(instruction, dialect)] for instruction in instructions],
        "style": [tables.styles[_style(line)] for line in lines],
        "live": [line.live for line in lines],
        "stall": [line.stall for line in lines],
        "stalledOn": [line.stalled_on for line in lines],
        "loads": {
            index: {"use": line.load.first_use, "distance": line.load.distance, "note": line.note}
            for index, line in enumerate(lines)
            if line.load
        },
        **_counts([line.counts for line in lines if line.counts]),
    }


def _counts(counts: list[LineCounts]) -> dict[str, object]:
    """The columns are empty for a side with no profile."""
    return {
        "executions": [each.executions for each in counts],
        "shortCounts": {each.executions: short_count(each.executions) for each in counts},
        "lanes": [round(each.lanes, 1) for each in counts],
        "traffic": {
            index: {
                "note": traffic_note(each.traffic),
                "text": describe_traffic(each.traffic),
                "wasteful": each.is_wasteful,
            }
            for index, each in enumerate(counts)
            if each.traffic
        },
    }


def _destination(instruction: Instruction, pieces: list[Piece]) -> list[int]:
    """Returns the positions of the destination operands. Every syntax puts those first."""
    unnamed = {register for register, _ in instruction.writes}
    positions = []
    for position, piece in enumerate(pieces):
        if piece.role == "register" and piece.registers and piece.registers[0] in unnamed:
            positions.append(position)
            unnamed.difference_update(piece.registers)
            if not unnamed:
                break
    return positions


def _style(line: ListingLine) -> str:
    kind = f"is-{line.instruction.kind.name.lower()}"
    marks = {"evidence": line.evidence, "gap": line.instruction.after_gap, "never-ran": line.never_ran}
    return " ".join([kind, *(name for name, is_set in marks.items() if is_set)])


def _folds(rows: list[AlignedRow]) -> list[tuple[int, int, str]]:
    hot = [
        index
        for index, row in enumerate(rows)
        if (row.left and row.left.hot) or (row.right and row.right.hot)
    ]
    if not hot:
        return []
    folds = []
    for start, stop, where in ((0, hot[0], "before"), (hot[-1] + 1, len(rows), "after")):
        left = sum(row.left is not None for row in rows[start:stop])
        right = sum(row.right is not None for row in rows[start:stop])
        if stop > start:
            folds.append((start, stop, f"{left:,} and {right:,} instructions {where} the hot loop"))
    return folds
