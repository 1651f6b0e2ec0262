"""The sheets that `probe read` prints: one log, device by device, and two logs or runs compared."""

import dataclasses
from collections import Counter, defaultdict

from isatool.base.wording import counted, number
from isatool.probes.compare import SIMILAR
from isatool.probes.rules.evidence import BEYOND_CACHES
from isatool.report.view.model import Statement, Tone
from isatool.report.view.sheets.model import Bullets, Callout, Cell, Column, Digest, Sheet, Table
from isatool.report.view.sheets.probe import (
    MAX_ROWS,
    callout_of,
    describe_device,
    sheet_of_probe,
    unit_of,
    value_cell,
)
from isatool.results.probe import ProbedDevice, ProbeMeasurement, ProbeRun
from isatool.results.probe_comparison import (
    Change,
    ChangedFinding,
    DevicePair,
    MeasurementPair,
    ProbeComparison,
)

_MAX_LOG_ROWS = 12
# In the order in which changes are listed.
_CHANGES: dict[Change, Cell] = {
    "broken": Cell("broken", "bad"),
    "worse": Cell("worse", "bad"),
    "better": Cell("better", "good"),
    "mended": Cell("fixed", "good"),
    "changed": Cell("changed", strong=True),
    "inconclusive": Cell("inconclusive", strong=True),
    "similar": Cell("similar", quiet=True),
    "no-result": Cell("no result", quiet=True),
}
_STATES: dict[str, tuple[str, Tone]] = {
    "new": ("New", "bad"),
    "gone": ("Gone", "good"),
    "both": ("On both sides", "plain"),
    "not-comparable": ("Only the {side} has results for this", "plain"),
}


def sheet_of_log(run: ProbeRun) -> Sheet:
    """The reader has the log already, so a long one shows only its peaks."""
    return dataclasses.replace(
        sheet_of_probe(run), sections=[_log_table(run, device) for device in run.devices], callouts=[]
    )


def _log_table(run: ProbeRun, device: ProbedDevice) -> Table:
    own = [each for each in run.measurements if each.device == device.label]
    columns = [Column("Line", numeric=True), Column("Test"), Column("Value", numeric=True), Column("Unit")]
    digest = None
    if len(own) > _MAX_LOG_ROWS:
        peaks = _peaks(own)
        tally = ", ".join(f"{n:,} {status}" for status, n in Counter(each.status for each in own).items())
        note = f"From line {own[0].line}: {tally}.{' These are the peaks.' if peaks else ''}"
        digest = Digest(list(map(_log_row, peaks)), note=note)
    findings = (each for each in (*run.findings, *run.observations) if each.device == device.label)
    callouts = [callout_of(run, each, None) for each in findings]
    return Table(describe_device(device), columns, list(map(_log_row, own)), digest=digest, callouts=callouts)


def _log_row(row: ProbeMeasurement) -> list[Cell]:
    """A skipped row always says why, since the log itself shows a number there."""
    remark = " ".join(filter(None, (row.reason, row.note)))
    test = Cell(f"{row.test}\n  {remark}") if row.status == "skipped" else Cell(row.test, note=remark)
    unit = "" if row.value is None else unit_of(row)
    return [Cell(str(row.line), quiet=True), test, value_cell(row)._replace(note=""), Cell(unit, quiet=True)]


def _peaks(rows: list[ProbeMeasurement]) -> list[ProbeMeasurement]:
    """Returns the best rate of each main kind of test, among those that no cache or compression can help."""
    kinds = defaultdict(list)
    for each in rows:
        setup = each.setup
        is_plain = not setup.compressed and (setup.size or BEYOND_CACHES) >= BEYOND_CACHES
        if setup.operation in ("copy", "stream", "mad") and is_plain and (each.unit or "").endswith("/s"):
            kinds[setup.operation, setup.direction, setup.memory, setup.type].append(each)
    peaks = (max(group, key=lambda each: each.value or 0) for group in kinds.values())
    return sorted(peaks, key=lambda each: each.line or 0)


