"""Float functions that a library computes to full precision, where the hardware has a rough instruction.

Each is known by a step that its method needs: a Newton iteration, a constant that is split in two for a
range reduction, a mantissa that is taken out, or a scaling that keeps denormals. The function is then the
code around that step that has one value going in and one coming out.
"""

from collections.abc import Iterator, Set
from heapq import heappop, heappush
from math import e, isclose, log, log2, log10, pi
from typing import NamedTuple

from isatool.analysis.idioms.graph import Graph, Value, factors, result_type
from isatool.isa.model import Kind
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import FunctionName

_SPLIT_CONSTANTS: dict[float, FunctionName] = {
    **dict.fromkeys((pi / 2, pi), "sine or cosine"),
    **dict.fromkeys((log(2), log2(e), log2(10), log10(2)), "exponential"),
}
_LOW_PART = 2e-3
"""The most that the second part of a split constant is of the first."""
_MANTISSA_STARTS = (2 / 3, 0.5**0.5)
"""A logarithm subtracts the bits of one of these, to centre the mantissa on 1."""
_TANH_SCALE = 2 * log2(e)
_EXTREME = 1e30
_BY_INSTRUCTION: dict[Operation, FunctionName] = {
    Operation.RECIPROCAL: "division",
    Operation.ROOT: "square root",
    Operation.EXPONENTIAL: "exponential",
    Operation.LOGARITHM: "logarithm",
}
_FEWEST_INSTRUCTIONS = 7
"""Even the native functions may scale their operands, in up to 6."""
_STEPS_TO_ARGUMENT = 12
_LONGEST = 600
_FLOAT_PRODUCTS = (Operation.MULTIPLY, Operation.MULTIPLY_ADD)


class MathFunction(NamedTuple):
    name: FunctionName
    instructions: set[int]
    results: list[int]
    """An instruction for each evaluation, which runs once when it does."""


def math_functions(graph: Graph, taken: Set[int]) -> list[MathFunction]:
    found = []
    used = set(taken).union(*graph.subroutines.values())

    def add(name: FunctionName, members: set[int], results: list[int]) -> None:
        members = _with_slow_paths(graph, members)
        if len(own := members - used) >= _FEWEST_INSTRUCTIONS:
            own.update(*(graph.subroutines.get(each, ()) for each in members))
            found.append(MathFunction(name, own, results))
            used.update(own)

    for seed, name in _signatures(graph):
        if seed not in used and (argument := _argument(graph, seed)):
            members = _function_of(graph, argument, seed)
            if name != "tanh" or sum(graph.instructions[each].kind is Kind.MAD for each in members) > 3:
                is_logarithm = any(graph.operations[each] is Operation.LOGARITHM for each in argument)
                add(
                    "logarithm" if is_logarithm else name,
                    members | (argument if is_logarithm else set()),
                    [seed],
                )
    for seed in graph.doing(*_BY_INSTRUCTION):
        if seed not in used:
            members, results = _refinement(graph, seed)
            if members := members | _scaling(graph, seed, members):
                add(_BY_INSTRUCTION[graph.operations[seed]], members | {seed}, results or [seed])
    return found


def _signatures(graph: Graph) -> Iterator[tuple[int, FunctionName]]:
    instructions = graph.instructions
    for index in graph.doing(Operation.ADD):
        instruction = instructions[index]
        if result_type(instruction) in ("s32", "u32"):
            for source in instruction.sources:
                if source.immediate and len(source.immediate) >= len("1000000000"):
                    bits = graph.constant(index, source) or 0
                    # The negative of an integer has another exponent, as a float, but the same size of error.
                    if any(isclose(each, bits, rel_tol=1e-3) for each in _MANTISSA_STARTS) or (
                        -0x3F360000 < int(source.immediate) < -0x3F2A0000
                    ):
                        yield index, "logarithm"
    for index in graph.doing(Operation.EXPONENTIAL):
        for writer in graph.writers(index):
            if isclose(_constant_factor(graph, writer), _TANH_SCALE, rel_tol=1e-4):
                yield index, "tanh"
    for index in _products_with_constants(graph):
        high = _constant_factor(graph, index)
        names = [name for whole, name in _SPLIT_CONSTANTS.items() if isclose(high, whole, rel_tol=_LOW_PART)]
        for reader in graph.consumers[index] if names else ():
            if (
                instructions[reader].kind is Kind.MAD
                and 0 < _constant_factor(graph, reader) < _LOW_PART * high
            ):
                yield reader, names[0]


def _products_with_constants(graph: Graph) -> list[int]:
    instructions, operations = graph.instructions, graph.operations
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
        and operations[index] in _FLOAT_PRODUCTS
    ]


def _constant_factor(graph: Graph, index: int) -> float:
    """Returns the size of the constant by which an instruction multiplies, or 0."""
    if graph.operations[index] not in _FLOAT_PRODUCTS:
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
    """True for an argument that the function itself has already scaled."""
    return len(value) == 1 and (
        isclose(_constant_factor(graph, *value), _TANH_SCALE, rel_tol=1e-4)
        or graph.operations[min(value)] is Operation.SELECT
    )


