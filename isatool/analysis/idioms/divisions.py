"""Integer divisions and remainders.

Most GPUs have no divider. Compilers estimate the quotient from a float reciprocal, multiply back, and
correct the estimate by comparing the remainder with the divisor. No other code may use an estimate before
it is corrected, so the division is all that lies between the reciprocal and the corrections.
"""

from enum import Enum, auto
from heapq import heappop, heappush
from typing import NamedTuple

from isatool.analysis.idioms.graph import COMPARISONS, PRODUCTS, Graph, is_float, result_type, source_type
from isatool.isa.model import Kind
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import DivisionForm

_FLOAT_STEPS = 8
"""The most between an integer divisor and an integer estimate."""
_LONGEST_CHAIN = 96
_FEWEST_LADDER_STEPS = 16


class Division(NamedTuple):
    """The divisions that share one reciprocal, or one call or instruction."""

    instructions: set[int]
    quotients: list[int]
    """An instruction for each division, which runs once when it does."""
    form: DivisionForm


class _Stage(Enum):
    ESTIMATE = auto()
    TEST = auto()
    """A comparison of an estimate, or a mask that is made of one."""
    CORRECTED = auto()


def divisions(graph: Graph) -> list[Division]:
    found = [
        Division({index}, [index], "instruction") for index in graph.doing(Operation.DIVIDE_INTEGERS)
    ] + _ladders(graph)
    seen: set[int] = set()
    for seed in _seeds(graph):
        if seed not in seen and (division := _from_estimate(graph, seed, seen)):
            found.append(division)
    return [_with_its_calls(graph, each) for each in found]


def _seeds(graph: Graph) -> list[int]:
    """Returns the float reciprocals of integers, and products by a constant one, that become integers."""
    instructions, operations = graph.instructions, graph.operations

    def is_float_step(index: int) -> bool:
        return graph.computes(index) and not _converts(graph, index, to_float=True)

    estimates = [each for each in graph.doing(Operation.CONVERT) if _converts(graph, each, to_float=False)]
    behind = graph.ancestors(estimates, _FLOAT_STEPS, is_float_step)
    seeds = []
    for index in sorted(behind):
        if operations[index] is Operation.RECIPROCAL:
            inputs = graph.ancestors([index], _FLOAT_STEPS, is_float_step)
            if all(map(graph.computes, inputs)) and any(_converts(graph, i, to_float=True) for i in inputs):
                seeds.append(index)
        elif operations[index] is Operation.MULTIPLY and instructions[index].sources[1].immediate:
            seeds += [index] * any(_converts(graph, each, to_float=True) for each in graph.writers(index))
    return seeds


def _converts(graph: Graph, index: int, *, to_float: bool) -> bool:
    instruction = graph.instructions[index]
    return (
        graph.operations[index] is Operation.CONVERT
        and is_float(result_type(instruction)) == to_float
        and is_float(source_type(instruction)) != to_float
    )


def _from_estimate(graph: Graph, seed: int, seen: set[int]) -> Division | None:
    stages = _stages(graph, seed, seen)
    if not stages:
        return None
    instructions, operations = graph.instructions, graph.operations
    multiplies_back = any(
        operations[each] in PRODUCTS and not is_float(result_type(instructions[each])) for each in stages
    )
    is_constant = operations[seed] is Operation.MULTIPLY
    # An estimate from a constant is too rough to correct at once, unlike a scaled coordinate.
    is_refined = sum(_converts(graph, each, to_float=False) for each in stages) > is_constant
    # With no wide multiplier, a 64-bit quotient is built from several rounded floats.
    is_in_digits = sum(operations[each] is Operation.ROUND for each in stages) > 2
    if not ((multiplies_back or is_in_digits) and is_refined and _Stage.CORRECTED in stages.values()):
        return None
    members = set(stages)
    members |= {each for index in stages for each in graph.writers(index) if _is_step(graph, each, stages)}
    conversions = graph.ancestors(
        [seed], _FLOAT_STEPS, lambda each: is_float(source_type(instructions[each]))
    )
    members |= {each for each in conversions if graph.computes(each)}
    is_wide = any(
        "64" in result_type(instructions[each]) for each in members if operations[each] is Operation.CONVERT
    ) or any(operations[each] is Operation.ROUND for each in members)
    form: DivisionForm = "64-bit" if is_wide else "constant" if is_constant else "sequence"
    return Division(members, _quotients(graph, stages), form)


