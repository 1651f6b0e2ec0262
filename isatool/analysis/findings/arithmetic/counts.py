"""How much of a launch some instructions are, and what is left of them after a remedy."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TypeVar

from isatool.analysis.model.facts import Facts
from isatool.analysis.model.work import lane_share
from isatool.isa.model import Kind

WORTHWHILE = 0.1
"""The share of the launch's time that a remedy must win, at some end of the range."""

_Form = TypeVar("_Form")


def executed(facts: Facts, indices: Iterable[int]) -> float:
    return sum(map(facts.workload.executions.__getitem__, indices))


def working(facts: Facts, indices: Iterable[int]) -> list[int]:
    """Returns the instructions that ran and do more than wait, in order."""
    instructions, executions = facts.program.instructions, facts.workload.executions
    return sorted(each for each in indices if executions[each] and instructions[each].kind is not Kind.WAIT)


def share_of_launch(facts: Facts, indices: Iterable[int]) -> float:
    whole = executed(facts, working(facts, range(facts.flow.padding)))
    return round(executed(facts, indices) / (whole or 1), 3)


def operations(facts: Facts, indices: Iterable[int]) -> int:
    """Counts once an operation that a wide thread does in several instructions."""
    program = facts.program
    return max(round(sum(lane_share(program, program.instructions[each]) for each in indices)), 1)


def by_weight(facts: Facts, groups: Iterable[tuple[_Form, Iterable[int]]]) -> list[_Form]:
    """Returns the forms that ran, the one with the most executions first."""
    totals: dict[_Form, float] = defaultdict(float)
    for form, indices in groups:
        totals[form] += executed(facts, indices)
    return sorted(filter(totals.get, totals), key=lambda form: -totals[form])


def shrunk(facts: Facts, indices: Collection[int], executions: float) -> dict[int, float]:
    """Leaves so many executions of a sequence. Its plain arithmetic stands in for what replaces it."""
    instructions = facts.program.instructions
    plain = [each for each in indices if instructions[each].kind in (Kind.MAD, Kind.ARITHMETIC)]
    share = min(executions / (executed(facts, plain) or 1), 1)
    return dict.fromkeys(indices, 0.0) | dict.fromkeys(plain, share)