def sheet_of_probe_comparison(comparison: ProbeComparison) -> Sheet:
    sides = {"Left": comparison.left, "Right": comparison.right}
    origins = [
        Statement(f"{side}: read from {run.log}" if run.log else f"{side}: measured, {run.folder}")
        for side, run in sides.items()
    ]
    tables = [_pair_table(comparison, pair) for pair in comparison.devices]
    tests = [test for pair in comparison.devices for test in pair.tests]
    counts = Counter(test.change for test in tests)
    tally = ", ".join(
        f"{counts[change]:,} {cell.text}" for change, cell in _CHANGES.items() if counts[change]
    )
    verdict = f"{counted(len(tests), 'test')} on both sides{tally and ': '}{tally}."
    margin = f" Similar is within {SIMILAR - 1:.0%}." if counts["similar"] else ""
    return Sheet(
        title="Probe comparison",
        subtitle="",
        statements=[Statement(verdict + margin)],
        sections=[Bullets("Runs", origins), *tables],
        records=tests,
        notes=[
            *(f"{table.title}. {table.caption}" for table in tables if not table.rows),
            *(f"{side}: {note}" for side, run in sides.items() for note in run.notes),
            *comparison.notes,
        ],
        callouts=[_changed_finding(comparison, change) for change in comparison.changes],
        is_long=True,
    )


def _pair_table(comparison: ProbeComparison, pair: DevicePair) -> Table:
    """The digest has the tests that changed, with the largest losses first."""
    names = dict.fromkeys(
        [_with_driver(comparison.left, pair.left), _with_driver(comparison.right, pair.right)]
    )
    rank = list(_CHANGES).index
    changed = sorted(
        (test for test in pair.tests if not _CHANGES[test.change].quiet),
        key=lambda test: (rank(test.change), -max(test.ratio, 1 / test.ratio) if test.ratio else 0),
    )
    unpaired = {"left": len(pair.only_left), "right": len(pair.only_right)}
    return Table(
        "\nagainst ".join(names),
        [
            Column("Test"),
            *(Column(title, numeric=True) for title in ("Left", "Right", "Ratio")),
            Column("Change"),
            Column("Unit"),
            *[Column("Lines", key=False)] * _cites_lines(comparison),
        ],
        [_pair_row(comparison, test) for test in pair.tests],
        MAX_ROWS,
        " ".join(f"Only the {side} has {counted(n, 'other test')}." for side, n in unpaired.items() if n),
        Digest([_pair_row(comparison, test) for test in changed], note="" if changed else "No test changed."),
    )


def _cites_lines(comparison: ProbeComparison) -> bool:
    return bool(comparison.left.log or comparison.right.log)


def _with_driver(run: ProbeRun, label: str) -> str:
    driver = next(device.driver for device in run.devices if device.label == label)
    return f"{label}, driver {driver}" if driver else label


def _pair_row(comparison: ProbeComparison, test: MeasurementPair) -> list[Cell]:
    both = comparison.left.measurements[test.left], comparison.right.measurements[test.right]
    return [
        Cell(test.test),
        *(value_cell(each)._replace(note="") for each in both),
        Cell("" if test.ratio is None else f"{number(test.ratio)}x"),
        _CHANGES[test.change],
        Cell(", ".join(filter(None, dict.fromkeys(map(unit_of, both)))), quiet=True),
        *[Cell(", ".join(str(each.line or "-") for each in both), quiet=True)] * _cites_lines(comparison),
    ]


def _changed_finding(comparison: ProbeComparison, change: ChangedFinding) -> Callout:
    finding, (state, tone) = change.finding, _STATES[change.state]
    run = comparison.left if finding.side == "left" else comparison.right
    return callout_of(run, finding, f"{finding.side}, {finding.device}")._replace(
        title=f"{state.format(side=finding.side)}: {finding.title}",
        advice="" if change.state == "gone" else finding.advice,
        tone=tone,
    )
