"""A folder's kernels in one ranked table, which is cut to the width of the screen."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from isatool.base.wording import counted, number
from isatool.report.prose.phrases import percent
from isatool.report.view.model import Statement, Tone
from isatool.report.view.sheets.builds import BLANK, build_notes, left_out_notes, with_options
from isatool.report.view.sheets.model import Bullets, Cell, Column, Sheet, Snippet, Table
from isatool.report.view.sheets.wording import describe_status, first_lines
from isatool.report.view.wording import duration
from isatool.results.inspection import FolderInspection, KernelRow
from isatool.results.metrics import METRICS, Metric

_BRIEF, _BRIEF_FAILURES, _BRIEF_NOTES = 20, 3, 5
_GAP = 2
_NAME_WIDTH = 20
"""Figures are dropped until names have this much room."""
# The metrics' own headings are too long here. The last is the first to be dropped.
_HEADINGS = {
    "instructions": "Instrs",
    "spills": "Spills",
    "simd-width": "SIMD",
    "registers": "Registers",
    "sends": "Sends",
}
_BY_FINDINGS = (
    "Kernels that spill come first. Then the order is by the share of the hot loop's time that the first "
    "finding costs, and then by length. How often each kernel runs is not known."
)


class _Figure(NamedTuple):
    column: Column
    cell: Callable[[KernelRow], Cell]

    def width(self, rows: Sequence[KernelRow]) -> int:
        texts = [self.column.title, self.column.origin or "", *(self.cell(row).text for row in rows)]
        return max(map(len, texts)) + _GAP


def sheet_of_folder(result: FolderInspection, width: int | None = None) -> Sheet:
    """With no `width`, the table has every figure, and names in full."""
    rows, summary = result.rows, result.summary
    failed = [row for row in rows if not row.compiled]
    places = dict.fromkeys(
        f"built on {row.device}" if row.device else f"{row.toolchain} for {row.target}"
        for row in rows
        if row.compiled and row.toolchain
    )
    notes = [*summary.notes, *build_notes(rows), *left_out_notes(summary.left_out)]
    reasons = [Statement(f"{row.label}: {first_lines(row.error, 2)}", tone=_tone(row)) for row in failed]
    first = next((row for row in rows if row.compiled), next((row for row in rows if row.command), None))
    kernels = counted(len(rows), "pipeline" if summary.ranked_by == "recorded-time" else "kernel")
    return Sheet(
        title=summary.name,
        subtitle=with_options(", ".join([kernels, *places]), summary.options),
        statements=list(_statements(rows)),
        sections=[
            _table(result, width),
            Bullets("Not built", reasons, _BRIEF_FAILURES),
            Bullets("Notes", [Statement(note) for note in notes], _BRIEF_NOTES),
            Snippet(f"To see {first.label} in detail", [Cell(shlex.join(first.command))])
            if first
            else Snippet("", []),
        ],
        records=rows,
    )


def _statements(rows: Sequence[KernelRow]) -> Iterator[Statement]:
    times = [row.recorded for row in rows if row.recorded and row.recorded.seconds is not None]
    if times:
        devices = " and ".join(dict.fromkeys(each.device for each in times if each.device))
        total = duration(sum(each.seconds or 0 for each in times))
        dispatches = counted(sum(each.dispatches for each in times), "dispatch")
        on_cpu = "A CPU's times may be mostly its compiling, and say little about a GPU's." * any(
            each.on_cpu for each in times
        )
        yield Statement(
            f"{dispatches} took {total}{devices and f' on {devices}'}.", "measured", detail=on_cpu
        )
    if built := [row for row in rows if row.compiled]:
        found = sum(bool(row.findings) for row in built)
        yield Statement(f"Kernels with a finding: {found:,} of the {len(built):,} built.", "estimated")


def _table(result: FolderInspection, width: int | None) -> Table:
    rows, is_recording = result.rows, result.summary.ranked_by == "recorded-time"
    seen = rows if width is None else rows[:_BRIEF]
    leading = list(_recorded_figures(rows)) if is_recording else []
    finding = _Figure(
        Column("First finding", "estimated"), partial(_finding_cell, not is_recording or not width)
    )
    figures = [
        _Figure(Column(heading, METRICS[key].origin, numeric=True), partial(_figure_cell, METRICS[key]))
        for key, heading in _HEADINGS.items()
    ]
    figures = [each for each in figures if any(each.cell(row) != BLANK for row in seen)]
    room = longest = max(len(row.label) for row in seen)
    if width is not None:
        room = width - sum(each.width(seen) for each in (*leading, *figures, finding))
        while figures and room < min(longest, _NAME_WIDTH + (len(figures) > 2) * _NAME_WIDTH):
            room += figures.pop().width(seen)
    shown = [*leading, *figures, finding]
    body = [[Cell(_shortened(row.label, room)), *(each.cell(row) for each in shown)] for row in rows]
    caption = _BY_FINDINGS
    if is_recording:
        caption = "The order is by each pipeline's time in the recorded program, over all of its dispatches."
        if not any(row.recorded and row.recorded.seconds is not None for row in rows):
            caption = "Nothing ran in the recording, so there are no times, and the order is by dispatches."
    return Table("Kernels", [Column("Kernel"), *(each.column for each in shown)], body, _BRIEF, caption)


def _recorded_figures(rows: Sequence[KernelRow]) -> Iterator[_Figure]:
    on_cpu = {row.recorded.on_cpu for row in rows if row.recorded and row.recorded.seconds is not None}

    def time_cell(row: KernelRow) -> Cell:
        if not row.recorded or row.recorded.seconds is None:
            return BLANK
        mark = "CPU " * (row.recorded.on_cpu and len(on_cpu) > 1)
        return Cell(f"{mark}{duration(row.recorded.seconds)} {row.recorded.share or 0:4.0%}")

    if on_cpu:
        yield _Figure(
            Column("CPU time, share" if on_cpu == {True} else "Time, share", "measured", True), time_cell
        )
    yield _Figure(
        Column("Dispatches", "counted", True),
        lambda row: Cell(number(row.recorded.dispatches)) if row.recorded else BLANK,
    )


def _figure_cell(metric: Metric, row: KernelRow) -> Cell:
    value = metric.of(row)
    if metric.key == "spills" and not value and row.reported.spill_bytes:
        return Cell(f"{number(row.reported.spill_bytes)} B", "bad")
    return (
        BLANK
        if value is None
        else Cell(number(value), "bad" if metric.key == "spills" and value else "plain")
    )


def _finding_cell(with_cost: bool, row: KernelRow) -> Cell:
    if not row.compiled:
        return Cell(describe_status(row), _tone(row))
    if not row.findings:
        return BLANK
    cost = percent(row.finding_cost).replace(" to ", "-") if with_cost and row.finding_cost else ""
    return Cell(f"{row.findings[0]} {cost}".rstrip())


def _tone(row: KernelRow) -> Tone:
    return "plain" if row.status == "skipped" else "bad"


def _shortened(name: str, room: int) -> str:
    """Kernels of one family differ at the end of their names, so the cut is nearer to the start."""
    room = max(room, _NAME_WIDTH // 2)
    head = room // 3
    return name if len(name) <= room else f"{name[:head]}..{name[head + 2 - room :]}"
