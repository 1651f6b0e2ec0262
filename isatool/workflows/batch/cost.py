"""The estimated cost of equal work in two rows: that of the hot loop in the core, where a scheduler acts.

A diff gives a wider range, which also covers the bandwidth of memory and other loops of like weight.
"""

from isatool.analysis.work import equal_work
from isatool.results.finding import Range
from isatool.results.row import Row

Ratios = tuple[float, ...]
"""At low, middle and high memory latency."""


def cost_ratios(before: Row, after: Row) -> Ratios | None:
    """The cost after over the cost before. None unless their hot loops can be shown to do the same job."""
    ours, theirs = before.estimated.cycles_per_lane, after.estimated.cycles_per_lane
    if not ours or not theirs or not all(ours) or before.generation != after.generation:
        return None
    factor = work_factor(before, after)
    return tuple(new / factor / old for old, new in zip(ours, theirs, strict=True)) if factor else None


def cost_ratio(before: Row, after: Row) -> Range | None:
    ratios = cost_ratios(before, after)
    return (round(min(ratios), 4), round(max(ratios), 4)) if ratios else None


def work_factor(before: Row, after: Row) -> float | None:
    """A work-item's work in one pass after, over that before: more unrolling or a larger tile raise it."""
    ours, theirs = before.counted, after.counted
    if ours.work is None or theirs.work is None or ours.hot_loop_depth != theirs.hot_loop_depth:
        return None
    if ours.work == theirs.work and (ours.work or before.code == after.code):
        return 1
    if ours.loops == theirs.loops and ours.hot_loop != theirs.hot_loop:
        return None
    equal = equal_work(ours.work, theirs.work)
    return equal and equal.factor


def same_shape(before: Row, after: Row) -> bool:
    """Whether one thread's static counts are of equal work, as far as the rows show."""
    alike = (before.simd_width, before.counted.loops) == (after.simd_width, after.counted.loops)
    return alike and work_factor(before, after) in (None, 1)
