"""A sweep: the best setting, the lines to change, the map and the cliffs."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from msgspec.structs import replace

from isatool.base.wording import counted
from isatool.report.view.model import Statement
from isatool.report.view.sheets.builds import TONES, assumptions, build_notes, table_of_builds, with_options
from isatool.report.view.sheets.model import Bullets, Cell, Section, Sheet, Snippet, Table
from isatool.report.view.sheets.sweep_map import map_of, reference_of
from isatool.report.view.sheets.wording import (
    GUESSED,
    change,
    describe_build,
    describe_status,
    first_lines,
    more_or_less,
)
from isatool.report.view.wording import duration
from isatool.results.sweep import AUTO, SIMD, SPEC, Best, Sweep, SweepRow, SweepSummary

_BRIEF = 12


def sheet_of_sweep(sweep: Sweep) -> Sheet:
    rows, summary = sweep.rows, sweep.summary
    several = len(summary.best) > 1
    statements: list[Statement] = []
    sections: list[Section] = []
    for best in summary.best:
        where = f" with {best.toolchain} on {best.target}" if several else ""
        statements += _verdict(rows, best, where)
        sections.append(Snippet(f"The change to make{where}", list(_change(best))))
    cliffs = [Statement(cliff.message, cliff.origin, TONES[cliff.direction]) for cliff in summary.cliffs]
    unfit = [
        Statement(f"{rows[index].label} looks better, but {_fault(rows[index])}")
        for index in dict.fromkeys(index for best in summary.best for index in best.passed_over)
        if not rows[index].current
    ]
    failed = [
        Statement(
            f"{', '.join(filter(None, [row.label, row.toolchain]))}: {first_lines(row.error, 2)}", tone="bad"
        )
        for row in rows
        if not row.compiled
    ]
    unranked = [
        Statement(_unranked(rows[index], rows[best.reference or 0]), "counted")
        for best in summary.best
        for index in best.unranked
    ]
    named = {id(rows[best.row]) for best in summary.best if best.row is not None}
    doubted = [
        Statement(f"{row.label}: {first_lines(row.doubt)}")
        for row in rows
        if row.doubt and id(row) not in named
    ]
    sections += [
        map_of(sweep),
        Bullets("Cliffs: where one step changes how the kernel compiles", cliffs, _BRIEF),
        Bullets("Rejected", unfit, 3),
        Bullets("Not ranked", unranked, _BRIEF),
        Bullets("Not verified", doubted, 3),
        assumptions(
            ((row.label, row.cost_assumption) for row in sorted(rows, key=lambda row: id(row) not in named)),
            in_brief=any(best.ranked_by == "estimated" for best in summary.best)
            or any(cliff.assumption for cliff in summary.cliffs),
        ),
        Bullets("Not built", failed, 3),
        _every_row(rows),
    ]
    places = dict.fromkeys(f"{best.toolchain} on {best.target}" for best in summary.best)
    return Sheet(
        title=f"Sweep of {summary.name}",
        subtitle=with_options(
            f"{counted(len(rows), 'build')} of {summary.source.rpartition('/')[2]}, {'; '.join(places)}",
            list(_named_options(summary)),
        ),
        statements=statements,
        sections=sections,
        records=[_with_named_axes(row, summary) for row in rows] if summary.axis_names else rows,
        notes=[*_filter_notes(summary), *summary.notes, *build_notes(rows)],
    )


def _named_options(summary: SweepSummary) -> Iterator[str]:
    for flag, word in pairwise(["", *summary.options]):
        key, _, value = word.partition("=")
        name = summary.axis_names.get(SPEC + key) if flag == "--spec" else None
        yield f"{name.removeprefix(SPEC)}={value}" if name else word


def _with_named_axes(row: SweepRow, summary: SweepSummary) -> SweepRow:
    setting = {summary.axis_names.get(axis, axis): value for axis, value in row.setting.items()}
    return replace(row, setting=setting)


def _filter_notes(summary: SweepSummary) -> Iterator[str]:
    if summary.where:
        yield f"--where left out {counted(summary.settings_left_out, 'setting')}: {'; '.join(summary.where)}."


def _verdict(rows: list[SweepRow], best: Best, where: str) -> Iterator[Statement]:
    if best.row is None and best.reference is not None and best.unranked:
        others = counted(len(best.unranked), "setting")
        yield Statement(f"Cannot rank{where}: {others} cannot be compared with {rows[best.reference].label}.")
        return
    if best.row is None or best.reference is None:
        yield Statement(f"No setting{where} both compiles and gives the right result.", tone="bad")
        return
    row, reference = rows[best.row], rows[best.reference]
    if row is reference:
        lead = "Keep the current setting" if row.current else "Best"
        fit = ", apart from those rejected," * bool(best.passed_over)
        yield Statement(
            f"{lead}{where}: {row.label}.", best.ranked_by, detail=f"No other{fit} is clearly better."
        )
    else:
        against = f"{'the current setting, ' * reference.current}{reference.label}"
        if best.ranked_by == "measured" and row.measured:
            size = f"It takes {duration(row.measured.seconds)} on {row.measured.device}."
        else:
            cost = GUESSED * bool(row.cost_assumption) + more_or_less(row.cost_ratio or (1, 1))
            size = f"The same work costs {cost} than at {against}."
        among = " of those that can be ranked" * bool(best.unranked)
        yield Statement(f"Best{among}{where}: {row.label}.", best.ranked_by, "good", size)
        leaves = ": the scheduler no longer falls back" * (row.fall_from(reference) < 0 and not row.fallbacks)
        ours, theirs = describe_build(row), describe_build(reference)
        text = (
            f"Both compile as {ours}." if ours == theirs else f"It compiles as {ours}, not {theirs}{leaves}."
        )
        yield Statement(text, "reported")
    wins = row.core_ratio is not None and max(row.core_ratio) < 1
    if best.ranked_by == "estimated" and wins and reference.estimated.memory_may_bind:
        text = f"If the data misses the caches, memory bandwidth is the limit, and {row.label} gains less."
        yield Statement(text, "estimated")
    if duel := best.duel:
        size = change(duel.ratio_ci or (duel.ratio, duel.ratio))
        text = (
            f"Timed in turns with the current setting on {duel.device}, the fastest setting's time is {size}"
        )
        yield Statement(f"{text}: {duel.verdict}.", "measured")
    if reference is not row and reference.current and reference.status != "ok":
        yield Statement(
            f"The current setting, {reference.label}, fails: {_fault(reference)}", "measured", "bad"
        )
    if row.verified:
        width = ", at the CPU driver's own SIMD width" * (row.setting[SIMD] != AUTO and not row.measured)
        result = f"the same result as {row.compared_with}" if row.compared_with else "the right result"
        yield Statement(f"{row.label} gives {result} on {row.verified_on}{width}.", "measured")
    elif row.doubt:
        yield Statement(f"The result of {row.label} is not verified. {first_lines(row.doubt)}", tone="bad")
    else:
        yield Statement(f"The result of {row.label} was not checked.", tone="bad")


def _unranked(row: SweepRow, reference: SweepRow) -> str:
    ours, theirs = (
        f"{counted(each.instructions or 0, 'instruction')} and {counted(each.sends or 0, 'send')}"
        for each in (row.counted, reference.counted)
    )
    return f"{row.label} has {ours}, against {theirs}: {row.unranked}."


def _fault(row: SweepRow) -> str:
    wrong = f"differs from that of {row.compared_with}" if row.compared_with else "is wrong"
    fault = f"its result {wrong}" if row.status == "wrong" else f"its run ended in: {describe_status(row)}"
    return f"{fault}{f' on {row.verified_on}' if row.verified_on else ''}: {first_lines(row.error, 1)}"


def _change(best: Best) -> Iterator[Cell]:
    for edit in best.edits:
        yield Cell(
            f"{edit.file}:{edit.line}" + (", add after it:" if edit.before is None else ""), strong=True
        )
        if edit.before is not None:
            yield Cell(f"- {edit.before}", "bad")
        yield Cell(f"+ {edit.after}", "good")
    yield from map(Cell, best.advice)


def _every_row(rows: list[SweepRow]) -> Table:
    leading: dict[str, Callable[[SweepRow], Cell]] = {
        "Setting": lambda row: Cell(row.label, strong=row.current),
        "Target": lambda row: Cell(row.target or "-"),
        "Toolchain": lambda row: Cell(row.toolchain or "-"),
        "Result": _result,
    }
    return table_of_builds("Every build", rows, leading, reference=reference_of(rows), brief=0)


def _result(row: SweepRow) -> Cell:
    if row.compared_with and row.status in ("ok", "wrong"):
        word = "same as" if row.verified else "differs from"
        return Cell(f"{word} {row.compared_with}", "good" if row.verified else "bad")
    if row.compiled and row.status != "ok":
        return Cell(describe_status(row), "bad")
    if row.doubt:
        return Cell("not verified")
    return Cell("correct", "good") if row.verified else Cell("not checked")
