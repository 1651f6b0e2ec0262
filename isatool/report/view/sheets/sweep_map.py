"""A sweep's builds on a grid: the axis with the fewest values across, and the others down."""

from isatool.report.view.sheets.builds import BUILD_CAPTION, build_cell
from isatool.report.view.sheets.model import Cell, Column, Table
from isatool.report.view.sheets.wording import GUESSED, axis_label
from isatool.report.view.wording import duration, span
from isatool.results.finding import Range
from isatool.results.sweep import AUTO, SIMD, Sweep, SweepRow

_MOST_ACROSS = 4
_BRIEF = 40
_MARKS = {
    "*": "best",
    "=": "as written",
    "!": "just past a cliff",
    "x": "wrong or different result, or failed to run",
    "?": "not verified",
}


def map_of(sweep: Sweep) -> Table:
    rows, summary = sweep.rows, sweep.summary
    values = {
        axis: list(dict.fromkeys([*asked, *(row.setting[axis] for row in rows if axis in row.setting)]))
        for axis, asked in summary.axes.items()
    }
    varied = [axis for axis in values if len(values[axis]) > 1 or not all(axis in r.setting for r in rows)]
    short = [axis for axis in varied if 1 < len(values[axis]) <= _MOST_ACROSS] if len(varied) > 1 else []
    # The current setting has a value on no axis but these, unless it is one of those asked for.
    short = [axis for axis in short if all(axis in row.setting for row in rows)]
    # Widths that the sweep added fill only some cells, so an axis that was asked for comes first.
    across = min(
        reversed(short), key=lambda axis: (len(summary.axes[axis]) == 1, len(values[axis])), default=None
    )
    heads = values[across] if across else [""]

    def place(row: SweepRow) -> list[int]:
        return [
            values[axis].index(row.setting[axis]) if axis in row.setting else -1
            for axis in varied
            if axis != across
        ]

    grid: dict[str, dict[str, SweepRow]] = {}
    for row in sorted(rows, key=place):
        down = [(axis, row.setting[axis]) for axis in varied if axis != across and axis in row.setting]
        label = (
            ", ".join(axis_label(*item, summary.axis_names) for item in down if item != (SIMD, AUTO))
            or "as written"
        )
        grid.setdefault(label, {})[row.setting[across] if across else ""] = row

    timed = all(best.ranked_by == "measured" for best in summary.best)
    sizes = {id(row): _size(row, timed) for row in rows}
    longest = max((size[1] for size in sizes.values() if size), default=0) or 1
    named = {id(rows[best.row]) for best in summary.best if best.row is not None}
    fallen = {id(rows[cliff.after]) for cliff in summary.cliffs if cliff.direction == "worse"}
    used: set[str] = set()

    def cells(row: SweepRow | None) -> list[Cell]:
        if row is None:
            return [Cell(""), Cell("")]
        is_best, size = id(row) in named, sizes[id(row)]
        flags = (
            is_best,
            row.current,
            id(row) in fallen,
            row.compiled and row.status != "ok",
            bool(row.doubt),
        )
        marks = "".join(mark for mark, flag in zip(_MARKS, flags, strict=True) if flag)
        used.update(marks)
        build = build_cell(row)
        text = (
            (duration(size[0]) if timed else GUESSED * bool(row.cost_assumption) + span(size))
            if size
            else "-"
        )
        bar = size and (size[0] / longest, size[1] / longest)
        return [build._replace(text=f"{build.text} {marks}".strip(), strong=is_best), Cell(text, bar=bar)]

    body = [
        [Cell(label), *(cell for head in heads for cell in cells(line.get(head)))]
        for label, line in grid.items()
    ]
    cost = Column("Relative cost", "estimated")
    columns = [Column("Setting")]
    for head in heads:
        columns.append(
            Column(axis_label(across, head, summary.axis_names) if across else "Build", "reported")
        )
        columns.append(Column("Time", "measured") if timed else cost)
    caption = "   ".join(f"{mark} {meaning}" for mark, meaning in _MARKS.items() if mark in used)
    caption += f"\n{BUILD_CAPTION}"
    if not timed:
        caption += (
            f"\n{cost.title}: the whole program's cycles for the same work, against {reference_of(rows)}."
        )
    return Table("Settings", columns, body, _BRIEF, caption)


def reference_of(rows: list[SweepRow]) -> str:
    return "the current setting" if any(row.current and row.compiled for row in rows) else "the first setting"


def _size(row: SweepRow, timed: bool) -> Range | None:
    if timed:
        return (row.measured.seconds, row.measured.seconds) if row.measured else None
    return row.cost_ratio
