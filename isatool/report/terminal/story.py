"""A view on one screen: the verdict, the figures, the findings and the hot loops."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from isatool.base.wording import as_clause, counted
from isatool.report.terminal import code
from isatool.report.terminal.text import styled
from isatool.report.view.model import KIND_MARKS, ORIGIN_MEANINGS, FindingView, SideView, View
from isatool.report.view.wording import UNFAIR, line_list, where_the_time_goes

_TONES = {"good": "green", "bad": "bold red", "plain": ""}
_EXCERPT_ROWS = 9
_ROOMY = 100
"""A narrower terminal wraps more lines, so it gets less, to keep the report on one screen."""


def paint_stories(views: Iterable[View], console: Console, full: bool = False) -> None:
    """`full` adds every figure, all advice and the whole of the listings."""
    width = max(console.width, 40)
    for position, view in enumerate(views):
        if position:
            console.print()
        for part in _summary(view, full, width):
            console.print(part)
        console.print(Text("\n").join(_listings(view, console, width, full)), soft_wrap=True)


def _summary(view: View, full: bool, width: int) -> Iterator[RenderableType]:
    yield Text.assemble(styled(view.title, "bold underline"), styled(f"  {view.subtitle}".rstrip()))
    if view.statements or view.notes:
        yield _statements(view, full)
    yield ""
    every = full or len(view.sides) == 1
    yield _figures(view, every)
    yield from (styled(definition, "dim") for definition in view.definitions(every))
    yield ""
    yield from _findings(view, full, width)
    for title in view.shared_findings:
        yield styled(f"On both sides: {title}", "dim")
    yield ""


def _grid(*ratios: int | None) -> Table:
    grid = Table.grid(padding=(0, 1), expand=False)
    for ratio in ratios:
        grid.add_column(ratio=ratio, no_wrap=ratio is None, overflow="fold")
    return grid


def _statements(view: View, full: bool) -> Table:
    grid = _grid(None, 1)
    for rank, statement in enumerate(view.statements):
        style = f"{'bold' if rank == 0 else ''} {_TONES[statement.tone]}".strip()
        grid.add_row(
            styled(statement.origin or "", "dim"), styled(statement.text if full else statement.brief, style)
        )
    for note in view.notes:
        label = styled("unfair", "yellow") if note.startswith(UNFAIR) else styled("note", "dim")
        grid.add_row(label, styled(note.removeprefix(UNFAIR)))
    return grid


def _figures(view: View, every: bool) -> Table:
    grid = _grid(None, None, *[1] * len(view.sides))
    grid.padding = (0, 2)
    if len(view.sides) > 1:
        heads = (
            styled(side.title, "bold") + styled(side.subtitle and f" ({side.subtitle})", "not bold")
            for side in view.sides
        )
        grid.add_row("", "", *heads)
    previous = None
    for figure in view.figures:
        if every or figure.key:
            origin = "" if figure.origin == previous else figure.origin
            grid.add_row(styled(origin, "dim"), styled(figure.label), *map(styled, figure.values))
            previous = figure.origin
    return grid


def _findings(view: View, full: bool, width: int) -> Iterator[RenderableType]:
    """Shares of the gap and shares of a loop do not compare, so each kind has a list of its own."""
    if not view.findings:
        yield styled("No finding tells the sides apart." if view.diff else "No findings.")
    named = len(view.sides) > 1
    in_detail = len(view.findings) if full else 1 if named else 3
    roomy = full or not named or width >= _ROOMY
    for explains_gap, pairs in groupby(enumerate(view.findings, 1), lambda pair: pair[1].explains_gap):
        group = list(pairs)
        is_first = group[0][0] == 1
        if explains_gap:
            yield styled("Causes of the gap, each with its estimated share", "bold")
        elif is_first or roomy:
            kind = "Findings" if is_first else "Other findings"
            yield styled(f"{kind}, each with its estimated share of the hot loop's time", "bold")
        else:
            yield styled(f"--full shows {counted(len(group), 'other finding')}.", "dim")
            continue
        grid = _grid(None, 1)
        for rank, each in group:
            grid.add_row(f"{rank}.", _finding_head(each, named, with_lines=roomy))
            if rank <= in_detail:
                grid.add_row("", styled(each.finding.message))
                grid.add_row("", Text.assemble(("What to do: ", "bold"), styled(each.finding.advice)))
        yield grid


def _finding_head(each: FindingView, named: bool, with_lines: bool) -> Text:
    finding = each.finding
    lead = ", ".join(filter(None, [each.side.title * named, each.share]))
    where = ", ".join(filter(None, [finding.id, line_list(finding.lines, most=1) * with_lines]))
    title = styled(as_clause(finding.title) if lead else finding.title, "bold yellow")
    return Text.assemble(styled(lead and f"{lead}: ", "bold"), title, styled(f" ({where})", "dim"))


def _listings(view: View, console: Console, width: int, full: bool) -> Iterator[Text]:
    column = code.column_width(view, width)
    heads = [_head(side, named=len(view.sides) > 1).wrap(console, column) for side in view.sides]
    yield from code.side_by_side([list(head) for head in heads], column)
    rows = 2 * _EXCERPT_ROWS if len(view.sides) == 1 else _EXCERPT_ROWS - 2 * (width < _ROOMY)
    yield from code.side_by_side(
        code.aligned(view, column) if full else code.excerpts(view, column, rows), column
    )
    legend = ["> evidence", "used after N: instructions from a load to its use"]
    if code.shows_counts(view, column, full):
        legend.insert(1, "emulated: executions, active lanes, and a request's lines")
    if full:
        legend += [f"{mark} {kind}" for kind, mark in KIND_MARKS.items() if view.diff]
        legend += [f"{origin}: {meaning}" for origin, meaning in ORIGIN_MEANINGS.items()]
    yield from styled("; ".join(legend if full else [*legend, "--full shows all"]), "dim").wrap(
        console, width
    )


def _head(side: SideView, named: bool) -> Text:
    where = where_the_time_goes(side.result)
    head = styled(f"{side.title}, {where}. " if named else f"{where.capitalize()}. ", "bold")
    observations = [] if named else side.result.observations
    return head + styled("\n".join([f"Schedule: {side.result.pattern}", *observations]), "not bold")
