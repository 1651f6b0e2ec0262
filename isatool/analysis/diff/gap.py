"""The estimated cost of equal work on the two sides, or the reason why there is none."""

from math import isclose
from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.hot_loops import Stretch
from isatool.analysis.diff.plain_causes import Priced
from isatool.analysis.diff.ratio import Ratio, rounded
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.bounds import Ends, with_memory
from isatool.analysis.model.memory import memory_cycles
from isatool.analysis.model.work import (
    UNITS,
    EqualWork,
    Work,
    contradicted,
    describe_work,
    equal_work,
    lane_share,
)
from isatool.analysis.wording import between, listed, sentence
from isatool.isa.model import Program
from isatool.results.diff import MARGIN, WHOLE_JOB, Gap
from isatool.results.finding import Range, SideName

# Compilers split a multiplication, or fuse two additions, as they see fit.
_INTEGER_TOLERANCE = 0.3
_UNITS_SHOWN = 3


class Costs(NamedTuple):
    """Cycles for each unit of work."""

    sides: tuple[Priced, Priced]
    work: EqualWork
    memory: tuple[float, float]
    """What each side takes at least, if its data misses the caches."""
    whole: Ratio
    """Of the whole programs. All else here is of their hot loops."""

    @property
    def left(self) -> Ends:
        """In the core."""
        return tuple(each / self.work.left for each in self.sides[0].cost.cycles_per_lane)

    @property
    def right(self) -> Ends:
        return tuple(each / self.work.right for each in self.sides[1].cost.cycles_per_lane)

    @property
    def ends(self) -> tuple[Ends, Ends]:
        return with_memory(self.left, self.memory[0]), with_memory(self.right, self.memory[1])

    @property
    def own_ratios(self) -> Ends:
        """The last is with the data in memory."""
        return tuple(right / left for left, right in zip(*self.ends, strict=True))

    @property
    def ratios(self) -> Ends:
        return self.whole.ends

    @property
    def are_the_hot_loops(self) -> bool:
        """Whether these are the costs of which the findings give shares."""
        return self.sides[0].stretch.whole

    @property
    def slower_in_core(self) -> SideName | None:
        """In this code alone, as long as the memory's bandwidth does not bind."""
        return slower_by(self.own_ratios[:-1])


def slower_by(ratios: Ends) -> SideName | None:
    return "right" if min(ratios) > MARGIN else "left" if 1 / max(ratios) > MARGIN else None


def estimate_costs(
    left: Analysis, right: Analysis, stretches: tuple[Stretch, Stretch] | None, whole: Ratio | str
) -> Costs | str:
    """A string ends the sentence `There is no ratio, since ...`, and may add to it."""
    if isinstance(whole, str) and (
        not_comparable(left.program, right.program) or not (left.model and right.model)
    ):
        return whole
    hot = _hot_costs(left, right, stretches)
    if isinstance(whole, str):
        return hot if isinstance(hot, str) and stretches else whole
    if isinstance(hot, str):
        return _for_one_work_item(hot, whole)
    if not whole.equal_work:
        return _for_one_work_item("the two sides do not do equal work", whole)
    return Costs(*hot, whole)


def _for_one_work_item(reason: str, whole: Ratio) -> str:
    times = " to ".join(dict.fromkeys(f"{end:,.2f}" for end in whole.range))
    sentences = [
        f"{reason}.",
        *([sentence(listed(whole.differences))] if whole.differences else []),
        f"As they are, the right side is estimated to take {times} times as long as the left.",
        whole.assumption or "",
    ]
    return " ".join(sentences).rstrip(". ")


def _hot_costs(
    left: Analysis, right: Analysis, stretches: tuple[Stretch, Stretch] | None
) -> tuple[tuple[Priced, Priced], EqualWork, tuple[float, float]] | str:
    if stretches is None:
        return "the hot loop of one side has no counterpart on the other"
    ours, theirs = stretches[0].work, stretches[1].work
    work = equal_work(ours, theirs) if ours or theirs else _equal_steps(left, right, stretches)
    if work is None:
        return f"the two sides cannot be shown to do equal work ({_disagreement(ours, theirs)})"
    costs = stretches[0].cost(left), stretches[1].cost(right)
    if costs[0] is None or costs[1] is None:
        return "a line in the hot loop is not understood"
    sides = Priced(left, stretches[0], costs[0], work.left), Priced(right, stretches[1], costs[1], work.right)
    first, second = ((memory_cycles(side.analysis, side.stretch.indices) or 0) / side.work for side in sides)
    if not contradicted(ours, theirs, work.factor):
        # The same data is moved, so what one listing shows to stay in a cache does so on both sides.
        first = second = min(first, second)
    return sides, work, (first, second)


