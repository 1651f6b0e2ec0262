"""Two logs or probe runs side by side: what changed first, and last the findings that came or went."""

from collections.abc import Iterator

from msgspec.structs import replace
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from isatool.base.wording import counted, number
from isatool.probes.compare import SIMILAR
from isatool.report.plain import printable
from isatool.report.terminal.probe import paint_finding
from isatool.report.terminal.text import styled
from isatool.report.view.probe import unit_of
from isatool.results.probe import ProbeRun
from isatool.results.probe_comparison import (
    Change,
    ChangedFinding,
    DevicePair,
    MeasurementPair,
    ProbeComparison,
)

_STYLES: dict[Change, str] = {
    "broken": "red", "worse": "red", "better": "green", "mended": "green", "changed": "yellow",
    "inconclusive": "yellow", "similar": "dim", "no-result": "dim",
}  # fmt: skip
_STATES = {
    "new": ("New", "bold red"),
    "gone": ("Gone", "bold green"),
    "both": ("On both sides", "bold"),
    "not-comparable": ("Only the {side} has results for this", "bold"),
}
_MOST_ROWS = 40


def paint_probe_comparison(comparison: ProbeComparison, full: bool = False) -> RenderableType:
    return Group(*_parts(comparison, full))


def _parts(comparison: ProbeComparison, full: bool) -> Iterator[RenderableType]:
    sides = (("Left", comparison.left), ("Right", comparison.right))
    for side, run in sides:
        origin = f"read from {run.log}" if run.log else f"measured, {run.folder}"
        yield Text.assemble((f"{side}: ", "bold"), printable(origin))
    for pair in comparison.devices:
        yield Text()
        yield from _devices(comparison, pair, full)
    yield Text()
    yield from map(_finding, comparison.changes)
    notes = [f"{side}: {note}" for side, run in sides for note in run.notes]
    yield from (styled(note, "yellow") for note in [*notes, *comparison.notes])
    changes = [test.change for pair in comparison.devices for test in pair.tests]
    tally = ", ".join(f"{changes.count(each):,} {each}" for each in _STYLES if each in changes)
    yield Text.assemble(
        (f"{counted(len(changes), 'test')} on both sides{tally and ': '}{tally}.", "bold"),
        (f" Similar is within {SIMILAR - 1:.0%}." if "similar" in changes else "", "dim"),
    )


def _devices(comparison: ProbeComparison, pair: DevicePair, full: bool) -> Iterator[RenderableType]:
    names = dict.fromkeys([_described(comparison.left, pair.left), _described(comparison.right, pair.right)])
    yield styled("\nagainst ".join(names), "bold")
    rank = list(_STYLES).index
    changed = sorted(
        (test for test in pair.tests if _STYLES[test.change] != "dim"),
        key=lambda test: (rank(test.change), -max(test.ratio, 1 / test.ratio) if test.ratio else 0),
    )
    shown = pair.tests if full else changed[:_MOST_ROWS]
    if shown:
        yield _table(comparison, shown)
    counts = {
        "more with --full": len(pair.tests) - len(shown),
        "only on the left": len(pair.only_left),
        "only on the right": len(pair.only_right),
    }
    if rest := "; ".join(f"{count:,} {where}" for where, count in counts.items() if count):
        yield Text(rest if changed or not pair.tests else f"No test changed; {rest}", "dim")


def _described(run: ProbeRun, label: str) -> str:
    driver = next(device.driver for device in run.devices if device.label == label)
    return f"{label}, driver {driver}" if driver else label


def _table(comparison: ProbeComparison, tests: list[MeasurementPair]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("Test", overflow="fold")
    for heading in ("Left", "Right", "Ratio"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column(no_wrap=True)
    for test in tests:
        left, right = comparison.left.measurements[test.left], comparison.right.measurements[test.right]
        lines = " and ".join(
            f"{side} line {each.line}" for side, each in (("left", left), ("right", right)) if each.line
        )
        details = ", ".join(filter(None, [*dict.fromkeys(map(unit_of, (left, right))), lines]))
        table.add_row(
            Text.assemble(printable(test.test), (printable(f"\n  {details}"), "dim")),
            *(each.status if each.value is None else number(each.value) for each in (left, right)),
            "" if test.ratio is None else f"{number(test.ratio)}x",
            Text(test.change, _STYLES[test.change]),
        )
    return table


def _finding(change: ChangedFinding) -> RenderableType:
    finding, (state, style) = change.finding, _STATES[change.state]
    title = f"{state.format(side=finding.side)}: {finding.title}"
    advice = "" if change.state == "gone" else finding.advice
    return paint_finding(
        replace(finding, title=title, advice=advice), style, f"{finding.side}, {finding.device}"
    )
