"""Float functions that a library computes to full precision, where the hardware has a rough instruction.

Each is known by a step that its method needs: a Newton iteration, a constant that is split in two for a
range reduction, a mantissa that is taken out, or a scaling that keeps denormals. The function is then the
code around that step that has one value going in and one coming out.
"""

from collections.abc import Iterator, Set
from heapq import heappop, heappush
from itertools import islice
from math import e, isclose, log, log2, log10, pi
from typing import NamedTuple

from isatool.analysis.idioms.graph import PLAIN_PRODUCTS, Graph, Value, factors, result_type
from isatool.analysis.idioms.refinements import (
    LONGEST_FUNCTION,
    choices_of_slow_path,
    newton_steps,
    scaling,
    with_slow_paths,
)
from isatool.isa.model import Kind
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import FunctionName

_SPLIT_CONSTANTS: dict[float, FunctionName] = {
    **dict.fromkeys((pi / 2, pi), "sine or cosine"),
    **dict.fromkeys((log(2), log2(e), log2(10), log10(2)), "exponential"),
}
_LOW_PART = 2e-3
"""The most that the second part of a split constant is of the first."""
_MANTISSA_STARTS = range(0x3F2A0000, 0x3F360000)
"""A logarithm subtracts the bits of 2/3, or of the root of 1/2, to centre the mantissa on 1."""
_MANTISSA_BITS = 0x7FFFFF
_FEWEST_TERMS = 5
_LONGEST_LOGARITHM = 60
_TANH_SCALE = 2 * log2(e)
_BY_INSTRUCTION: dict[Operation, FunctionName] = {
    Operation.RECIPROCAL: "division",
    Operation.ROOT: "square root",
    Operation.EXPONENTIAL: "exponential",
    Operation.LOGARITHM: "logarithm",
}
_FEWEST_INSTRUCTIONS = 7
"""Even the native functions may scale their operands, in up to 6."""
_STEPS_TO_ARGUMENT = 12


class MathFunction(NamedTuple):
    name: FunctionName
    instructions: set[int]
    results: list[int]
    """An instruction for each evaluation, which runs once when it does."""


def math_functions(graph: Graph, taken: Set[int]) -> list[MathFunction]:
    found = []
    used = set(taken).union(*graph.subroutines.values())

    def add(name: FunctionName, members: set[int], results: list[int]) -> None:
        # Doubles have no fast form, so it is their width that is at fault.
        if any(result_type(graph.instructions[each]) == "f64" for each in results):
            return
        members = with_slow_paths(graph, members)
        if len(own := members - used) >= _FEWEST_INSTRUCTIONS:
            own.update(*(graph.subroutines.get(each, ()) for each in members))
            found.append(MathFunction(name, own, results))
            used.update(own)

    # Other functions divide too, but with no call to a slow path.
    for seed in graph.doing(Operation.RECIPROCAL, Operation.ROOT) if graph.subroutines else ():
        members, results = newton_steps(graph, seed)
        unused = filter(used.isdisjoint, choices_of_slow_path(graph, seed))
        if seed not in used and (choices := list(islice(unused, len(results)))):
            add(_BY_INSTRUCTION[graph.operations[seed]], members.union(*choices), results)
    for seed, name in _signatures(graph):
        if seed in used or not (argument := _argument(graph, seed)):
            continue
        members = _function_of(graph, argument, seed, used)
        if any(graph.operations[each] is Operation.LOGARITHM for each in argument):
            add("logarithm", members | argument, [seed])
        elif name not in ("logarithm", "tanh") or _terms(graph, members) >= _FEWEST_TERMS:
            raises = any(graph.operations[each] is Operation.EXPONENTIAL for each in members)
            is_power = name == "logarithm" and (raises or len(members) > _LONGEST_LOGARITHM)
            add("power" if is_power else name, members, [seed])
    for seed in graph.doing(*_BY_INSTRUCTION):
        if seed not in used:
            members, results = newton_steps(graph, seed)
            members |= scaling(graph, seed, members)
            add(_BY_INSTRUCTION[graph.operations[seed]], members | {seed}, results or [seed])
    return found


def _terms(graph: Graph, members: set[int]) -> int:
    instructions, operations = graph.instructions, graph.operations
    return sum(
        operations[each] in PLAIN_PRODUCTS and result_type(instructions[each]) == "f32" for each in members
    )


def _signatures(graph: Graph) -> Iterator[tuple[int, FunctionName]]:
    """A function that takes the steps of another comes before it."""
    reductions = list(_range_reductions(graph))
    yield from (each for each in reductions if each[1] != "exponential")
    for index in graph.doing(Operation.ADD, Operation.LOGIC, Operation.SCALE):
        if _takes_mantissa(graph, index):
            yield index, "logarithm"
    for index in graph.doing(Operation.EXPONENTIAL):
        if any(
            isclose(_constant_factor(graph, each), _TANH_SCALE, rel_tol=1e-4) for each in graph.writers(index)
        ):
            yield index, "tanh"
    yield from reductions


