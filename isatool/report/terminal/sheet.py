"""A sheet in the terminal."""

from collections.abc import Sequence

from rich import table as rich_table
from rich.console import Console, RenderableType
from rich.text import Text

from isatool.report.terminal.text import styled
from isatool.report.view.model import Statement
from isatool.report.view.sheets.model import Bullets, Cell, Section, Sheet, Snippet, Table, content_of

_TONES = {"good": "green", "bad": "red", "plain": ""}
_BAR = 10
_ENDLESS = 10_000


def paint_sheet(sheet: Sheet, console: Console, full: bool = False) -> None:
    """`full` adds the rows and the columns for which room is short."""
    console.print(
        Text.assemble(styled(sheet.title, "bold underline"), styled(f"  {sheet.subtitle}".rstrip()))
    )
    console.print(_statements(sheet.statements, lead=True))
    for section in sheet.filled_sections:
        most = None if full or isinstance(section, Snippet) else section.brief
        if most != 0:
            console.print()
            console.print(styled(section.title, "bold"))
            _paint_section(section, console, most, full)
    if sheet.notes:
        console.print()
    for note in sheet.notes:
        console.print(styled(note, "dim"))


def _paint_section(section: Section, console: Console, most: int | None, full: bool) -> None:
    if isinstance(section, Snippet):
        for line in section.lines:
            console.print(_cell(line, bars=False), soft_wrap=True)
    elif isinstance(section, Bullets):
        console.print(_statements(section.items[:most]))
    else:
        painted, every_column = _fitted(section, console, most, full)
        console.print(painted, crop=False)
        for column in section.columns:
            if column.definition and (column.key or every_column):
                console.print(styled(f"{column.title}: {column.definition}", "dim"))
        if section.caption:
            console.print(styled(section.caption, "dim"))
    if most is not None and (rest := len(content_of(section)) - most) > 0:
        console.print(styled(f"and {rest:,} more: --full shows them", "dim"))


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


def _fitted(table: Table, console: Console, most: int | None, full: bool) -> tuple[RenderableType, bool]:
    """Drops the bars first, and then the lesser columns. Also returns whether it kept every column."""
    wide = console.options.update_width(_ENDLESS)
    for bars, every_column in ((not console.options.ascii_only, True), (False, True), (False, full)):
        painted = _table(table, most, bars, every_column)
        if (width := console.measure(painted, options=wide).maximum) <= console.width:
            return painted, every_column
    # A log has no edge, and a name that is folded cannot be searched for.
    painted.width = None if console.is_terminal else width
    return painted, full


def _table(table: Table, most: int | None, bars: bool, every_column: bool) -> rich_table.Table:
    shown = [at for at, column in enumerate(table.columns) if column.key or every_column]
    painted = rich_table.Table(box=None, pad_edge=False, header_style="")
    for column in map(table.columns.__getitem__, shown):
        header = Text.assemble(
            styled(column.title, "underline"), (f"\n{column.origin}" * bool(column.origin), "dim")
        )
        painted.add_column(header, justify="right" if column.numeric else "left", overflow="fold")
    for row in table.rows[:most]:
        painted.add_row(*(_cell(row[at], bars) for at in shown))
    return painted


def _cell(cell: Cell, bars: bool) -> Text:
    text = styled(cell.text, f"{'bold' if cell.strong else ''} {_TONES[cell.tone]}".strip())
    if not (bars and cell.bar):
        return text
    low, high = (max(round(_BAR * end), 1) for end in cell.bar)
    return Text.assemble((("\u2588" * low + "\u2591" * (high - low)).ljust(_BAR + 1), "blue"), text)
