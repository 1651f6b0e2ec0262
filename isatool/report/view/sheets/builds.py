"""The columns and notes that the sheets of sweep, corpus, bisect and check share."""

import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from isatool.base.registry import caveats
from isatool.base.wording import counted
from isatool.report.view.figures import value_text
from isatool.report.view.model import Statement, Tone
from isatool.report.view.sheets.model import Bullets, Cell, Column, Table
from isatool.report.view.sheets.wording import GUESSED, change, describe_build
from isatool.results.check import CheckRow
from isatool.results.corpus import CorpusRow
from isatool.results.diff import MARGIN
from isatool.results.metrics import COST, ROW_METRICS, TIME, Metric
from isatool.results.row import ComparedRow, Row
from isatool.results.sweep import SweepRow

R = TypeVar("R", bound=ComparedRow)

BLANK = Cell("-")
BUILD_CAPTION = "A build is shown as its SIMD width, then any scheduler mode and spills."
TONES: dict[str, Tone] = {"worse": "bad", "better": "good", "other": "plain"}
_ASSUMPTIONS_SHOWN, _NAMES_SHOWN = 3, 8
_FAULTS_SHOWN = 3
_EMULATION_HEADINGS = {
    "mismatch": "Suspected of a wrong result, by emulation alone",
    "verified": "Verified in emulation",
    "not verified": "Emulated, but not verified",
    "not emulated": "Not emulated, so analysed statically",
}
_IN_BUILD_CELL = ("simd-width", "spills")


def table_of_builds(
    title: str,
    rows: Sequence[R],
    leading: Mapping[str, Callable[[R], Cell]],
    *,
    reference: str | None,
    limited: Collection[str] = (),
    brief: int | None = None,
) -> Table:
    """Has the `leading` columns, the cost against any `reference`, and each figure that some row has.

    `limited` names the figures that have a limit. Their columns are never hidden.
    """
    figures: dict[Column, Callable[[R], Cell]] = {Column("SIMD, scheduler", "reported"): build_cell}
    for key, metric in ROW_METRICS.items():
        if key not in _IN_BUILD_CELL and (metric.brief or key in limited):
            column = Column(
                metric.heading, metric.origin, True, metric is TIME or key in limited, metric.definition
            )
            figures[column] = partial(_figure_cell, metric)
    figures[Column("Findings", key=False)] = lambda row: Cell(", ".join(row.findings or ()) or BLANK.text)
    columns = {Column(name): cell for name, cell in leading.items()}
    if reference:
        columns[cost_column(reference)] = cost_cell
    columns |= {column: cell for column, cell in figures.items() if any(cell(row) != BLANK for row in rows)}
    return Table(title, list(columns), [[cell(row) for cell in columns.values()] for row in rows], brief)


def _figure_cell(metric: Metric, row: Row) -> Cell:
    if (value := metric.of(row)) is None:
        return BLANK
    text = value_text(metric, value)
    if metric is COST:
        return Cell(f"{GUESSED * bool(row.estimated.assumption)}{text} per {row.estimated.work_unit}")
    return Cell(text)


def build_notes(rows: Sequence[Row]) -> list[str]:
    """Returns notes on what was assumed about these builds."""
    sources = (row.source for row in rows)
    return [*_emulation_notes(rows), *_constant_notes(rows), *_order_notes(rows), *caveats(sources)]


def _emulation_notes(rows: Sequence[Row]) -> Iterator[str]:
    """Names the first build of each kind that is not simply verified. The JSON has the others."""
    emulated = [(row, row.emulated) for row in rows if row.emulated]
    for status, heading in _EMULATION_HEADINGS.items():
        if found := [(row, each) for row, each in emulated if each.status == status]:
            row, first = found[0]
            example = f"{_build_name(row)}: {first.reason}" if first.reason else ""
            yield f"{heading}: {len(found):,} of {counted(len(emulated), 'build')}. {example}".strip()
    faults = ((row, each.faults[0]) for row, each in emulated if each.faults and each.verified is not False)
    for row, fault in islice(faults, _FAULTS_SHOWN):
        yield f"In emulation of {_build_name(row)}: {fault.message}"


def _build_name(row: Row) -> str:
    return f"{row.label if isinstance(row, SweepRow) else row.name} with {row.toolchain}"


def scheduler_limit_notes(rows: Sequence[Row], described_limits: str) -> list[str]:
    """A compiler that reports no mode can never break a limit on it."""
    silent = dict.fromkeys(str(row.toolchain) for row in rows if row.compiled and not row.reported.scheduler)
    if not silent or "scheduler" not in described_limits:
        return []
    return [
        f"The limit on the scheduler mode does not apply to {' or '.join(silent)}, which reports no mode."
    ]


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
    return [f"{note} --spec sets them, and spec_defaults in --json lists them."]


def with_options(subtitle: str, options: Sequence[str]) -> str:
    return f"{subtitle}, with {shlex.join(options)}" if options else subtitle


def build_cell(row: Row) -> Cell:
    if isinstance(row, CheckRow) and row.verdict == "missing":
        return BLANK
    if row.status != "skipped" and (not row.compiled or row.spills or row.fallbacks):
        return Cell(describe_build(row), "bad")
    return Cell(describe_build(row), "plain" if row.reported.schedulers_passed_over is None else "good")


def cost_column(reference: str) -> Column:
    definition = f"the change in the whole program's cycles for the same work, against {reference}."
    return Column("Cost change", "estimated", True, definition=definition)


def cost_cell(row: ComparedRow | CorpusRow) -> Cell:
    if row.cost_ratio is None:
        return BLANK
    low, high = row.core_ratio or row.cost_ratio
    tone: Tone = "bad" if low > MARGIN else "good" if high * MARGIN < 1 else "plain"
    return Cell(GUESSED * bool(row.cost_assumption) + change(row.cost_ratio), tone)


def assumptions(rows: Iterable[tuple[str, str | None]], *, in_brief: bool = True) -> Bullets:
    """Lists the assumptions of the named rows. Without `in_brief`, only the full report shows them."""
    items = [
        Statement(text if f" at {name}: " in text else f"{name}: {text}", "estimated")
        for name, text in rows
        if text
    ]
    return Bullets(f"Assumptions behind the figures marked {GUESSED}", items, _ASSUMPTIONS_SHOWN * in_brief)


def assumption_of(row: ComparedRow) -> str | None:
    """A ratio's assumptions include those by which the hot loop was chosen."""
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
