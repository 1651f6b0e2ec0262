"""A probe run in the terminal: the figures first, so that the findings are what stays on the screen."""

from collections.abc import Iterator

from msgspec.structs import replace
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from isatool.base.wording import counted, number
from isatool.report.plain import printable
from isatool.report.terminal.text import styled
from isatool.report.view.probe import Cell, ProbeView, Row, Section, Sweep
from isatool.report.view.wording import line_list
from isatool.results.probe import ProbeFinding, ProbeRun

_BARS = "▁▂▃▄▅▆▇█"
_MOST_ROWS = 40
_MOST_GAPS = 16
_QUIET_STATUSES = ("unsupported", "skipped")


def paint_probe(view: ProbeView, full: bool = False) -> RenderableType:
    return Group(*_parts(view, full))


def _parts(view: ProbeView, full: bool) -> Iterator[RenderableType]:
    for label, facts in view.devices:
        yield Text.assemble((printable(label), "bold"), (printable(f": {facts}") if facts else "", "dim"))
    for section in view.sections:
        yield Text()
        yield from _section(section, full)
    if view.gaps:
        yield Text("\nNo result", "bold")
        for gap in view.gaps[: None if full else _MOST_GAPS]:
            tests = ", ".join(gap.tests) if full or len(gap.tests) == 1 else counted(len(gap.tests), "test")
            style = "dim" if gap.status in _QUIET_STATUSES else "red"
            yield _indented(styled(f"{gap.column}, {gap.status} ({tests}): {gap.reason}", style))
        if not full and len(view.gaps) > _MOST_GAPS:
            yield _indented(Text(f"{len(view.gaps) - _MOST_GAPS:,} more with --full", "dim"))
    if full and view.comparisons:
        yield Text("\nTo compare a kernel's ISA", "bold")
        yield from (_indented(styled(f"{test}: {command}")) for test, command in view.comparisons)
    yield Text()
    for finding, style in styled_findings(view.run):
        yield paint_finding(finding, style, view.columns.get(finding.device))
    yield from paint_verdict(view)


def styled_findings(run: ProbeRun) -> list[tuple[ProbeFinding, str]]:
    """Observations come first, and their titles tell them from faults where there is no colour."""
    notes = [(replace(each, title=f"Note: {each.title}"), "bold") for each in run.observations]
    return notes + [(each, "bold red") for each in run.findings]


def paint_verdict(view: ProbeView) -> Iterator[RenderableType]:
    yield from (styled(note, "yellow") for note in view.run.notes)
    tone = "bold red" if view.run.findings else "bold green"
    yield Text.assemble((view.headline, tone), " ", (printable(view.origin), "dim"))


def _section(section: Section, full: bool) -> Iterator[RenderableType]:
    table = Table(box=None, pad_edge=False)
    table.add_column(styled(section.probe.capitalize()), overflow="fold")
    for column in section.columns:
        table.add_column(styled(column), justify="right", overflow="fold")
    table.add_column(style="dim", overflow="fold")
    singles, sweeps = (
        (section.rows, []) if full else (section.singles[:_MOST_ROWS], section.sweeps[:_MOST_ROWS])
    )
    for row in singles:
        table.add_row(*_row(row, full))
    for sweep in sweeps:
        title = f"{sweep.title}, {sweep.axis} {sweep.label(sweep.steps[0])} to {sweep.label(sweep.steps[-1])}"
        lines = (_sparkline(sweep, column) for column in range(len(section.columns)))
        table.add_row(styled(title), *lines, styled(sweep.unit))
    yield table
    if not full and (left_out := len(section.singles) + len(section.sweeps) - len(singles) - len(sweeps)):
        yield Text(f"{left_out:,} more with --full", "dim")


def _row(row: Row, full: bool) -> list[Text]:
    return [styled(row.test), *(_cell(cell, full) for cell in row.cells), styled(row.unit)]


def _cell(cell: Cell | None, full: bool) -> Text:
    if cell is None:
        return Text()
    status, note = cell.measurement.status, cell.measurement.note
    text = Text(cell.text, "" if status == "ok" else "dim" if status in _QUIET_STATUSES else "red")
    return text.append(printable(f"\n{note}"), "dim") if full and note else text


def _sparkline(sweep: Sweep, column: int) -> Text:
    """Bars from zero, and under them the least and the most."""
    values = sweep.values(column)
    known = [value for value in values if value is not None]
    if not known:
        return _cell(next(filter(None, (row.cells[column] for row in sweep.rows)), None), False)
    low, high = min(known), max(known)
    bars = "".join(
        "·" if value is None else _BARS[int(max(value, 0) / (high or 1) * 7.5)] for value in values
    )
    return Text.assemble((bars, "cyan"), f"\n{number(low)} to {number(high)}")


def paint_finding(finding: ProbeFinding, style: str, device: str | None = None) -> RenderableType:
    place = ", ".join(filter(None, (device, finding.id, line_list(finding.lines))))
    parts = [
        Text.assemble((printable(finding.title), style), (printable(f"  {place}"), "dim")),
        _indented(styled(finding.message)),
    ]
    if finding.advice:
        parts.append(_indented(Text.assemble(("What to do: ", "bold"), printable(finding.advice))))
    return Group(*parts)


def _indented(text: Text) -> RenderableType:
    return Padding(text, (0, 0, 0, 2), expand=False)
