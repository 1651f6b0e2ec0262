"""A bisection: where the answer changes, and each toolchain's answer."""

import shlex
from collections.abc import Callable, Iterator

from isatool.report.view.model import Statement
from isatool.report.view.sheets.builds import (
    assumption_of,
    assumptions,
    build_notes,
    scheduler_limit_notes,
    table_of_builds,
    with_options,
)
from isatool.report.view.sheets.model import Bullets, Cell, Sheet, Snippet
from isatool.report.view.sheets.wording import first_lines
from isatool.results.bisection import Bisection, BisectRow, BisectSummary, Turn


def sheet_of_bisection(bisection: Bisection) -> Sheet:
    summary = bisection.summary
    tried = [row for row in bisection.rows if row.answer != "untried"]
    leading: dict[str, Callable[[BisectRow], Cell]] = {
        "Toolchain": lambda row: Cell(str(row.toolchain), strong=row.toolchain == summary.first),
        "Version": lambda row: Cell(row.version or "-"),
        "Condition holds": lambda row: Cell(row.answer, strong=row.answer == "yes"),
    }
    limited = [each.limit for row in tried for each in row.evidence]
    evidence = [
        *(
            Statement(f"{row.toolchain}: {each.message}", each.origin)
            for row in tried
            for each in row.evidence
        ),
        *(Statement(f"{row.toolchain}: {first_lines(row.error)}", tone="bad") for row in tried if row.error),
    ]
    notes = scheduler_limit_notes(tried, summary.condition)
    if untried := len(bisection.rows) - len(tried):
        notes.append(f"The binary search skipped {untried:,}. It assumes that the answer changes only once.")
    return Sheet(
        title=f"Bisection of {summary.name}",
        subtitle=with_options(f"looking for {summary.condition}, on {tried[0].target}", summary.options),
        statements=list(_statements(bisection)),
        sections=[
            table_of_builds("Toolchains", tried, leading, reference=summary.reference, limited=limited),
            Bullets("Evidence", evidence, 8),
            assumptions((str(row.toolchain), assumption_of(row)) for row in tried),
            Snippet("To see what changed", [Cell(shlex.join(summary.command))] if summary.command else []),
        ],
        records=bisection.rows,
        notes=[*notes, *build_notes(tried)],
    )


def _statements(bisection: Bisection) -> Iterator[Statement]:
    summary, first = bisection.summary, bisection.rows[0]
    if len(bisection.rows) == 1:
        if summary.outcome == "unknown":
            yield Statement(f"Cannot tell whether {first.toolchain} has {summary.condition}.")
        else:
            verb = "has" if first.answer == "yes" else "does not have"
            text = f"{first.toolchain} {verb} {summary.condition}."
            yield Statement(
                f"{summary.outcome.capitalize()}: {text}", tone="good" if summary.outcome == "good" else "bad"
            )
        return
    for turn in sorted(summary.turns, key=lambda each: each.first != summary.first):
        yield _turn(turn, summary)
    if not summary.turns:
        answers = {row.answer for row in bisection.rows}
        which = "Every toolchain" if "yes" in answers else "No toolchain"
        yield Statement(f"{which}{' that could be tested' * ('unknown' in answers)} has {summary.condition}.")
    elif summary.outcome == "unchanged":
        yield Statement("It does not disappear in a later toolchain.")


def _turn(turn: Turn, summary: BisectSummary) -> Statement:
    new, old = ("with", "without") if turn.direction == "comes" else ("without", "with")
    first = " or ".join([*turn.undecided, turn.first])
    return Statement(
        f"{first} is the first {new} {summary.condition}.", detail=f"{turn.last_before} is the last {old} it."
    )