def gap_of(left: Analysis, right: Analysis, costs: Costs) -> Gap:
    evidence, stretches = costs.work.evidence, [side.stretch for side in costs.sides]
    for name, stretch in zip(("left", "right"), stretches, strict=True):
        if stretch.rolled:
            passes = between(stretch.rolled.values())
            evidence += f" That counts {passes} passes on the {name} of what the other side has unrolled."
    if any(len(stretch.rolled) < len(stretch.nest.children) for stretch in stretches):
        treatment = "count once" if costs.are_the_hot_loops else "are left out"
        evidence += f" The inner loops that both sides have {treatment}."
    return Gap(
        ratio=costs.whole.range,
        core_ratio=rounded(costs.whole.core),
        slower=slower_by(costs.ratios),
        work_unit=costs.work.unit,
        left_work=costs.work.left,
        right_work=costs.work.right,
        left_cycles_per_unit=_four_digits(costs.ends[0]),
        right_cycles_per_unit=_four_digits(costs.ends[1]),
        left_lines=line_span(left, stretches[0].nest.region),
        right_lines=line_span(right, stretches[1].nest.region),
        evidence=evidence,
        assumption=_assumption(right, costs.whole),
    )


def gap_of_programs(left: Analysis, right: Analysis, whole: Ratio, tile: float) -> Gap:
    """For verified programs whose hot loops cannot be set against each other."""
    return Gap(
        ratio=whole.range,
        core_ratio=rounded(whole.core),
        slower=slower_by(whole.ends),
        work_unit=WHOLE_JOB,
        left_work=1,
        right_work=tile,
        left_cycles_per_unit=_four_digits(whole.cycles[0]),
        right_cycles_per_unit=_four_digits(whole.cycles[1]),
        left_lines=line_span(left, left.flow.whole),
        right_lines=line_span(right, right.flow.whole),
        evidence="The two sides gave the same results.",
        assumption=whole.assumption,
    )


def _assumption(right: Analysis, whole: Ratio) -> str | None:
    """Of nested loops the inner one is hot at most trip counts, but one of two neighbours may well not be."""
    hot = right.result.estimated.hot_loop
    rivals = (
        loop for loop in right.flow.loops if loop.stop <= right.hot.start or right.hot.stop <= loop.start
    )
    if not (hot and hot.assumption and whole.assumption and any(rivals)):
        return whole.assumption
    lines = f"{hot.first_line}-{hot.last_line}"
    return f"{whole.assumption} The hot loop is a guess too: the findings are of lines {lines} alone."


def _four_digits(ends: Ends) -> Range:
    """A unit of work can take a small fraction of a cycle, which fixed decimals would cut short."""
    return float(f"{min(ends):.4g}"), float(f"{max(ends):.4g}")


def line_span(analysis: Analysis, region: Region) -> tuple[int, int]:
    instructions = analysis.program.instructions
    return instructions[region.start].line, instructions[region.stop - 1].last_line


def _equal_steps(left: Analysis, right: Analysis, stretches: tuple[Stretch, Stretch]) -> EqualWork | None:
    """For loops of integer arithmetic alone: the counters' steps, if the arithmetic bears them out."""
    ours, theirs = (each.nest.counter and each.nest.counter.step for each in stretches)
    if not ours or not theirs or stretches[0].nest.children or stretches[1].nest.children:
        return None
    operations = [
        sum(
            lane_share(analysis.program, analysis.program.instructions[index])
            for index in stretch.nest.region.indices
            if analysis.roles[index] in (Role.ARITHMETIC, Role.MAD)
        )
        for analysis, stretch in zip((left, right), stretches, strict=True)
    ]
    if not isclose(operations[0] / ours, operations[1] / theirs, rel_tol=_INTEGER_TOLERANCE):
        return None
    evidence = (
        f"One pass steps the counter by {ours} and has {operations[0]:g} integer operations on the left,"
        f" against {theirs} and {operations[1]:g} on the right."
    )
    return EqualWork("counter step", ours, theirs, evidence)


def _disagreement(ours: Work, theirs: Work) -> str:
    """The first unit that both sides have, and those that are out of proportion to it."""
    shared = [unit for unit in UNITS if unit in ours and unit in theirs]
    factor = theirs[shared[0]] / ours[shared[0]] if shared else 1
    units = list(dict.fromkeys([*shared[:1], *contradicted(ours, theirs, factor), *ours, *theirs]))
    if not units:
        return "neither has work that can be counted"
    return " against ".join(describe_work(work, units[:_UNITS_SHOWN]) for work in (ours, theirs))


def _other_machines(left: Program, right: Program) -> str | None:
    if left.generation is None or right.generation is None or left.generation == right.generation:
        return None
    guessed = (
        ", as far as their instructions tell" if left.generation_inferred or right.generation_inferred else ""
    )
    return f"the programs are for different GPUs ({left.generation} and {right.generation}{guessed})"


def not_comparable(left: Program, right: Program) -> str | None:
    if reason := _other_machines(left, right):
        return reason
    if left.fragment and right.fragment:
        return "both sides are excerpts"
    if left.fragment or right.fragment:
        return f"the {'left' if left.fragment else 'right'} side is an excerpt"
    return None
