"""A check: what failed and why, then every kernel."""

import shlex
from collections.abc import Callable, Iterator

from isatool.base.wording import counted
from isatool.report.view.model import Statement
from isatool.report.view.sheets.builds import (
    assumption_of,
    assumptions,
    build_notes,
    left_out_notes,
    scheduler_limit_notes,
    table_of_builds,
    with_options,
)
from isatool.report.view.sheets.model import Bullets, Cell, Sheet, Snippet
from isatool.report.view.sheets.wording import describe_limits, first_lines
from isatool.results.check import CheckRow, CheckRun

_BRIEF = 20
_NOT_VERIFIED = Cell("not verified")
_VERDICTS = {
    "passed": Cell("passed", "good"),
    "failed": Cell("FAILED", "bad"),
    "new": Cell("new"),
    "missing": Cell("MISSING", "bad"),
}
_LEADING: dict[str, Callable[[CheckRow], Cell]] = {
    "Kernel": lambda row: Cell(row.name),
    "Verdict": lambda row: _NOT_VERIFIED if row.doubt and row.verdict == "passed" else _VERDICTS[row.verdict],
    "Target": lambda row: Cell(row.target or "-"),
    "Toolchain": lambda row: Cell(row.toolchain or "-"),
}


def sheet_of_check(check: CheckRun) -> Sheet:
    summary, rows = check.summary, check.rows
    compared = bool(summary.baseline)
    reference = "the baseline" if compared else None
    remarks = [Statement(f"{_title(row)}: {' '.join(row.remarks)}") for row in rows if row.remarks]
    steps = [
        shlex.join(row.command) + " | isatool inspect -" for row in rows if row.command and row.compiled
    ][:3]
    if summary.baseline and summary.failed:
        steps.append(
            f"isatool check --baseline {shlex.quote(summary.baseline)} --update  # if the change is intended"
        )
    doubts = {row.name: first_lines(row.doubt) for row in rows if row.doubt}
    limits = ", ".join(f"no {each.removeprefix('the ')}" for each in describe_limits(summary.limits))
    criteria = [f"against {summary.baseline}"] * compared + [f"with the limits: {limits}"] * bool(limits)
    return Sheet(
        title="Check",
        subtitle=with_options(", ".join(criteria), summary.options),
        statements=list(_statements(check)),
        sections=[
            Bullets("Failures", [failure for row in rows for failure in _failures(row)]),
            table_of_builds(
                "Kernels", rows, _LEADING, reference=reference, limited=summary.limits.most, brief=_BRIEF
            ),
            Bullets(
                "Not verified", [Statement(f"{name}: {doubt}") for name, doubt in doubts.items()], _BRIEF
            ),
            assumptions(((_title(row), assumption_of(row)) for row in rows), in_brief=compared),
            Bullets("Other changes", remarks, _BRIEF),
            Snippet("Next steps", [Cell(step) for step in steps]),
        ],
        records=rows,
        notes=[
            *left_out_notes(summary.left_out),
            *build_notes(rows),
            *scheduler_limit_notes(rows, limits),
        ],
    )


def _statements(check: CheckRun) -> Iterator[Statement]:
    summary = check.summary
    kernels = counted(summary.kernels, "kernel")
    if summary.failed:
        yield Statement(f"{summary.failed:,} of {kernels} failed.", tone="bad")
    elif not summary.saved and any(row.doubt for row in check.rows):
        yield Statement(f"{kernels} stayed within the limits.")
    else:
        yield Statement(
            f"Saved {kernels} in {summary.saved}." if summary.saved else f"{kernels} passed.", tone="good"
        )
    for has_expect, verdict in ((True, "is right"), (False, "is the same as the other side's")):
        if right := [row for row in check.rows if row.verified and has_expect != bool(row.compared_with)]:
            places = "; ".join(dict.fromkeys(str(row.verified_on) for row in right))
            yield Statement(
                f"The result of {counted(len(right), 'kernel')} {verdict}, on {places}.", "measured"
            )
    if doubted := sum(bool(row.doubt) for row in check.rows):
        yield Statement(f"The result of {counted(doubted, 'kernel')} is not verified.")
    if summary.left_out:
        yield Statement(f"The folders hold {counted(len(summary.left_out), 'other file')}, not checked.")
    if new := sum(row.verdict == "new" for row in check.rows):
        yield Statement(
            f"Not in the baseline, so checked only against the stated limits: {new:,}. --update adds them."
        )


def _failures(row: CheckRow) -> Iterator[Statement]:
    if row.error:
        yield Statement(f"{_title(row)}: {first_lines(row.error, 6)}", tone="bad")
    for breach in row.breaches:
        yield Statement(f"{_title(row)}: {breach.message}", breach.origin if breach.certain else None, "bad")


def _title(row: CheckRow) -> str:
    return f"{row.name} on {row.target}"
