"""A corpus run, in the order and the words of shader-db's report."""

from collections.abc import Iterator

from isatool.base.wording import counted, number
from isatool.report.view.model import Statement, Tone
from isatool.report.view.sheets.builds import (
    BLANK,
    BUILD_CAPTION,
    TONES,
    assumptions,
    build_cell,
    build_notes,
    cost_cell,
    cost_column,
    left_out_notes,
    with_options,
)
from isatool.report.view.sheets.model import Bullets, Cell, Column, Sheet, Table
from isatool.report.view.sheets.wording import GUESSED, change, describe_build, describe_status, first_lines
from isatool.results.corpus import Changes, Corpus, CorpusRow, CorpusSummary, FigureTotals, Spread
from isatool.results.diff import MARGIN, Gap
from isatool.results.metrics import COST, ROW_METRICS
from isatool.results.timing import Interval

_BRIEF = 10
_MOST_NAMED = 5
_MOST_ROWS = 2000
_TOTAL_COST = (
    "the cycles per lane of one iteration of the hot loop, scaled by the change in the whole program."
)
_CACHED = "the cost change with all data in the caches, which decides the verdict."
_VERDICTS: dict[str | None, Cell] = {
    "hurt": Cell("HURT", "bad"),
    "helped": Cell("helped", "good"),
    "lost": Cell("LOST", "bad"),
    "gained": Cell("GAINED", "good"),
    "changed": Cell("changed"),
    "inconclusive": Cell("inconclusive"),
}


def sheet_of_corpus(corpus: Corpus) -> Sheet:
    summary, rows = corpus.summary, corpus.rows
    changed = [row for row in rows if row.change not in ("same", None)]
    failed = [_failure(row) for row in rows if row.status not in ("ok", "skipped")]
    moves = [
        [Cell(f"{move.left} -> {move.right}", TONES[move.direction]), Cell(number(move.programs))]
        for move in (*summary.schedulers, *summary.widths)
    ]
    findings = [
        [Cell(each.id), _tally(each.came, "bad"), _tally(each.went, "good"), Cell(number(each.stayed))]
        for each in summary.findings
        if each.came or each.went
    ]
    counts = [Column(title, None, True) for title in ("Appeared in", "Gone from", "Still in")]
    return Sheet(
        title=f"Corpus {summary.name}",
        subtitle=with_options(
            f"{', '.join(summary.left)} -> {', '.join(summary.right)}, on {summary.target}", summary.options
        ),
        statements=list(_statements(summary, sum(row.change not in ("lost", "gained") for row in changed))),
        sections=[
            _totals(summary),
            _intervals(summary),
            _spreads(summary),
            Table(
                "Scheduler modes and SIMD widths",
                [Column("Change", "reported"), Column("Programs", None, True)],
                moves,
            ),
            Table("Findings that changed, by number of programs", [Column("Finding"), *counts], findings),
            _programs(changed),
            assumptions((row.name, row.cost_assumption) for row in changed[:_MOST_ROWS]),
            Bullets(
                "Programs that LOST or GAINED a SIMD width",
                list(_lost_and_gained(corpus))[:_MOST_ROWS],
                _BRIEF,
            ),
            Bullets("Failed", failed[:_MOST_ROWS], _BRIEF),
        ],
        records=rows,
        notes=[*_notes(corpus, max(len(changed), len(failed))), *build_notes([row.right for row in rows])],
    )


def _statements(summary: CorpusSummary, changed: int) -> Iterator[Statement]:
    programs = counted(summary.programs - summary.skipped, "program")
    tone: Tone = (
        "bad" if summary.hurt > summary.helped else "good" if summary.helped > summary.hurt else "plain"
    )
    yield Statement(
        f"{summary.helped:,} helped and {summary.hurt:,} HURT, of {programs}.",
        "estimated",
        tone,
        f"That counts a change of over {MARGIN - 1:.0%} in cost, with the data in the caches. "
        f"The code changed in {changed:,}.",
    )
    yield Statement(
        f"LOST: {len(summary.lost):,}. GAINED: {len(summary.gained):,}. "
        "A program is LOST if it stops compiling or drops in SIMD width.",
        "reported",
    )
    if summary.failed:
        yield Statement(f"{counted(summary.failed, 'program')} failed.", tone="bad")


