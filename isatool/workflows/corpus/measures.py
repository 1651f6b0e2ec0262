"""Totals, helped and HURT for each figure, by the rules of shader-db's report."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from math import fsum
from typing import Literal

from isatool.engine.cost import same_shape
from isatool.measure.stats import mean_interval
from isatool.results.corpus import Changes, CorpusRow, FigureTotals, Spread
from isatool.results.metrics import COST, ROW_METRICS, Metric

Pair = tuple[float, float]

_CONFIDENCE = 0.95
_FEWEST_FOR_AN_INTERVAL = 4


def measures_of(shared: Sequence[CorpusRow]) -> list[FigureTotals]:
    """Totals each figure over the programs that both sides compile."""
    alike = [row for row in shared if same_shape(row.left, row.right)]
    found = [
        measure(
            each, map(_costs, shared) if each is COST else _values(each, alike if each.per_thread else shared)
        )
        for each in ROW_METRICS.values()
        if each.better
    ]
    return [each for each in found if each.shared]


def measure(metric: Metric, values: Iterable[tuple[float | None, float | None]]) -> FigureTotals:
    pairs = [(left, right) for left, right in values if left is not None and right is not None]
    affected = [(left, right) for left, right in pairs if left != right]
    sign = 1 if metric.better == "lower" else -1
    helped = [(left, right) for left, right in affected if sign * right < sign * left]
    hurt = [(left, right) for left, right in affected if sign * right > sign * left]
    absolute, relative = (
        mean_interval(changes, _CONFIDENCE) if len(changes) >= _FEWEST_FOR_AN_INTERVAL else None
        for changes in (_absolute(affected), _relative(affected))
    )
    verdict: Literal["helped", "hurt", "inconclusive"] | None = None
    if absolute:
        ends = [sign * end for end in (*absolute, *(relative or ()))]
        verdict = "helped" if max(ends) < 0 else "hurt" if min(ends) > 0 else "inconclusive"
    return FigureTotals(
        name=metric.total,
        origin=metric.origin,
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


def _values(metric: Metric, rows: Sequence[CorpusRow]) -> Iterator[tuple[float | None, float | None]]:
    """A line that is not understood may be a send or a branch, so only the compiler's figures then hold."""
    for row in rows:
        if metric.origin == "reported" or (row.left.understood and row.right.understood):
            yield metric.of(row.left), metric.of(row.right)


def _costs(row: CorpusRow) -> tuple[float | None, float | None]:
    """Applies the whole program's change to one pass of the left hot loop, at middle latency.

    Weighing programs by all their passes would let guessed trip counts decide the total.
    A change that does not hold at both ends of the latency range counts as none.
    """
    cycles = row.left.estimated.cycles_per_lane
    if cycles is None or row.core_ratio is None or row.middle_ratio is None:
        return None, None
    low, high = row.core_ratio
    return cycles[1], cycles[1] * (row.middle_ratio if low > 1 or high < 1 else 1)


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
