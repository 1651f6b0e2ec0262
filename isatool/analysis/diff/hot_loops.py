"""Chooses the code to compare: the hot loop of one side, and what does its job on the other."""

from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.bounds import Ends
from isatool.analysis.control_flow import LOOP_WEIGHT, Region
from isatool.analysis.diff.loops import Nest
from isatool.analysis.diff.unrolling import unrolled_passes
from isatool.analysis.work import Work, equal_work, total_work


class Stretch(NamedTuple):
    """One pass of a loop's own code, with some of the loops in it run a known number of times."""

    nest: Nest
    hot: Region
    """Where this side's findings are looked for."""
    rolled: tuple[Nest, ...] = ()
    """The loops that the other side has unrolled completely."""
    passes: int = 0

    @property
    def work(self) -> Work:
        return total_work([(self.nest.own_work, 1), *((loop.all_work, self.passes) for loop in self.rolled)])

    def cycles_per_lane(self, analysis: Analysis) -> Ends | None:
        region = self.nest.region
        cost = analysis.cost if region == analysis.hot else analysis.cost_of(region)
        if cost is None or analysis.model is None or not self.nest.children:
            return cost and cost.cycles_per_lane
        steps, done = [], region.start
        for loop in self.nest.children:
            steps += cost.steps[done - region.start : loop.region.start - region.start]
            if loop in self.rolled:
                steps += (
                    cost.steps[loop.region.start - region.start : loop.region.stop - region.start]
                    * self.passes
                )
            done = loop.region.stop
        return analysis.model.cost(region, steps=steps + cost.steps[done - region.start :]).cycles_per_lane


def corresponding(
    left: list[Nest], right: list[Nest], hots: tuple[Region, Region]
) -> tuple[Stretch, Stretch] | None:
    """None when a side's hot loop has no counterpart: a ratio of lesser loops would mislead."""
    ours, theirs = (
        next((nest for nest in nests[1:] if nest.region == hot), nests[0])
        for nests, hot in zip((left, right), hots, strict=True)
    )
    from_left, from_right = _with_counterpart(ours), _with_counterpart(theirs)
    mirrored = from_right and (from_right[1], from_right[0])
    if from_left and mirrored:
        return max(from_left, mirrored, key=lambda pair: _weight(pair[0], left) + _weight(pair[1], right))
    if from_left and _stands_in_for(from_left[1], theirs):
        return from_left
    if mirrored and _stands_in_for(mirrored[0], ours):
        return mirrored
    return None


def _with_counterpart(hot: Nest) -> tuple[Stretch, Stretch] | None:
    around = hot
    while around.partner is None and around.parent:
        around = around.parent
    other = around.partner
    if other is None:
        return None
    ours, theirs = (
        tuple(loop for loop in nest.children if not _is_matched(loop)) for nest in (around, other)
    )
    if not ours and not theirs:
        return (Stretch(around, around.region), Stretch(other, other.region)) if around is hot else None
    if ours and theirs:
        return None
    rolled, flat = (around, other) if ours else (other, around)
    loops = ours or theirs
    passes = unrolled_passes(rolled.own_work, [loop.all_work for loop in loops], flat.own_work)
    if passes is None or any(loop.children for loop in loops):
        return None
    largest = max(loops, key=lambda loop: len(loop.region.indices))
    pair = Stretch(rolled, largest.region, loops, passes), Stretch(flat, flat.region)
    return pair if ours else (pair[1], pair[0])


def _is_matched(loop: Nest) -> bool:
    return loop.partner is not None or any(map(_is_matched, loop.children))


def _stands_in_for(chosen: Stretch, hot: Nest) -> bool:
    """A remainder loop, or one of the copies made by unrolling the loop around it, is the same job."""
    return equal_work(chosen.work, hot.own_work) is not None


def _weight(stretch: Stretch, nests: list[Nest]) -> float:
    """Its share of the program's instructions, with each loop level weighted."""
    weights = {nest: LOOP_WEIGHT**nest.region.depth * len(nest.own_indices()) for nest in nests}
    return float(sum(weights[nest] for nest in (stretch.nest, *stretch.rolled)) / sum(weights.values()))
