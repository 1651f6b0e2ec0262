"""A view on one screen: the verdict, the figures, the findings and the hot loops."""

from collections.abc import Iterable, Iterator

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from isatool.base.wording import as_clause, counted
from isatool.report.terminal import code
from isatool.report.terminal.text import heading, styled
from isatool.report.view.model import KIND_MARKS, ORIGINS_LEGEND, FindingView, SideView, Statement, View
from isatool.report.view.wording import UNFAIR, line_list, where_the_time_goes

_TONES = {"good": "green", "bad": "bold red", "plain": ""}
_EXCERPT_ROWS = 9
_MOST_FINDINGS = 4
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
    """The verdict and its causes come first, with whatever qualifies them."""
    yield heading(view.title, view.subtitle)
    verdict = [each for each in view.statements if not each.is_background]
    unfair = [note for note in view.notes if note.startswith(UNFAIR)]
    if verdict or unfair:
        yield _statements(verdict, unfair, full, leads=True)
    yield ""
    yield from _findings(view, full, width)
    yield ""
    background = [each for each in view.statements if each.is_background]
    notes = [note for note in view.notes if note not in unfair]
    if background or notes:
        yield _statements(background, notes, full, leads=False)
    every = full or len(view.sides) == 1
    yield _figures(view, every)
    yield from (styled(definition, "dim") for definition in view.definitions(every))
    yield ""


def _grid(*ratios: int | None) -> Table:
    grid = Table.grid(padding=(0, 1), expand=False)
    for ratio in ratios:
        grid.add_column(ratio=ratio, no_wrap=ratio is None, overflow="fold")
    return grid


def _statements(statements: list[Statement], notes: list[str], full: bool, leads: bool) -> Table:
    grid = _grid(None, 1)
    for rank, statement in enumerate(statements):
        style = f"{'bold' if leads and rank == 0 else ''} {_TONES[statement.tone]}".strip()
        grid.add_row(
            styled(statement.origin or "", "dim"), styled(statement.text if full else statement.brief, style)
        )
    for note in notes:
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
    named = len(view.sides) > 1
    in_detail = len(view.findings) if full else 1 if named else 2
    rank = 0
    for title, findings in view.finding_groups[: None if full or width >= _ROOMY else 1]:
        shown = findings if full else [*filter(view.is_prominent, findings)][: _MOST_FINDINGS - rank]
        if not shown:
            continue
        is_priced = any(each.share for each in shown)
        yield styled(title, "bold") + styled(" (shares are estimated)" * is_priced, "not bold dim")
        grid = _grid(None, 1)
        for each in shown:
            rank += 1
            grid.add_row(f"{rank}.", _finding_head(each, named and not each.explains_gap))
            if rank <= in_detail:
                grid.add_row("", _finding_detail(each))
            elif each.tried:
                grid.add_row("", styled(each.tried))
        yield grid
    if hidden := len(view.findings) - rank:
        lead = "" if rank else "No finding costs much. "
        yield styled(f"{lead}--full shows {counted(hidden, 'more finding' if rank else 'small one')}.", "dim")
    elif not rank:
        yield styled("No findings.")


def _finding_head(each: FindingView, named: bool) -> Text:
    finding = each.finding
    title = styled(as_clause(finding.title) if named else finding.title, "bold yellow")
    origin = f"{each.origin}: " * bool(finding.experiment)
    size = styled(each.size and f": {origin}{each.size}", "bold")
    return Text.assemble(
        styled(f"{each.whose}: " * named, "bold"), title, size, styled(f" ({finding.id})", "dim")
    )


def _finding_detail(each: FindingView) -> Table:
    finding, grid = each.finding, _grid(None, 1)
    grid.add_row(styled("Why:", "bold"), styled(finding.message))
    if each.tried:
        grid.add_row(styled("Tried:", "bold"), styled(each.tried))
    places = [styled(f"{place}  ") + styled(text, "cyan") for place, text in each.source]
    if finding.lines:
        why_none = f" ({each.side.no_source})" * bool(each.side.no_source)
        places.append(styled(f"listing {line_list(finding.lines, most=3)}") + styled(why_none, "dim"))
    if places:
        grid.add_row(styled("Where:", "bold"), Text("\n").join(places))
    grid.add_row(styled("Do:", "bold"), styled(each.advice))
    return grid


def _listings(view: View, console: Console, width: int, full: bool) -> Iterator[Text]:
    column = code.column_width(view, width)
    heads = [_head(side, view, full).wrap(console, column) for side in view.sides]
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
        legend.append(ORIGINS_LEGEND)
    yield from styled("; ".join(legend if full else [*legend, "--full shows all"]), "dim").wrap(
        console, width
    )


def _head(side: SideView, view: View, full: bool) -> Text:
    where, named = where_the_time_goes(side.result), len(view.sides) > 1
    head = styled(f"{side.title}, {where}. " if named else f"{where.capitalize()}. ", "bold")
    observations = [] if named else side.result.observations
    is_outside = not full and side.is_outside_focus(view.leading_evidence(side))
    lines = [f"Schedule: {side.result.pattern}", *observations, *["The evidence is outside it:"] * is_outside]
    return head + styled("\n".join(lines), "not bold")