def _function_of(graph: Graph, argument: Value, seed: int) -> set[int]:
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
    while pending and len(members) < _LONGEST:
        _, index = heappop(pending)
        instruction = graph.instructions[index]
        if instruction.message or not all(map(is_inside, graph.inputs(index))):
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


def _refinement(graph: Graph, seed: int) -> tuple[set[int], list[int]]:
    """Returns the Newton iterations after a reciprocal or a root, and the last step of each result."""
    instructions, operations = graph.instructions, graph.operations
    argument = graph.origins(graph.writers(seed))
    operand = instructions[seed].sources[-1].text

    def is_step(index: int) -> bool:
        return index == seed or operations[index] in _FLOAT_PRODUCTS

    near = set(filter(is_step, graph.descendants([seed], 6, is_step)))
    residuals = {
        index
        for index in near
        if instructions[index].kind is Kind.MAD
        and any("-" in each.modifier for each in instructions[index].sources)
        and (
            not argument.isdisjoint(graph.origins(graph.writers(index)))
            if argument
            else any(operand in each.text for each in instructions[index].sources)
        )
    }
    # A correction adds a multiple of the residual to the estimate that the residual was made from.
    corrections = {
        index
        for residual in residuals
        for index in graph.consumers[residual]
        if index in near
        and instructions[index].kind is Kind.MAD
        and not near.isdisjoint(set(graph.writers(index)) & set(graph.writers(residual)))
    }
    members = graph.ancestors(corrections, 6, near.__contains__) & near
    return members, [each for each in corrections if members.isdisjoint(graph.consumers[each])]


def _scaling(graph: Graph, seed: int, refinement: set[int]) -> set[int]:
    """Returns the tests of an argument's range, and the steps that scale it and the result."""
    instructions, operations = graph.instructions, graph.operations
    scales = (Operation.SCALE, Operation.SELECT, Operation.MULTIPLY, Operation.LOGIC, Operation.COMPARE)

    def is_test(index: int) -> bool:
        if operations[index] is Operation.SCALE:
            return True
        instruction = instructions[index]
        sizes = [abs(graph.constant(index, each) or 1) for each in instruction.sources if each.immediate]
        if operations[index] is Operation.LOGIC:
            return float("inf") in sizes
        return operations[index] is Operation.COMPARE and any(
            not 1 / _EXTREME < size < _EXTREME and instruction.sources[0].type == "f32" for size in sizes
        )

    def is_scale(index: int) -> bool:
        return (operations[index] in scales and not is_test(index)) or index == seed

    before = graph.ancestors([seed], 5, is_scale)
    tests = set(filter(is_test, before))
    # A slow path is chosen by a test beside the instruction, which is of the same argument.
    for index in graph.descendants(graph.writers(seed), 2, graph.computes) if refinement else ():
        is_branched_on = any(instructions[each].targets for each in graph.consumers[index])
        if operations[index] is Operation.COMPARE and is_branched_on and _guards_a_call(graph, index):
            tests.add(index)
    if not tests:
        return set()

    def is_step(index: int) -> bool:
        return index in members or (operations[index] in scales and index in before)

    members = tests | refinement | {seed}
    members |= set(filter(is_step, graph.descendants(tests, 5, is_step)))
    # The result is scaled back by what the tests chose.
    for _ in range(3):
        after = {reader for index in members for reader in graph.consumers[index]} - members
        members |= {each for each in after if _scales_back(graph, each, members, tests)}
    return members


def _scales_back(graph: Graph, index: int, members: set[int], tests: set[int]) -> bool:
    instruction, operation = graph.instructions[index], graph.operations[index]
    read = members.intersection(graph.writers(index))
    if instruction.kind is Kind.BRANCH:
        return not tests.isdisjoint(read)
    if operation in (Operation.SCALE, Operation.SELECT, Operation.LOGIC):
        return True
    is_of_result = any(graph.instructions[each].kind is Kind.MATH for each in read)
    return operation in (Operation.MULTIPLY, Operation.ADD) and (
        len(read) > 1 or not tests.isdisjoint(read) or (is_of_result and operation is Operation.MULTIPLY)
    )


def _guards_a_call(graph: Graph, test: int) -> bool:
    return any(
        graph.operations[each] is Operation.CALL
        for branch in graph.consumers[test]
        for each in _skipped(graph, branch)
    )


def _skipped(graph: Graph, branch: int) -> range:
    """Returns the code that a branch jumps over, unless that leaves its loop."""
    target = min(graph.instructions[branch].targets, default=0)
    loop = graph.loops[branch]
    stays = target - branch < _LONGEST and (not loop or target < loop.stop)
    return range(branch + 1, target) if stays else range(0)


def _with_slow_paths(graph: Graph, members: set[int]) -> set[int]:
    """Adds the code that the function's own branches skip, unless the kernel accesses its buffers there."""
    found = set(members)
    for index in members:
        skipped = _skipped(graph, index)
        if not any(
            (message := graph.instructions[each].message)
            and message.access.value != "load"
            and message.space.value != "scratch"
            for each in skipped
        ):
            found.update(skipped)
    return found