def _range_reductions(graph: Graph) -> Iterator[tuple[int, FunctionName]]:
    instructions = graph.instructions
    for index in _mads_with_constants(graph):
        high = _constant_factor(graph, index)
        names = [name for whole, name in _SPLIT_CONSTANTS.items() if isclose(high, whole, rel_tol=_LOW_PART)]
        for reader in graph.consumers[index] if names else ():
            if (
                instructions[reader].kind is Kind.MAD
                and 0 < _constant_factor(graph, reader) < _LOW_PART * high
            ):
                yield reader, names[0]


def _takes_mantissa(graph: Graph, index: int) -> bool:
    instruction, operation = graph.instructions[index], graph.operations[index]
    if operation is Operation.SCALE:
        # A division takes its operands apart too, but does not test the mantissa.
        is_tested = any(graph.operations[each] is Operation.COMPARE for each in graph.consumers[index])
        return len(instruction.sources) == 1 and result_type(instruction) == "f32" and is_tested
    for source in instruction.sources:
        if source.immediate and source.type in ("s32", "u32") and source.immediate.lstrip("-").isdigit():
            bits = int(source.immediate)
            if operation is Operation.ADD and -bits in _MANTISSA_STARTS:
                return True
            if operation is Operation.LOGIC and bits == _MANTISSA_BITS:
                return bool(instruction.destination and instruction.destination.footprint)
    return False


def _mads_with_constants(graph: Graph) -> list[int]:
    instructions = graph.instructions
    held = {
        reader
        for index in graph.doing(Operation.COPY)
        if instructions[index].sources[0].immediate not in (None, "0")
        for reader in graph.consumers[index]
    }
    return [
        index
        for index in graph.doing(Operation.MULTIPLY_ADD)
        if result_type(instructions[index]) == "f32"
        and (index in held or any(each.immediate for each in instructions[index].sources))
    ]


def _constant_factor(graph: Graph, index: int) -> float:
    """Returns the size of the constant by which an instruction multiplies, or 0."""
    if graph.operations[index] not in PLAIN_PRODUCTS:
        return 0
    constants = (graph.constant(index, each) for each in factors(graph.instructions[index]))
    return abs(next(filter(None, constants), 0))


def _argument(graph: Graph, seed: int) -> Value | None:
    """Returns the nearest value through which all that the seed reads has come."""
    inputs = set(graph.inputs(seed))
    for _ in range(_STEPS_TO_ARGUMENT):
        if len(inputs) == 1 and not _is_prepared(graph, *inputs):
            return inputs.pop()
        latest = max(
            inputs, key=lambda value: max((each for each in value if each < seed), default=-1), default=None
        )
        if not latest or not all(map(graph.computes, latest)):
            return None
        inputs = (inputs - {latest}).union(*map(graph.inputs, latest))
    return None


def _is_prepared(graph: Graph, value: Value) -> bool:
    """True for an argument that the function itself has already scaled, or replaced if it is special."""
    index = max(value, default=None)
    if index is None or len(value) > 1:
        return False
    if isclose(_constant_factor(graph, index), _TANH_SCALE, rel_tol=1e-4):
        return True
    is_choice = graph.operations[index] is Operation.SELECT or graph.instructions[index].predicated
    near = graph.ancestors(graph.writers(index), 1, graph.computes) if is_choice else set()
    # The test is of the value that is chosen, or that the choice scales.
    return any(
        graph.operations[test] is Operation.COMPARE and not near.isdisjoint(graph.writers(test))
        for test in graph.writers(index)
    )


def _function_of(graph: Graph, argument: Value, seed: int, taken: Set[int]) -> set[int]:
    """Follows what depends on nothing but the argument, until it has all met in one instruction."""
    start = max((each for each in argument if each < seed), default=0)
    members: set[int] = set()
    pending: list[tuple[bool, int]] = []
    queued = set(argument)

    def follow(writer: int) -> None:
        for reader in graph.consumers[writer]:
            if reader not in queued:
                queued.add(reader)
                # Code that stands before the argument, in a loop, runs after the rest.
                heappush(pending, (reader < start, reader))

    def is_inside(value: Value) -> bool:
        return not (value.isdisjoint(members) and value.isdisjoint(argument))

    for writer in argument:
        follow(writer)
    while pending and len(members) < LONGEST_FUNCTION:
        _, index = heappop(pending)
        instruction = graph.instructions[index]
        # A function may look its coefficients up in a table.
        is_access = instruction.message and not (instruction.writes and index > start)
        if is_access or index in taken or not all(map(is_inside, graph.inputs(index))):
            continue
        if instruction.kind is Kind.BRANCH and any(each <= index for each in instruction.targets[:1]):
            continue
        members.add(index)
        has_met = not pending and seed in members and index != seed and instruction.kind is not Kind.BRANCH
        if has_met and not _is_one_arm(graph, index):
            break
        follow(index)
    return members if seed in members else set()


def _is_one_arm(graph: Graph, index: int) -> bool:
    """True if a result meets another, as it does where the ranges of an argument are treated apart."""
    return any(
        len(value) > 1 and index in value and max(value) < reader
        for reader in graph.consumers[index]
        for value in graph.inputs(reader)
    )
