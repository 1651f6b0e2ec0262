"""The estimated cost of equal work on the two sides, or the reason why there is none."""

from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.bounds import Ends, spread
from isatool.analysis.control_flow import Region
from isatool.analysis.diff.hot_loops import Stretch
from isatool.analysis.work import EqualWork, describe_work, equal_work
from isatool.isa.model import Program
from isatool.results.diff import Gap
from isatool.results.finding import SideName

MARGIN = 1.05
"""The costs are a model's. It does not tell apart two loops that are closer than this."""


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
        return not any(stretch.nest.children for stretch in self.stretches)

    @property
    def slower(self) -> SideName | None:
        if all(right > MARGIN * left for left, right in zip(self.left, self.right, strict=True)):
            return "right"
        if all(left > MARGIN * right for left, right in zip(self.left, self.right, strict=True)):
            return "left"
        return None


def estimate_costs(left: Analysis, right: Analysis, stretches: tuple[Stretch, Stretch] | None) -> Costs | str:
    """A string ends the sentence `There is no ratio, since ...`."""
    if reason := _not_comparable(left.program, right.program):
        return reason
    if stretches is None:
        return "the hot loop of one side has no counterpart on the other"
    ours, theirs = stretches[0].work, stretches[1].work
    work = equal_work(ours, theirs)
    if work is None:
        shown = [
            describe_work(each, list(each)[:3]) or "nothing that can be counted" for each in (ours, theirs)
        ]
        return f"the two sides cannot be shown to do equal work ({shown[0]} against {shown[1]})"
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
            evidence += (
                f" That counts {stretch.passes} passes on the {name} of what the other side has unrolled."
            )
    if any(len(stretch.rolled) < len(stretch.nest.children) for stretch in costs.stretches):
        evidence += " The inner loops that both sides have are left out."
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