def _notes(corpus: Corpus, longest: int) -> Iterator[str]:
    summary = corpus.summary
    if summary.unequal:
        yield (
            f"Per-thread totals leave out {counted(summary.unequal, 'program')} whose SIMD width, "
            "loops or unrolling changed, since a thread then does a different amount of work."
        )
    shared = [row for row in corpus.rows if row.left.compiled and row.right.compiled]
    whole = [row for row in shared if row.left.understood and row.right.understood]
    if len(whole) < len(shared):
        example = next(row for row in shared if not (row.left.understood and row.right.understood))
        yield (
            f"Counted and estimated totals leave out {counted(len(shared) - len(whole), 'program')} whose "
            f"listing is not understood in full, such as {example.name}. `isatool inspect` names the lines."
        )
    if unknown := sum(row.change == "changed" and row.cost_ratio is None for row in whole):
        yield f"The total cost leaves out {counted(unknown, 'changed program')} whose loops do not match."
    if guessed := sum(bool(row.cost_assumption) for row in corpus.rows):
        yield f"The total cost rests on guessed trip counts in {counted(guessed, 'program')}."
    if bound := [row.name for row in corpus.rows if _memory_may_bind(row)]:
        more = f" and {len(bound) - _MOST_NAMED:,} more" * (len(bound) > _MOST_NAMED)
        yield f"Memory-bound if the data misses the caches: {', '.join(bound[:_MOST_NAMED])}{more}."
    yield from left_out_notes(summary.left_out)
    if summary.skipped:
        reason = next(row.error for row in corpus.rows if row.status == "skipped")
        yield f"{counted(summary.skipped, 'source')} skipped: {reason}"
    if longest > _MOST_ROWS:
        yield f"A list here has at most {_MOST_ROWS:,} rows. The CSV and the JSON have all."
    if summary.reused:
        yield f"{summary.reused:,} of {summary.reused + summary.compiled:,} builds came from the cache."


def _memory_may_bind(row: CorpusRow) -> bool:
    is_costed = row.change != "same" and row.cost_ratio is not None
    return is_costed and any(side.estimated.memory_may_bind for side in (row.left, row.right))


def _totals(summary: CorpusSummary) -> Table:
    columns = [Column("Figure"), Column("Origin"), Column("Programs", None, True, key=False)]
    columns += [Column(title, None, True) for title in ("Total", "Total where it changed", "helped", "HURT")]
    rows = [
        [
            Cell(each.name, strong=True),
            Cell(each.origin),
            Cell(number(each.shared)),
            _before_and_after(each.total),
            _before_and_after(each.affected) if each.helped + each.hurt else BLANK,
            _tally(each.helped, "good"),
            _tally(each.hurt, "bad"),
        ]
        for each in summary.measures
    ]
    totalled = {each.name for each in summary.measures}
    caption = [
        "helped, HURT: the programs in which the figure got better or worse, however little.",
        *(
            f"{name}: {_TOTAL_COST if metric is COST else metric.definition}"
            for metric in ROW_METRICS.values()
            if (name := metric.total) in totalled and metric.definition
        ),
    ]
    return Table(
        "Totals, over the programs that both sides compile", columns, rows, caption="\n".join(caption)
    )


def _intervals(summary: CorpusSummary) -> Table:
    def percents(interval: Interval | None) -> Cell:
        return Cell(f"{interval[0]:+.2%} to {interval[1]:+.2%}") if interval else BLANK

    columns = [Column("Figure"), Column("Mean change", None, True), Column("Mean %-change", None, True)]
    rows = [
        [
            Cell(each.name, strong=True),
            Cell(f"{each.mean_ci[0]:+,.2f} to {each.mean_ci[1]:+,.2f}"),
            percents(each.relative_ci),
            _VERDICTS[each.verdict],
        ]
        for each in summary.measures
        if each.mean_ci
    ]
    return Table(
        "95% confidence intervals, over the programs in which the figure changed",
        [*columns, Column("Verdict")],
        rows,
    )


