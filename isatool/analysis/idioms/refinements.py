"""What a library puts around a rough math instruction: Newton steps, scaling, and slow paths."""

from collections.abc import Iterator

from isatool.analysis.idioms.graph import PLAIN_PRODUCTS, Graph
from isatool.isa.model import Access, Kind, Space
from isatool.isa.operations import Operation

LONGEST_FUNCTION = 600
_EXTREME = 1e30
"""A comparison with a larger number, or a smaller than its inverse, looks for overflow or denormals."""
_BESIDE = 64
"""The most instructions between a branch and the call that it skips."""
_DECIDING = (Operation.SCALE, Operation.SELECT, Operation.LOGIC, Operation.COMPARE, Operation.COPY)


def newton_steps(graph: Graph, seed: int) -> tuple[set[int], list[int]]:
    """Returns the Newton iterations after a reciprocal or a root, and the last step of each result."""
    instructions, operations = graph.instructions, graph.operations
    argument = graph.origins(graph.writers(seed))
    operand = instructions[seed].sources[-1].text

    def is_step(index: int) -> bool:
        return index == seed or operations[index] in PLAIN_PRODUCTS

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


def scaling(graph: Graph, seed: int, refinement: set[int]) -> set[int]:
    """Returns the tests of an argument's range, and the steps that scale it and the result."""
    instructions, operations = graph.instructions, graph.operations
    scales = (*_DECIDING, Operation.MULTIPLY)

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
    return graph.serving_only(members, lambda each: operations[each] in _DECIDING)


def _scales_back(graph: Graph, index: int, members: set[int], tests: set[int]) -> bool:
    operation, read = graph.operations[index], members.intersection(graph.writers(index))
    if operation in (Operation.SCALE, Operation.SELECT, Operation.LOGIC):
        return True
    is_of_result = any(graph.instructions[each].kind is Kind.MATH for each in read)
    return operation in (Operation.MULTIPLY, Operation.ADD) and (
        len(read) > 1 or not tests.isdisjoint(read) or (is_of_result and operation is Operation.MULTIPLY)
    )


def choices_of_slow_path(graph: Graph, seed: int) -> Iterator[set[int]]:
    """Yields each test of the same argument, with its branch around a call."""
    for test in sorted(graph.descendants(graph.origins(graph.writers(seed)), 3, graph.computes)):
        for branch in graph.consumers[test] if graph.operations[test] is Operation.COMPARE else ():
            if not graph.subroutines.keys().isdisjoint(_skipped(graph, branch)[:_BESIDE]):
                yield graph.serving_only({branch}, {test, *graph.writers(test)}.__contains__)


def _skipped(graph: Graph, branch: int) -> range:
    """Returns the code that a branch jumps over, unless that leaves its loop."""
    target = min(graph.instructions[branch].targets, default=0)
    loop = graph.loops[branch]
    stays = target - branch < LONGEST_FUNCTION and (not loop or target < loop.stop)
    return range(branch + 1, target) if stays else range(0)


def with_slow_paths(graph: Graph, members: set[int]) -> set[int]:
    """Adds the code that the function's own branches skip, unless the kernel stores its results there."""
    found = set(members)
    for index in members:
        skipped = _skipped(graph, index)
        messages = filter(None, (graph.instructions[each].message for each in skipped))
        if all(each.access is Access.LOAD or each.space is Space.SCRATCH for each in messages):
            found.update(skipped)
    return found
