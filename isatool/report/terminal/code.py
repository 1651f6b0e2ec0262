"""Listings in columns: an excerpt of each hot loop, or every aligned row."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.text import Text

from isatool.isa.pieces import Piece, pieces_of
from isatool.report.plain import printable
from isatool.report.prose.emulation import short_count, traffic_note
from isatool.report.view.brevity import LEVELS, shortened
from isatool.report.view.excerpt import Fold, excerpt
from isatool.report.view.model import KIND_MARKS, LineCounts, ListingLine, SideView, View

DIVIDER = " | "
_STYLES = {
    "opcode": "bold",
    "predicate": "magenta",
    "register": "cyan",
    "immediate": "green",
    "label": "magenta",
    "scoreboard": "yellow",
    **dict.fromkeys(["width", "region", "type", "descriptor", "option"], "dim"),
}
_OPCODE_STYLES = {"SEND": "bold magenta", "MAD": "bold blue", "MATRIX": "bold blue", "WAIT": "yellow"}

_COUNTS_WIDTH = 8
_LEAST_COLUMN_WITH_COUNTS = 48
_LEAST_CODE = 20
"""A note on traffic is dropped before an instruction is cut shorter than this."""

Cell = ListingLine | Fold | None


def column_width(view: View, width: int) -> int:
    return (width - len(DIVIDER) * (len(view.sides) - 1)) // len(view.sides)


def side_by_side(columns: Sequence[Sequence[Text]], width: int) -> Iterator[Text]:
    for cells in zip_longest(*columns, fillvalue=Text()):
        padded = [cell.copy() for cell in cells]
        for cell in padded:
            cell.truncate(width, overflow="ellipsis", pad=True)
        row = Text(DIVIDER, style="not bold").join(padded)
        row.rstrip()
        yield row


def shows_counts(view: View, width: int, full: bool) -> bool:
    """An excerpt in a narrow column needs its room for the instructions."""
    return (full or width >= _LEAST_COLUMN_WITH_COUNTS) and any(side.has_counts for side in view.sides)


def excerpts(view: View, width: int, rows: int) -> list[list[Text]]:
    counts = shows_counts(view, width, full=False)
    columns = []
    for side in view.sides:
        evidence = view.leading_evidence(side)
        cells = excerpt(side.around(evidence), rows, evidence)
        columns.append(_column(cells, side, width, counts and side.has_counts))
    return columns


def aligned(view: View, width: int) -> list[list[Text]]:
    rows = view.rows
    halves = [[(row.left, row.left_kind) for row in rows], [(row.right, row.right_kind) for row in rows]]
    columns = []
    for side, half in zip(view.sides, halves, strict=False):
        texts = _column([line for line, _ in half], side, width - 1, side.has_counts)
        marks = (Text(KIND_MARKS.get(kind or "", " ")) for _, kind in half)
        columns.append([mark + text for mark, text in zip(marks, texts, strict=True)])
    return columns


def _column(cells: Sequence[Cell], side: SideView, width: int, counts: bool) -> list[Text]:
    digits = len(str(max(side.lines, default=0)))
    gutter = digits + 2 + _COUNTS_WIDTH * counts
    room = width - gutter
    lines = [cell for cell in cells if isinstance(cell, ListingLine)]
    pieces = {line.instruction.line: pieces_of(line.instruction, side.program.dialect) for line in lines}

    def fits(hidden: frozenset[str]) -> bool:
        too_long = sum(
            sum(len(piece.text) for piece in shortened(pieces[line.instruction.line], hidden))
            + (len(note) + 1 if (note := _note(line)) else 0)
            > room
            for line in lines
        )
        return too_long <= len(lines) // 50

    hidden = next(filter(fits, LEVELS), LEVELS[-1])
    texts = []
    for cell in cells:
        if isinstance(cell, ListingLine):
            at = cell.instruction.line
            start = Text.assemble((">" if cell.evidence else " ", "bold red"), (f"{at:>{digits}} ", "dim"))
            text = (
                start
                + (_counts(cell.counts) if counts and cell.counts else "")
                + _instruction(cell, shortened(pieces[at], hidden), room)
            )
            texts.append(Text(text.plain, "dim") if cell.never_ran else text)
        else:
            texts.append(Text(f"{'':{gutter}}... {cell.text}", "dim") if cell else Text())
    return texts


def _counts(counts: LineCounts) -> Text:
    lanes = f"{counts.lanes:.0f}" if counts.executions else ""
    return Text(f"{short_count(counts.executions):>4} {lanes:>2} ", "blue")


def _note(line: ListingLine) -> str:
    traffic = traffic_note(line.counts.traffic) if line.counts else ""
    return "" if line.never_ran else ", ".join(filter(None, [traffic, line.note]))


def _instruction(line: ListingLine, pieces: list[Piece], room: int) -> Text:
    styles = _STYLES | {"opcode": _OPCODE_STYLES.get(line.instruction.kind.name, "bold")}
    text = Text.assemble(*((printable(piece.text), styles.get(piece.role, "")) for piece in pieces))
    if not (note := _note(line)):
        return text
    load, wasteful = line.load, line.counts is not None and line.counts.is_wasteful
    described = f"{load.space} {'block' if load.block else 'per-lane'}, {note}" if load else note
    if len(text) + len(described) < room:
        note = described
    elif load and line.counts and min(len(text), _LEAST_CODE) + len(note) >= room:
        note = traffic_note(line.counts.traffic) if wasteful else line.note
    text.truncate(max(room - len(note) - 1, 4), overflow="ellipsis", pad=True)
    text.append(f" {note}", "bold red" if wasteful or (load and load.distance == 0) else "green")
    return text
