"""The columns that every table of builds has."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from isatool.base.wording import counted, number
from isatool.report.view.model import Statement, Tone
from isatool.report.view.sheets.model import Bullets, Cell, Column
from isatool.report.view.sheets.wording import GUESSED, change, describe_build
from isatool.report.view.wording import duration, span
from isatool.results.corpus import CorpusRow
from isatool.results.diff import MARGIN
from isatool.results.row import ComparedRow, Row

BLANK = Cell("-")
TONES: dict[str, Tone] = {"worse": "bad", "better": "good", "other": "plain"}
_ASSUMPTIONS_SHOWN, _NAMES_SHOWN = 3, 8


class Figure(NamedTuple):
    column: Column
    cell: Callable[[Row], Cell]


def figures_for(rows: Sequence[Row]) -> list[Figure]:
    """Those that some row has."""
    return [figure for figure in _FIGURES if any(figure.cell(row) != BLANK for row in rows)]


def build_notes(rows: Sequence[Row]) -> list[str]:
    """What was taken for granted about these builds."""
    return [*_constant_notes(rows), *_order_notes(rows)]


def scheduler_limit_notes(rows: Sequence[Row], described_limits: str) -> list[str]:
    """A compiler that reports no mode can never break a limit on it."""
    silent = dict.fromkeys(str(row.toolchain) for row in rows if row.compiled and not row.reported.scheduler)
    if not silent or "scheduler" not in described_limits:
        return []
    return [f"There is no scheduler mode to check in what {' and '.join(silent)} built."]


def _order_notes(rows: Sequence[Row]) -> list[str]:
    """A listing names only the mode that was kept, and the user's own build may be trying another order."""
    if not any(row.fallbacks and "/" in str(row.toolchain) for row in rows):
        return []
    return ["Scheduler modes are ranked in upstream's order, even if your build tries them in another."]


def _constant_notes(rows: Sequence[Row]) -> list[str]:
    kept = [row for row in rows if row.spec_defaults]
    if not kept:
        return []
    note = f"Specialisation constants kept their defaults in {len(kept):,} of {counted(len(rows), 'row')}."
    if lone := sum(row.workgroup_lanes == 1 for row in kept):
        note += f" In {lone:,} the workgroup then has one lane, which an application would hardly run."
    return [f"{note} The rows' spec_defaults list them, and --spec sets them."]


def with_options(subtitle: str, options: Sequence[str]) -> str:
    return f"{subtitle}, with {shlex.join(options)}" if options else subtitle


def build_cell(row: Row) -> Cell:
    return Cell(describe_build(row), build_tone(row))


def build_tone(row: Row) -> Tone:
    if row.status == "skipped":
        return "plain"
    if not row.compiled or row.spills or row.fallbacks:
        return "bad"
    return "plain" if row.reported.schedulers_passed_over is None else "good"


def cost_cell(row: ComparedRow | CorpusRow) -> Cell:
    if row.cost_ratio is None:
        return BLANK
    low, high = row.core_ratio or row.cost_ratio
    tone: Tone = "bad" if low > MARGIN else "good" if high * MARGIN < 1 else "plain"
    return Cell(GUESSED * bool(row.cost_assumption) + change(row.cost_ratio), tone)


def cost_text(row: Row) -> str:
    cycles, mark = row.estimated.cycles_per_unit, GUESSED * bool(row.estimated.assumption)
    return f"{mark}{span(cycles)} per {row.estimated.work_unit}" if cycles else BLANK.text


def assumptions(rows: Iterable[tuple[str, str | None]], *, in_brief: bool = True) -> Bullets:
    """What the marked figures of the named rows rest on. `in_brief` is whether the short form has any."""
    items = [
        Statement(text if f" at {name}: " in text else f"{name}: {text}", "estimated")
        for name, text in rows
        if text
    ]
    return Bullets(f"Assumed for the figures marked {GUESSED}", items, _ASSUMPTIONS_SHOWN * in_brief)


def assumption_of(row: ComparedRow) -> str | None:
    """The ratio's guesses are those that chose the hot loop too."""
    return row.cost_assumption or row.estimated.assumption


def left_out_notes(left_out: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(name)
    return [
        f"Left out ({reason}): {', '.join(names[:_NAMES_SHOWN])}"
        + (
            f" and {len(names) - _NAMES_SHOWN:,} more, which the JSON lists."
            if len(names) > _NAMES_SHOWN
            else "."
        )
        for reason, names in by_reason.items()
    ]


def _count(value: int | None) -> Cell:
    return BLANK if value is None else Cell(number(value))


_FIGURES = (
    Figure(Column("Build", "reported"), build_cell),
    Figure(Column("Instructions", "counted", True, key=False), lambda row: _count(row.counted.instructions)),
    Figure(Column("Sends", "counted", True, key=False), lambda row: _count(row.counted.sends)),
    Figure(
        Column("Live registers", "estimated", True, key=False),
        lambda row: _count(row.estimated.max_live_registers),
    ),
    Figure(Column("Cycles", "estimated", True, key=False), lambda row: Cell(cost_text(row))),
    Figure(
        Column("Time", "measured", True),
        lambda row: Cell(duration(row.measured.seconds)) if row.measured else BLANK,
    ),
    Figure(Column("Findings", key=False), lambda row: Cell(", ".join(row.findings or ()) or BLANK.text)),
)
