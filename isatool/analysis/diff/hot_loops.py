"""Chooses the code to compare: the hot loop of one side, and what does its job on the other."""

from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.nests import Nest, rolled_work, unrolled_passes
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.model.bounds import PerLatency
from isatool.analysis.model.timeline import LEVELS
from isatool.analysis.model.work import Work, contradicted, equal_work


class LoopBody(NamedTuple):
    """One pass of a loop's own code, with some of the loops in it run a known number of times."""

    nest: Nest
    hot: Region
    """The region in which this side's findings are looked for."""
    rolled: dict[Nest, int]
    """The passes of the loops that the other side has unrolled completely."""
    whole: bool = False
    """If true, every loop inside counts once, as in the side's estimate. If not, only `rolled` count."""

    @property
    def work(self) -> Work:
        return self.nest.all_work if self.whole else rolled_work(self.nest, self.rolled)

    @property
    def heat(self) -> float:
        return sum(nest.heat for nest in (self.nest, *self.rolled))

    @property
    def passes(self) -> dict[Nest, int]:
        """How often the own code of each loop counts."""
        return {self.nest: 1} | (dict.fromkeys(self.nest.loops_inside(), 1) if self.whole else self.rolled)

    def indices(self, analysis: Analysis) -> list[int]:
        """An instruction is listed as often as it counts."""
        own = analysis.flow.own_indices
        return analysis.ran(
            index for nest, count in self.passes.items() for index in own[nest.region] * count
        )

    def cycles_per_lane(self, analysis: Analysis) -> PerLatency | None:
        """Returns None if a line of it is not understood."""
        region = self.nest.region
        cost = analysis.cost if region == analysis.hot else analysis.cost_of(region)
        if cost is None or analysis.launch_model is None:
            return None
        if self.whole or not self.nest.children:
            return cost.cycles_per_lane
        own = analysis.launch_model.pass_cycles()
        return tuple(
            sum(own[nest.region][at] * count for nest, count in self.passes.items()) for at in LEVELS
        )


def corresponding(
    left: list[Nest], right: list[Nest], hots: tuple[Region, Region]
) -> tuple[LoopBody, LoopBody] | None:
    """Returns None if a side's hot loop has no counterpart, since a ratio of lesser loops would mislead."""
    ours, theirs = (
        next((nest for nest in nests[1:] if nest.region == hot), nests[0])
        for nests, hot in zip((left, right), hots, strict=True)
    )
    from_left, from_right = _with_counterpart(ours), _with_counterpart(theirs)
    mirrored = from_right and (from_right[1], from_right[0])
    if from_left and mirrored:
        # A loop that one compiler could unroll is short, so one that both have kept counts for more.
        return max(
            from_left,
            mirrored,
            key=lambda pair: (
                not pair[0].rolled and not pair[1].rolled,
                _share_of_program(pair[0], left) + _share_of_program(pair[1], right),
            ),
        )
    if from_left and _can_be_ignored(theirs, from_left[1]):
        return from_left
    if mirrored and _can_be_ignored(ours, mirrored[0]):
        return mirrored
    return None


def _with_counterpart(hot: Nest) -> tuple[LoopBody, LoopBody] | None:
    around = hot
    while around.partner is None and around.parent:
        around = around.parent
    other = around.partner
    if other is None:
        return None
    ours, theirs = ([loop for loop in nest.children if not _is_matched(loop)] for nest in (around, other))
    if not ours and not theirs:
        whole = _have_like_loops(around, other)
        pair = LoopBody(around, around.region, {}, whole), LoopBody(other, other.region, {}, whole)
        return pair if around is hot else None
    rolled, flat = (around, other) if ours else (other, around)
    passes = None if ours and theirs else unrolled_passes(rolled, ours or theirs, flat)
    if passes is None:
        return None
    hottest = max((*passes, rolled), key=lambda nest: nest.heat)
    pair = LoopBody(rolled, hottest.region, passes), LoopBody(flat, flat.region, {})
    return pair if ours else (pair[1], pair[0])


def _have_like_loops(one: Nest, other: Nest) -> bool:
    """True if the loops inside, if any, pair off and are unrolled alike."""
    inside, other_inside = one.loops_inside(), other.loops_inside()
    return [loop.partner for loop in inside] == other_inside and not any(
        contradicted(ours.own_work, theirs.own_work, 1)
        for ours, theirs in zip(inside, other_inside, strict=True)
    )


def _is_matched(loop: Nest) -> bool:
    return any(each.partner for each in (loop, *loop.loops_inside()))


def _can_be_ignored(hot: Nest, chosen: LoopBody) -> bool:
    """True if a hot loop with no counterpart repeats the chosen loop's job, or is unrolled on the other side.

    The same job comes again in a remainder loop, and in the copies made by unrolling the loop around it.
    """
    if equal_work(chosen.work, hot.own_work):
        return True
    other = hot.parent and hot.parent.partner
    return other is not None and all(
        other.own_work.get(unit, 0) > amount for unit, amount in hot.own_work.items()
    )


def _share_of_program(body: LoopBody, nests: list[Nest]) -> float:
    return body.heat / max(sum(nest.heat for nest in nests), 1)