def _stages(graph: Graph, seed: int, seen: set[int]) -> dict[int, _Stage] | None:
    """Follows an estimate to its corrections. Returns None if it gets anywhere else."""
    stages, depths = {seed: _Stage.ESTIMATE}, {seed: 0}
    pending = sorted(graph.consumers[seed])
    seen.add(seed)
    while pending:
        index = heappop(pending)
        if index in stages or graph.instructions[index].kind is Kind.BRANCH:
            continue
        read = [each for each in graph.writers(index) if each in stages]
        stage = _stage(graph, index, [stages[each] for each in read], stages)
        if stage is None:
            continue
        depths[index] = 1 + min(map(depths.__getitem__, read))
        if stage is _Stage.ESTIMATE:
            is_lost = graph.instructions[index].message or depths[index] > _LONGEST_CHAIN
            if is_lost or (index in seen and graph.operations[seed] is not Operation.RECIPROCAL):
                return None
            seen.add(index)
        stages[index] = stage
        for reader in graph.consumers[index]:
            heappush(pending, reader)
    return stages


def _stage(graph: Graph, index: int, read: list[_Stage], stages: dict[int, _Stage]) -> _Stage | None:
    operation = graph.operations[index]
    compares = operation in COMPARISONS
    if _Stage.TEST in read:
        if graph.instructions[index].message:
            return None
        return _Stage.TEST if compares or set(read) == {_Stage.TEST} else _Stage.CORRECTED
    if _Stage.ESTIMATE in read:
        if operation is Operation.MIN_MAX and len(read) > 1:
            # The lesser of `r` and `r - d`, as unsigned numbers, is a correction with no comparison.
            return _Stage.CORRECTED
        return _Stage.TEST if compares else _Stage.ESTIMATE
    if compares and _repeats_a_test(graph, index, stages):
        return _Stage.TEST
    if operation is Operation.MIN_MAX and all(
        _is_step(graph, i, stages, index) for i in graph.writers(index)
    ):
        return _Stage.CORRECTED if len(graph.writers(index)) > 1 else None
    return None


def _repeats_a_test(graph: Graph, index: int, stages: dict[int, _Stage]) -> bool:
    """True if a remainder that was corrected once is compared in the same way again."""
    again = graph.instructions[index]
    earlier = graph.ancestors([index], 2, lambda each: each == index or each in stages)
    return any(
        stages.get(each) is _Stage.TEST
        and (test := graph.instructions[each]).condition == again.condition
        and any(one.text == other.text for one, other in zip(test.sources, again.sources, strict=False))
        for each in earlier
    )


def _is_step(graph: Graph, index: int, stages: dict[int, _Stage], reader: int | None = None) -> bool:
    """True for the `r - d` or `q + 1` that only a correction reads, and for a converted operand."""
    if index in stages:
        return True
    if not all(each in stages or each == reader for each in graph.consumers[index]):
        return False
    if graph.operations[index] is Operation.ADD:
        return any(stages.get(each) is _Stage.CORRECTED for each in graph.writers(index))
    return graph.operations[index] is Operation.CONVERT


def _quotients(graph: Graph, stages: dict[int, _Stage]) -> list[int]:
    """Each division's tests and corrections hang together, and the first of them stands for it."""
    left = {index for index, stage in stages.items() if stage is not _Stage.ESTIMATE}
    firsts = []
    for first in sorted(left):
        if first in left:
            firsts.append(first)
            pending = [first]
            while pending:
                index = pending.pop()
                if index in left:
                    left.remove(index)
                    pending += [*graph.writers(index), *graph.consumers[index]]
    return firsts


def _ladders(graph: Graph) -> list[Division]:
    """Mesa divides 64-bit integers a bit at a time. Each step tests the length of the divisor."""
    found = []
    for count in graph.doing(Operation.LEADING_ZEROS):
        near = graph.descendants([count], 4, lambda each: graph.operations[each] not in COMPARISONS)
        tests = sorted(
            each
            for each in near
            if graph.operations[each] in COMPARISONS
            and any(source.immediate for source in graph.instructions[each].sources)
        )
        if len(tests) >= _FEWEST_LADDER_STEPS:
            last = max(graph.descendants(tests[-1:], 2, graph.computes))
            steps = set(filter(graph.computes, range(count, last + 1)))
            found.append(Division(steps, [], "64-bit"))
    # A division has a ladder for each word of the quotient, and the one for the upper word is often skipped.
    pairs = zip(found[::2], found[1::2], strict=False)
    joined = [
        Division(upper.instructions | lower.instructions, [min(lower.instructions)], "64-bit")
        for upper, lower in pairs
    ]
    return joined + [each._replace(quotients=[min(each.instructions)]) for each in found[2 * len(joined) :]]


def _with_its_calls(graph: Graph, division: Division) -> Division:
    """A subroutine that is mostly a division does nothing else."""
    calls = [
        call
        for call, body in graph.subroutines.items()
        if min(division.instructions) in body and 2 * len(division.instructions) > len(body)
    ]
    if not calls:
        return division
    return division._replace(instructions={*calls, *graph.subroutines[calls[0]]}, quotients=calls)