def _spreads(summary: CorpusSummary) -> Table:
    def cells(changes: Changes) -> Iterator[Cell]:
        for name in Spread.__struct_fields__:
            yield Cell(_amount(getattr(changes.absolute, name)))
        for name in Spread.__struct_fields__:
            yield Cell(f"{getattr(changes.relative, name):.2%}") if changes.relative else BLANK

    def directions(measure: FigureTotals) -> Iterator[list[Cell]]:
        for direction, changes in (("helped", measure.helped_by), ("hurt", measure.hurt_by)):
            if changes:
                yield [Cell(measure.name, strong=True), _VERDICTS[direction], *cells(changes)]

    # Apart, since the largest change and the largest share are seldom those of one program.
    titles = [*Spread.__struct_fields__, *(f"{name} %" for name in Spread.__struct_fields__)]
    columns = [Column("Figure"), Column(""), *(Column(title, None, True) for title in titles)]
    return Table(
        "Sizes of the changes", columns, [row for each in summary.measures for row in directions(each)], 0
    )


def _programs(rows: list[CorpusRow]) -> Table:
    columns = [
        Column("Program"),
        Column("Verdict"),
        Column("Cost if cached", "estimated", True, definition=_CACHED),
        cost_column("--left"),
        Column("Memory-bound", key=False),
        Column("Before", "reported"),
        Column("After", "reported"),
        Column("Instructions", "counted", True, key=False),
        Column("Findings", key=False),
    ]
    cells = [
        [
            Cell(row.name, link=row.diff),
            _VERDICTS[row.change],
            Cell(GUESSED * bool(row.cost_assumption) + change(row.core_ratio)) if row.core_ratio else BLANK,
            cost_cell(row),
            Cell("if uncached" * _memory_may_bind(row)),
            build_cell(row.left),
            build_cell(row.right),
            Cell(" -> ".join(number(side.counted.instructions) for side in (row.left, row.right))),
            Cell(", ".join([*(f"+{f}" for f in row.findings_came), *(f"-{f}" for f in row.findings_went)])),
        ]
        for row in rows[:_MOST_ROWS]
    ]
    caption = BUILD_CAPTION
    caption += " The run's diffs/ folder has the diffs of the worst." * any(row.diff for row in rows)
    return Table("Programs that changed, the worst first", columns, cells, _BRIEF, caption)


def cost_statements(gap: Gap | None) -> list[Statement]:
    """Repeats a row's figures in its diff, under the names that the table gives them."""
    if gap is None or gap.core_ratio is None:
        return []
    cost, core = (GUESSED * bool(gap.assumption) + change(each) for each in (gap.ratio, gap.core_ratio))
    return [Statement(f"Cost change: {cost}. Cost if cached: {core}.", "estimated")]


def _lost_and_gained(corpus: Corpus) -> Iterator[Statement]:
    rows = {row.name: row for row in corpus.rows}
    for word, names in (("lost", corpus.summary.lost), ("gained", corpus.summary.gained)):
        for row in (rows[name] for name in names if rows[name].change != word):
            move = f"{describe_build(row.left)} -> {describe_build(row.right)}"
            yield Statement(f"{_VERDICTS[word].text}: {row.name}, {move}", tone=_VERDICTS[word].tone)


def _failure(row: CorpusRow) -> Statement:
    failing = [side for side in (row.left, row.right) if side.status != "ok"]
    by_fault: dict[tuple[str, str], list[str]] = {}
    for side in failing:
        by_fault.setdefault((describe_status(side), first_lines(side.error, 2)), []).append(
            str(side.toolchain)
        )
    faults = (f"{kind} with {' and '.join(who)}: {message}" for (kind, message), who in by_fault.items())
    return Statement(f"{row.name}, " + "\n".join(faults))


def _before_and_after(values: tuple[float, float]) -> Cell:
    before, after = values
    share = f" ({after / before - 1:+.2%})" if before and before != after else ""
    return Cell(f"{_amount(before)} -> {_amount(after)}{share}")


def _amount(value: float) -> str:
    return number(int(value) if value == int(value) else value)


def _tally(count: int, tone: Tone) -> Cell:
    return Cell(number(count), tone if count else "plain")
