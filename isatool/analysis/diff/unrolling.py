"""Recognises loops that the other compiler has unrolled completely."""

from collections.abc import Sequence

from isatool.analysis.diff.nests import Nest
from isatool.analysis.model.work import FLOP, UNITS, Work, contradicted, equal_work, total_work


def unrolled_passes(around: Nest, loops: Sequence[Nest], flat: Nest) -> dict[Nest, int] | None:
    """Returns the trip counts of `loops` that, with the code `around` them, make up the work of `flat`.

    With no work around the loops, any unrolling of the outer loop would fit as well, so nothing is proven.
    """
    if not around.own_work or any(loop.children for loop in loops):
        return None
    return _by_counters(around, loops, flat.own_work) or _by_work(around, loops, flat.own_work)


def rolled_work(around: Nest, passes: dict[Nest, int]) -> Work:
    return total_work([(around.own_work, 1), *((loop.own_work, count) for loop, count in passes.items())])


def _by_counters(around: Nest, loops: Sequence[Nest], flat: Work) -> dict[Nest, int] | None:
    steps = {
        loop: loop.counter.steps_to_bound for loop in loops if loop.counter and loop.counter.steps_to_bound
    }
    if len(steps) < len(loops):
        return None
    fitting = []
    for extra in (0, 1):
        passes = {loop: count + extra for loop, count in steps.items()}
        work = rolled_work(around, passes)
        if (equal := equal_work(work, flat)) and equal.factor == 1:
            misfit = len(contradicted(work, flat, 1)), abs(work.get(FLOP, 0) - flat.get(FLOP, 0))
            fitting.append((misfit, extra, passes))
    return min(fitting)[2] if fitting else None


def _by_work(around: Nest, loops: Sequence[Nest], flat: Work) -> dict[Nest, int] | None:
    """Finds one trip count that fits every unit, for loops with no plain counter such as a reduction's."""
    inside = total_work((loop.own_work, 1) for loop in loops)
    for unit in UNITS:
        if unit in inside:
            count = (flat.get(unit, 0) - around.own_work.get(unit, 0)) / inside[unit]
            passes = dict.fromkeys(loops, int(count))
            if count >= 2 and count.is_integer() and not contradicted(rolled_work(around, passes), flat, 1):
                return passes
    return None
