"""A sheet in the terminal."""

from collections.abc import Sequence

from rich import table as rich_table
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from isatool.base.wording import counted
from isatool.report.terminal.text import heading, styled
from isatool.report.view.model import Statement
from isatool.report.view.sheets.model import (
    Bullets,
    Callout,
    Cell,
    Section,
    Sheet,
    Snippet,
    Table,
    content_of,
)

_TONES = {"good": "green", "bad": "red", "plain": ""}
_BAR = 10
_UNLIMITED_WIDTH = 10_000


def paint_sheet(sheet: Sheet, console: Console, full: bool = False) -> None:
    """`full` prints every row, column and remark."""
    console.print(heading(sheet.title, sheet.subtitle))
    if not sheet.is_long:
        console.print(_statements(sheet.statements, lead=True))
    for section in sheet.filled_sections:
        if full or section.brief != 0:
            console.print()
            console.print(styled(section.title, "bold"))
            _paint_section(section, console, full)
    if sheet.callouts or sheet.notes or sheet.is_long:
        console.print()
    _paint_callouts(sheet.callouts, console)
    for note in sheet.notes:
        console.print(styled(note, "yellow" if sheet.is_long else "dim"))
    if sheet.is_long:
        console.print(_statements(sheet.statements, lead=True))


def _paint_section(section: Section, console: Console, full: bool) -> None:
    most, total = None if full else section.brief, len(content_of(section))
    rest = f"and {total - most:,} more: --full shows them" if most is not None and total > most else ""
    if isinstance(section, Snippet):
        for line in section.lines[:most]:
            console.print(_cell(line), soft_wrap=True)
    elif isinstance(section, Bullets):
        console.print(_statements(section.items[:most]))
    else:
        if full or section.short_rows:
            painted, every_column = _fitted(section, console, full)
            console.print(painted, crop=False)
            for column in section.columns:
                if column.definition and (column.key or every_column):
                    console.print(styled(f"{column.title}: {column.definition}", "dim"))
        if section.caption:
            console.print(styled(section.caption, "dim"))
        if section.digest and not full and len(section.digest.rows) < total:
            rest = (
                f"{section.digest.note} --full shows {'all ' * (total > 1)}{counted(total, 'row')}.".lstrip()
            )
    if rest:
        console.print(styled(rest, "dim"))
    if isinstance(section, Table):
        _paint_callouts(section.callouts, console)


def _paint_callouts(callouts: Sequence[Callout], console: Console) -> None:
    """Faults come last, nearest to the prompt."""
    for callout in sorted(callouts, key=lambda each: each.tone == "bad"):
        title = styled(callout.title, f"bold {_TONES[callout.tone]}")
        console.print(Text.assemble(title, styled(f"  {callout.place}", "dim")))
        body = styled(callout.text)
        if callout.advice:
            body = Text.assemble(body, ("\nWhat to do: ", "bold"), styled(callout.advice))
        console.print(Padding(body, (0, 0, 0, 2), expand=False))


def _statements(statements: Sequence[Statement], lead: bool = False) -> RenderableType:
    grid = rich_table.Table.grid(padding=(0, 1))
    has_origins = any(each.origin for each in statements)
    if has_origins or not lead:
        grid.add_column(no_wrap=True, style="dim")
    grid.add_column(overflow="fold")
    for rank, statement in enumerate(statements):
        style = f"{'bold' if lead and rank == 0 else ''} {_TONES[statement.tone]}".strip()
        margin = [statement.origin or ""] if has_origins else [] if lead else ["-"]
        grid.add_row(*margin, styled(statement.text, style))
    return grid


def _fitted(table: Table, console: Console, full: bool) -> tuple[RenderableType, bool]:
    """Drops the bars first, and then the columns that are not key. Also returns whether it kept them all."""
    wide = console.options.update_width(_UNLIMITED_WIDTH)
    for bars, every_column in ((not console.options.ascii_only, True), (False, True), (False, full)):
        painted = _table(table, full, bars, every_column)
        if (width := console.measure(painted, options=wide).maximum) <= console.width:
            return painted, every_column
    # A pipe or a file has no width limit, and a wrapped name cannot be searched for.
    painted.width = None if console.is_terminal else width
    return painted, full


def _table(table: Table, full: bool, bars: bool, every_column: bool) -> rich_table.Table:
    shown = [at for at, column in enumerate(table.columns) if column.key or every_column]
    painted = rich_table.Table(box=None, pad_edge=False, header_style="")
    for column in map(table.columns.__getitem__, shown):
        header = Text.assemble(
            styled(column.title, "underline"), (f"\n{column.origin}" * bool(column.origin), "dim")
        )
        painted.add_column(header, justify="right" if column.numeric else "left", overflow="fold")
    for row in table.rows if full else table.short_rows:
        painted.add_row(*(_cell(row[at], bars, full) for at in shown))
    return painted


def _cell(cell: Cell, bars: bool = False, full: bool = False) -> Text:
    weight = "bold" if cell.strong else "dim" if cell.quiet else ""
    text = styled(cell.text, f"{weight} {_TONES[cell.tone]}".strip())
    if full and cell.note:
        text = Text.assemble(text, styled(f"\n{cell.note}", "dim"))
    if cell.sparkline:
        return Text.assemble((cell.sparkline, "cyan"), "\n", text)
    if not (bars and cell.bar):
        return text
    low, high = (max(round(_BAR * end), 1) for end in cell.bar)
    return Text.assemble((("\u2588" * low + "\u2591" * (high - low)).ljust(_BAR + 1), "blue"), text)
