"""Transfers that collapse when the host's buffer is not aligned far enough."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from isatool.base.wording import counted
from isatool.probes.rules.evidence import DIRECTIONS, Evidence, Row, Statement, alike, cited, is_below, rate
from isatool.results.probe_setup import Direction

_SLOW, _RECOVERED = 0.5, 0.85
_NATURAL = 4
"""No allocator returns less, so a cliff below it meets only those who transfer from odd offsets."""


class Cliff(NamedTuple):
    slow: Row
    """The best aligned of the slow."""
    fast: Row
    """The least aligned of those that have the full rate."""
    sweep: list[Row]


def alignment_cliff(evidence: Evidence) -> Iterator[Statement]:
    directions: tuple[Direction, ...] = ("to-host", "to-device")
    for direction, opposite in zip(directions, reversed(directions), strict=True):
        if not (cliff := cliff_in(evidence, direction)):
            continue
        slow, fast, sweep = cliff
        too_little, enough = slow.setup.alignment or 1, fast.setup.alignment or 1
        others = _sweeps(evidence, opposite)
        is_one_way = others and not any(is_below(other[0], _RECOVERED, other[-1]) for other in others)
        yield Statement(
            "alignment-cliff",
            f"Alignment cliff, {DIRECTIONS[direction]}",
            f"With {slow.setup.memory or 'host'} memory aligned to {counted(too_little, 'byte')}, copies "
            f"{DIRECTIONS[direction]} reach {rate(slow.value)}, against {rate(fast.value)} at "
            f"{counted(enough, 'byte')}."
            + (f" Copies {DIRECTIONS[opposite]} have no such cliff." if is_one_way else ""),
            cited(*sweep),
            f"Align host buffers, and offsets into them, to {counted(enough, 'byte')} (aligned_alloc, "
            "posix_memalign), or have the API allocate them. malloc and new promise only 16.",
            fault=too_little >= _NATURAL,
        )


def cliff_in(evidence: Evidence, direction: Direction) -> Cliff | None:
    cliffs = filter(None, map(_cliff_of, _sweeps(evidence, direction)))
    return max(cliffs, key=lambda cliff: (cliff.slow.setup.alignment, -cliff.slow.value), default=None)


def _cliff_of(sweep: list[Row]) -> Cliff | None:
    """All rows below some alignment are slow and none above it is, which one noisy row cannot fake."""
    top = sweep[-1]
    slow = list(takewhile(lambda row: is_below(row, _SLOW, top), sweep))
    if not slow or any(is_below(row, _SLOW, top) for row in sweep[len(slow) :]):
        return None
    return Cliff(
        slow[-1], next(row for row in sweep[len(slow) :] if not is_below(row, _RECOVERED, top)), sweep
    )


def _sweeps(evidence: Evidence, direction: Direction) -> list[list[Row]]:
    rows = [
        row for row in evidence.rates("copy", direction=direction) if row.is_large and row.setup.alignment
    ]
    sweeps = [sorted(group, key=lambda row: row.setup.alignment or 0) for group in alike(rows, "alignment")]
    return [sweep for sweep in sweeps if sweep[0].setup.alignment != sweep[-1].setup.alignment]
