"""The estimated cost of equal work on the two sides, or the reason why there is none."""

from math import isclose
from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.bounds import Ends, spread
from isatool.analysis.control_flow import Region
from isatool.analysis.diff.hot_loops import Stretch
from isatool.analysis.roles import Role
from isatool.analysis.wording import between
from isatool.analysis.work import UNITS, EqualWork, Work, contradicted, describe_work, equal_work, lane_share
from isatool.isa.model import Program
from isatool.results.diff import Gap
from isatool.results.finding import SideName

_MARGIN = 1.05
"""The costs are a model's. It does not tell apart two loops that are closer than this."""
# Compilers split a multiplication, or fuse two additions, as they see fit.
_INTEGER_TOLERANCE = 0.3
_UNITS_SHOWN = 3


class Costs(NamedTuple):
    """Cycles for each unit of work."""

    left: Ends
    right: Ends
    work: EqualWork
    stretches: tuple[Stretch, Stretch]

    @property
    def ratios(self) -> Ends:
        return tuple(right / left for left, right in zip(self.left, self.right, strict=True))

    @property
    def are_the_hot_loops(self) -> bool:
        """Whether these are the costs of which the findings give shares."""
        return self.stretches[0].whole

    @property
    def slower(self) -> SideName | None:
        if all(right > _MARGIN * left for left, right in zip(self.left, self.right, strict=True)):
            return "right"
        if all(left > _MARGIN * right for left, right in zip(self.left, self.right, strict=True)):
            return "left"
        return None


def estimate_costs(left: Analysis, right: Analysis, stretches: tuple[Stretch, Stretch] | None) -> Costs | str:
    """A string ends the sentence `There is no ratio, since ...`."""
    if reason := _not_comparable(left.program, right.program):
        return reason
    if stretches is None:
        return "the hot loop of one side has no counterpart on the other"
    ours, theirs = stretches[0].work, stretches[1].work
    work = equal_work(ours, theirs) if ours or theirs else _equal_steps(left, right, stretches)
    if work is None:
        return f"the two sides cannot be shown to do equal work ({_disagreement(ours, theirs)})"
    cycles = stretches[0].cycles_per_lane(left), stretches[1].cycles_per_lane(right)
    if cycles[0] is None or cycles[1] is None:
        if left.model and right.model:
            return "a line in the hot loop is not understood"
        return "a listing names no SIMD width and generation that has a cost model"
    return Costs(
        tuple(each / work.left for each in cycles[0]),
        tuple(each / work.right for each in cycles[1]),
        work,
        stretches,
    )


def gap_of(left: Analysis, right: Analysis, costs: Costs) -> Gap:
    evidence = costs.work.evidence
    for name, stretch in zip(("left", "right"), costs.stretches, strict=True):
        if stretch.rolled:
            passes = between(stretch.rolled.values())
            evidence += f" That counts {passes} passes on the {name} of what the other side has unrolled."
    if any(len(stretch.rolled) < len(stretch.nest.children) for stretch in costs.stretches):
        counted = "count once" if costs.are_the_hot_loops else "are left out"
        evidence += f" The inner loops that both sides have {counted}."
    return Gap(
        ratio=spread(costs.ratios),
        slower=costs.slower,
        work_unit=costs.work.unit,
        left_work=costs.work.left,
        right_work=costs.work.right,
        left_cycles_per_unit=spread(costs.left),
        right_cycles_per_unit=spread(costs.right),
        left_lines=line_span(left, costs.stretches[0].nest.region),
        right_lines=line_span(right, costs.stretches[1].nest.region),
        evidence=evidence,
    )


def line_span(analysis: Analysis, region: Region) -> tuple[int, int]:
    instructions = analysis.program.instructions
    return instructions[region.start].line, instructions[region.stop - 1].last_line


def _equal_steps(left: Analysis, right: Analysis, stretches: tuple[Stretch, Stretch]) -> EqualWork | None:
    """For loops of integer arithmetic alone: the counters' steps, if the arithmetic bears them out."""
    ours, theirs = stretches[0].nest.counter, stretches[1].nest.counter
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
    if not isclose(operations[0] / ours.step, operations[1] / theirs.step, rel_tol=_INTEGER_TOLERANCE):
        return None
    evidence = (
        f"One pass steps the counter by {ours.step} and has {operations[0]:g} integer operations on the left,"
        f" against {theirs.step} and {operations[1]:g} on the right."
    )
    return EqualWork("counter step", ours.step, theirs.step, evidence)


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


def _not_comparable(left: Program, right: Program) -> str | None:
    if reason := _other_machines(left, right):
        return reason
    if left.fragment and right.fragment:
        return "both sides are excerpts"
    if left.fragment or right.fragment:
        return f"the {'left' if left.fragment else 'right'} side is an excerpt"
    return None
