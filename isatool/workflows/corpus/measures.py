"""Totals, helped and HURT for each figure, by the rules of shader-db's report."""

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import fsum
from typing import Literal

from isatool.engine.cost import compare_costs, same_shape
from isatool.measure.stats import mean_interval
from isatool.results.corpus import Changes, CorpusRow, FigureTotals, Spread
from isatool.results.row import Row

Origin = Literal["reported", "counted", "estimated"]
Pair = tuple[float, float]

_CONFIDENCE = 0.95
_FEWEST_FOR_AN_INTERVAL = 4
# Mesa's own instruction count leaves out other things from version to version, so these are counted.
_STATIC: dict[str, tuple[Origin, Callable[[Row], int | None]]] = {
    "instructions": ("counted", lambda row: row.counted.instructions),
    "sends": ("counted", lambda row: row.counted.sends),
    "cycles": ("reported", lambda row: row.reported.cycles),
    "spills": ("reported", lambda row: row.reported.spills),
    "fills": ("reported", lambda row: row.reported.fills),
    "spill bytes": ("reported", lambda row: row.reported.spill_bytes),
    "live registers": ("estimated", lambda row: row.estimated.max_live_registers),
}


def measures_of(shared: Sequence[CorpusRow]) -> list[FigureTotals]:
    """Of the programs that both sides compile."""
    alike = [row for row in shared if same_shape(row.left, row.right)]
    found = [
        measure("cost", "estimated", map(_costs, shared)),
        *(measure(name, origin, _values(alike, origin, of)) for name, (origin, of) in _STATIC.items()),
        measure("loops", "counted", _values(shared, "counted", lambda row: row.counted.loops)),
    ]
    return [each for each in found if each.shared]


def measure(name: str, origin: Origin, values: Iterable[tuple[float | None, float | None]]) -> FigureTotals:
    pairs = [(left, right) for left, right in values if left is not None and right is not None]
    affected = [(left, right) for left, right in pairs if left != right]
    helped = [(left, right) for left, right in affected if right < left]
    hurt = [(left, right) for left, right in affected if right > left]
    absolute, relative = (
        mean_interval(changes, _CONFIDENCE) if len(changes) >= _FEWEST_FOR_AN_INTERVAL else None
        for changes in (_absolute(affected), _relative(affected))
    )
    verdict: Literal["helped", "hurt", "inconclusive"] | None = None
    if absolute:
        ends = [*absolute, *(relative or ())]
        verdict = "helped" if max(ends) < 0 else "hurt" if min(ends) > 0 else "inconclusive"
    return FigureTotals(
        name=name,
        origin=origin,
        shared=len(pairs),
        total=_sums(pairs),
        affected=_sums(affected),
        helped=len(helped),
        hurt=len(hurt),
        helped_by=_changes(helped),
        hurt_by=_changes(hurt),
        mean_ci=absolute,
        relative_ci=relative,
        verdict=verdict,
    )


def _values(
    rows: Sequence[CorpusRow], origin: Origin, of: Callable[[Row], int | None]
) -> Iterator[tuple[int | None, int | None]]:
    """A line that is not understood may be a send or a branch, so only the compiler's figures then hold."""
    for row in rows:
        if origin == "reported" or (row.left.understood and row.right.understood):
            yield of(row.left), of(row.right)


def _costs(row: CorpusRow) -> tuple[float | None, float | None]:
    """The whole program's change, applied to a pass of the left's hot loop at middle latency.

    Weighing programs by all their passes would let guessed trip counts decide the total.
    A change that does not hold at both ends of the latency range counts as none.
    """
    ratio, cycles = compare_costs(row.left, row.right), row.left.estimated.cycles_per_lane
    if isinstance(ratio, str) or cycles is None:
        return None, None
    low, high = row.core_ratio or (1, 1)
    return cycles[1], cycles[1] * ratio.core[1] if low > 1 or high < 1 else cycles[1]


def _sums(pairs: Sequence[Pair]) -> Pair:
    return round(fsum(left for left, _ in pairs), 3), round(fsum(right for _, right in pairs), 3)


def _absolute(pairs: Sequence[Pair]) -> list[float]:
    return [right - left for left, right in pairs]


def _relative(pairs: Sequence[Pair]) -> list[float]:
    return [right / left - 1 for left, right in pairs if left]


def _changes(pairs: Sequence[Pair]) -> Changes | None:
    absolute = _spread(_absolute(pairs))
    return Changes(absolute=absolute, relative=_spread(_relative(pairs))) if absolute else None


def _spread(changes: list[float]) -> Spread | None:
    sizes = [abs(each) for each in changes]
    if not sizes:
        return None
    return Spread(
        min=min(sizes), max=max(sizes), mean=statistics.fmean(sizes), median=statistics.median(sizes)
    )
