"""The variable that counts a loop's passes."""

from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.control_flow import Region
from isatool.isa.model import Instruction, Kind


class Counter(NamedTuple):
    step: int
    steps_to_bound: int | None
    """Known when the first value and the bound are constants. By where the test stands, the loop
    makes this many passes or one more."""


def counter_of(analysis: Analysis, loop: Region, indices: list[int]) -> Counter | None:
    """Among `indices`, the one addition of a constant to its own result that a comparison reads."""
    instructions, dependences = analysis.program.instructions, analysis.dependences
    counters = set()
    for index in indices:
        if index not in dependences.carried.get(index, ()) or "add" not in instructions[index].opcode.lower():
            continue
        tests = [instructions[each] for each in dependences.consumers[index] if instructions[each].condition]
        if tests and (step := _constant(instructions[index])):
            before = [instructions[each] for each in dependences.producers[index] if each < loop.start]
            starts = {_constant(each) if each.kind is Kind.MOVE else None for each in before}
            counters.add(Counter(abs(step), _steps(starts, {_constant(test) for test in tests}, step)))
    return counters.pop() if len(counters) == 1 else None


def _steps(starts: set[int | None], bounds: set[int | None], step: int) -> int | None:
    if len(starts) != 1 or len(bounds) != 1:
        return None
    start, bound = starts.pop(), bounds.pop()
    return None if start is None or bound is None else max(-((start - bound) // step), 0)


def _constant(instruction: Instruction) -> int | None:
    """Its one immediate, if that is a whole number. Zero is moved as a float too."""
    values = [each.immediate for each in instruction.sources if each.immediate is not None]
    digits = values[0].removesuffix(".0") if len(values) == 1 else ""
    return int(digits) if digits.removeprefix("-").isdecimal() else None
