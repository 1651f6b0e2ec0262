"""A log in the terminal, run by run. Its reader has the figures already, so findings get most of the room."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from isatool.base.wording import number
from isatool.probes.rules.evidence import BEYOND_CACHES
from isatool.report.plain import printable
from isatool.report.terminal.probe import paint_finding, paint_verdict, styled_findings
from isatool.report.view.probe import ProbeView, unit_of
from isatool.results.probe import Measurement

_MOST_ROWS = 12
_STYLES = {"ok": "", "unsupported": "dim", "skipped": "dim"}


def paint_probe_log(view: ProbeView, full: bool = False) -> RenderableType:
    return Group(*_parts(view, full))


def _parts(view: ProbeView, full: bool) -> Iterator[RenderableType]:
    run = view.run
    rows, said = defaultdict(list), defaultdict(list)
    for each in run.measurements:
        rows[each.device].append(each)
    for finding, style in styled_findings(run):
        said[finding.device].append((finding, style))
    for label, facts in view.devices:
        own = rows[label]
        shown = own if full or len(own) <= _MOST_ROWS else _peaks(own)
        yield Text.assemble((printable(label), "bold underline"), (printable(f"  {facts}".rstrip()), "dim"))
        if shown:
            yield _table(shown, full)
        if len(shown) < len(own):
            tally = ", ".join(
                f"{count:,} {status}" for status, count in Counter(each.status for each in own).items()
            )
            lead = "The peaks of " if shown else ""
            yield Text(
                f"{lead}{len(own):,} rows from line {own[0].line} ({tally}). --full prints all.", "dim"
            )
        yield from (paint_finding(finding, style) for finding, style in said[label])
        yield Text()
    yield from paint_verdict(view)


def _peaks(rows: list[Measurement]) -> list[Measurement]:
    """The best rate of each main kind of test, where no cache or compression can have helped."""
    kinds = defaultdict(list)
    for each in rows:
        setup = each.setup
        is_plain = not setup.compressed and (setup.size or BEYOND_CACHES) >= BEYOND_CACHES
        if setup.operation in ("copy", "stream", "mad") and is_plain and (each.unit or "").endswith("/s"):
            kinds[setup.operation, setup.direction, setup.memory, setup.type].append(each)
    peaks = (max(group, key=lambda each: each.value or 0) for group in kinds.values())
    return sorted(peaks, key=lambda each: each.line or 0)


def _table(rows: list[Measurement], full: bool) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("Line", justify="right", style="dim", no_wrap=True)
    table.add_column("Test", overflow="fold")
    table.add_column("Value", justify="right", no_wrap=True)
    table.add_column(style="dim", no_wrap=True)
    for each in rows:
        remark = " ".join(filter(None, (each.reason, each.note))) if full or each.status == "skipped" else ""
        table.add_row(
            str(each.line),
            Text.assemble(printable(each.test), (printable(f"\n{remark}".rstrip()), "dim")),
            Text(each.status if each.value is None else number(each.value), _STYLES.get(each.status, "red")),
            Text("" if each.value is None else printable(unit_of(each))),
        )
    return table
