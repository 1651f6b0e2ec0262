"""The levels of the memory hierarchy, as plateaus in the latency of dependent loads."""

from collections.abc import Iterator
from itertools import accumulate
from statistics import median

from isatool.probes.naming import size_in_words
from isatool.probes.rules.evidence import Evidence, Row, Statement, cited

_STEP = 1.3
"""Levels differ by more than this, and the sizes within one by less."""


def cache_levels(evidence: Evidence) -> Iterator[Statement]:
    rows = [row for row in evidence.rows if (row.setup.operation, row.setup.memory) == ("chase", "device")]
    rows.sort(key=lambda row: row.setup.size or 0)
    # A larger working set is never faster, so other work disturbed a row that one of them clearly beats.
    floors = reversed(list(accumulate((row.value for row in reversed(rows)), min)))
    rows = [row for row, floor in zip(rows, floors, strict=True) if row.value <= _STEP * floor]
    runs: list[list[Row]] = []
    for row in rows:
        if runs and row.value <= _STEP * median(each.value for each in runs[-1]):
            runs[-1].append(row)
        else:
            runs.append([row])
    # A size on its own lies between two levels.
    levels = [run for run in runs[:-1] if len(run) > 1]
    if not levels:
        return
    caches = ", ".join(f"{_latency(run)} up to {_size(run[-1])}" for run in levels)
    yield Statement(
        "cache-levels",
        "Cache levels",
        f"A dependent load takes {caches}, and {_latency(rows[-1:])} at {_size(rows[-1])}.",
        cited(*rows),
        fault=False,
    )


def _size(row: Row) -> str:
    return size_in_words(row.setup.size or 0)


def _latency(rows: list[Row]) -> str:
    return f"{median(row.value for row in rows):,.1f} {rows[0].measurement.unit}"
