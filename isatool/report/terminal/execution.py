"""Verification and timing, for `time` and for the report of a comparison."""

from collections.abc import Callable, Iterator
from itertools import product

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from isatool.base.registry import api_title
from isatool.report.plain import printable
from isatool.report.view.figures import timing_figures
from isatool.report.view.verification import REFERENCES, doubt_messages
from isatool.report.view.wording import duration
from isatool.results.device import PROOF_NAMES
from isatool.results.execution import Execution
from isatool.results.finding import SIDES
from isatool.results.timing import SideTiming, Timing
from isatool.results.verification import Check, Verification


def paint_execution(result: Execution) -> RenderableType:
    parts: list[RenderableType] = [_where(result)]
    if result.verification is not None:
        parts.append(paint_verification(result.verification))
    if result.timing is not None:
        labels = {side: f"{side} ({api_title(device.api)})" for side, device in result.devices.items()}
        parts += [Text(), paint_timing(result.timing, labels.get("left", ""), labels.get("right", ""))]
    warnings = [] if result.timing is None else result.timing.warnings
    remarks = [
        *(("unfair", each) for each in result.unfair),
        *(("note", each) for each in result.notes + warnings),
    ]
    if remarks:
        table = Table.grid(padding=(0, 1))
        for label, remark in remarks:
            table.add_row(Text(f"{label}:", "yellow" if label == "unfair" else "dim"), printable(remark))
        parts += [Text(), table]
    return Group(*parts)


def paint_verification(verification: Verification) -> RenderableType:
    lines = [
        *(Text.assemble(("Failed: ", "bold red"), printable(each.message)) for each in verification.failures),
        *(
            Text.assemble(("Not verified: ", "bold yellow"), printable(each))
            for each in doubt_messages(verification)
        ),
    ]
    if verification.failures:
        return Group(*lines)
    doubted = {(doubt.side, doubt.output) for doubt in verification.doubts}
    sound = [
        check
        for check in verification.checks
        if doubted.isdisjoint(
            product(SIDES if check.against == "left" else [check.side], [None, check.output])
        )
    ]
    label = ("Verified: ", "bold green") if verification.passed else ("Checked: ", "bold")
    # Two cases may give one name to unrelated outputs.
    groups: dict[tuple[str, str], list[Check]] = {}
    for check in sound:
        groups.setdefault((check.output, check.side if verification.across else ""), []).append(check)
    for (output, _), checks in groups.items():
        sides = {check.side for check in checks}
        references = sorted({REFERENCES[check.against] for check in checks if check.against})
        who = (
            "the sides agree"
            if len(sides) == 2 or "each other" in references
            else f"the {checks[0].side} side agrees"
        )
        error = max(check.max_error or 0 for check in checks)
        extent = f"{checks[0].elements:,} elements, " + (f"largest error {error:.2g}" if error else "exactly")
        if allowed := max(check.allowed for check in checks):
            extent += f"; {allowed:,} of them only by allowing for built-in functions and rounding"
        sentence = f"on the output {printable(output)}, {who} with {' and '.join(references)} ({extent})."
        lines.append(Text.assemble(label, sentence))
    if verification.across:
        lines.append(Text(printable(verification.across.message)))
    return Group(*lines)


def paint_timing(timing: Timing, left_label: str = "left", right_label: str = "right") -> RenderableType:
    sides = {label: side for label, side in ((left_label, timing.left), (right_label, timing.right)) if side}
    table = Table(box=None, pad_edge=False)
    table.add_column(f"Measured, with {timing.cache} caches")
    for label in sides:
        table.add_column(label, justify="right")
    time, *rates = timing_figures(list(sides.values()))
    table.add_row(time.label, *time.values)
    for title, cell in _sampling_rows(timing):
        cells = [cell(side) for side in sides.values()]
        if any(cells):
            table.add_row(title, *(each or "unknown" for each in cells))
    for rate in rates:
        table.add_row(rate.label, *rate.values)
    definitions = (Text(f"{rate.label}: {rate.definition}", "dim") for rate in rates if rate.definition)
    return Group(table, *definitions, *_conclusion(timing))


def _where(result: Execution) -> Text:
    names = result.device_names
    on_gpu = all(device.kind == "gpu" for device in result.devices.values())
    proof = f" (one GPU, proven by {PROOF_NAMES[result.proof]})" if result.proof and on_gpu else ""
    return Text.assemble((printable(result.case), "bold"), printable(f" on {names}{proof}"))


def _sampling_rows(timing: Timing) -> Iterator[tuple[str, Callable[[SideTiming], str | None]]]:
    yield (
        f"{timing.confidence:.0%} interval of the time",
        lambda side: side.seconds_ci and " to ".join(map(duration, side.seconds_ci)),
    )
    yield "Spread of one sample", lambda side: None if side.noise is None else f"{side.noise:.1%}"
    yield (
        "Launch overhead on the host",
        lambda side: None if side.launch_overhead is None else duration(side.launch_overhead),
    )
    yield "Samples x runs in each", lambda side: f"{timing.rounds} x {side.batch}"


def _conclusion(timing: Timing) -> Iterator[Text]:
    if timing.ratio is None:
        return
    interval = ""
    if timing.ratio_ci is not None:
        interval = f" ({timing.confidence:.0%} interval {timing.ratio_ci[0]:.3f} to {timing.ratio_ci[1]:.3f})"
    verdict = {
        None: "No verdict",
        "same": f"The same, within {timing.margin * 100:g}%",
        "faster": "The right side is faster",
        "slower": "The right side is slower",
        "inconclusive": "Inconclusive",
    }[timing.verdict]
    yield Text.assemble("\n", (verdict, "bold"), f": right time / left time = {timing.ratio:.3f}{interval}.")
