"""Tests that keep an access within bounds: a branch or a predicate around it, or a clamp of its index."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Set
from typing import NamedTuple

from isatool.analysis.flow.roles import Role
from isatool.analysis.idioms.graph import COMPARISONS, Graph, is_float, source_type
from isatool.isa.model import Access, Kind, RegisterFile, Space, file_of
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import GuardForm

_LONGEST_ARM = 64
_MOST_ACCESSES = 8
"""A branch around more than this guards a piece of work, and not an access."""
_STEPS_TO_TEST = 6
_STEPS_TO_INDEX = 8
_INEQUALITIES = ("lt", "le", "gt", "ge")
_BUFFERS = (Space.GLOBAL, Space.UNKNOWN, Space.IMAGE, Space.CONSTANT)
_MAKES_CONDITIONS = (Operation.LOGIC, Operation.SELECT, Operation.COPY, *COMPARISONS)


class Guard(NamedTuple):
    form: GuardForm
    tests: set[int]
    accesses: list[int]
    instructions: set[int]
    """All that would go with it."""


def guards(graph: Graph, taken: Set[int]) -> list[Guard]:
    instructions = graph.instructions
    accesses = [
        index
        for index, each in enumerate(instructions)
        if each.message
        and each.message.access in (Access.LOAD, Access.STORE)
        and (each.message.space in _BUFFERS or (each.message.space is Space.LOCAL and each.writes))
        and index not in taken
    ]
    candidates = [*_branches(graph, accesses), *_predicates(graph, accesses), *_clamps(graph, accesses)]
    found = [
        guard
        for guard in candidates
        if guard.tests and guard.tests.isdisjoint(taken) and _tests_the_index(graph, guard)
    ]
    # Guards may share a test, which goes only if they all do.
    own = {index for guard in found if guard.form != "clamp" for index in guard.instructions | guard.tests}
    left = graph.serving_only(own, lambda each: each not in taken)
    for guard in found:
        behind = graph.ancestors(guard.instructions | guard.tests, 2 * _STEPS_TO_INDEX, left.__contains__)
        guard.instructions.update(behind & left)
        left -= guard.instructions
    return found


def _branches(graph: Graph, accesses: list[int]) -> Iterator[Guard]:
    instructions = graph.instructions
    for block in graph.flow.blocks:
        branch = block.stop - 1
        instruction = instructions[branch]
        if not (instruction.targets and instruction.reads):
            continue
        arms = range(branch + 1, _join(graph, branch))
        inside = accesses[bisect_left(accesses, arms.start) : bisect_left(accesses, arms.stop)]
        if not inside or len(arms) > _LONGEST_ARM or any(graph.loops[each] != block.loop for each in arms):
            continue
        if len([each for each in inside if instructions[each].width > 1]) > _MOST_ACCESSES:
            continue
        steering = {each for each in range(branch, arms.stop + 1) if _steers(graph, each, arms)}
        yield Guard("branch", _tests(graph, branch), inside, steering)


def _join(graph: Graph, branch: int) -> int:
    """Returns where the arms of a branch meet again."""
    instructions, loop = graph.instructions, graph.loops[branch]
    target = min(instructions[branch].targets)
    if target <= branch:
        # The last statement of a loop may be skipped by a jump to the next pass.
        return loop.stop - 1 if loop and loop.stop - 1 > branch else branch
    if (loop and target >= loop.stop) or target >= len(instructions):
        return branch
    last = instructions[target - 1]
    ends = [each for each in last.targets if target < each < target + _LONGEST_ARM and not last.reads]
    return min(max(ends, default=target), len(instructions) - 1)


def _steers(graph: Graph, index: int, arms: range) -> bool:
    """True for a branch, a change of the live lanes, or the zero that stands in for the data."""
    instruction = graph.instructions[index]
    if instruction.kind is Kind.BRANCH:
        return all(each > index for each in instruction.targets) and (
            index < arms.stop or not instruction.reads
        )
    is_zero = graph.operations[index] is Operation.COPY and instruction.sources[0].immediate == "0"
    return (is_zero and index in arms) or (
        graph.roles[index] is Role.CONTROL and instruction.width == 1 and index == arms.stop
    )


def _predicates(graph: Graph, accesses: list[int]) -> Iterator[Guard]:
    by_tests = defaultdict(list)
    for index in accesses:
        instruction = graph.instructions[index]
        if instruction.predicated or any(file_of(each) is RegisterFile.FLAG for each, _ in instruction.reads):
            by_tests[frozenset(_tests(graph, index))].append(index)
    for tests, guarded in by_tests.items():
        # NVIDIA's Vulkan driver gives a load its test as an operand, which makes it return zero.
        is_zeroing = any(not (each := graph.instructions[i]).predicated and each.writes for i in guarded)
        yield Guard("driver" if is_zeroing else "predicate", set(tests), guarded, set())


def _clamps(graph: Graph, accesses: list[int]) -> Iterator[Guard]:
    known = set(accesses)
    for index in graph.doing(Operation.MIN_MAX):
        if graph.roles[index] is Role.ADDRESS:
            reached = graph.descendants([index], _STEPS_TO_INDEX, graph.computes)
            readers = (each for access in reached & known for each in graph.consumers[access])
            # A clamp with a choice after the load is what replaces a branch around it.
            if not any(graph.operations[each] is Operation.SELECT for each in readers):
                yield Guard("clamp", {index}, sorted(reached & known), {index})


def _tests(graph: Graph, reader: int) -> set[int]:
    """Returns the comparisons behind a condition, if they are of integers and one is an inequality."""
    instructions, operations = graph.instructions, graph.operations
    instruction = instructions[reader]
    numbers = {register for each in instruction.sources if each.type for register, _ in each.footprint}
    conditions = tuple(piece for piece in instruction.reads if piece[0] not in numbers)
    tests: set[int] = set()
    front = set(graph.dependences.writers_of(reader, conditions))
    for _ in range(_STEPS_TO_TEST):
        behind: set[int] = set()
        for index in front:
            each = instructions[index]
            if each.condition in _INEQUALITIES and operations[index] is not Operation.MIN_MAX:
                tests.add(index)
                flags = tuple(piece for piece in each.reads if file_of(piece[0]) is RegisterFile.FLAG)
                behind.update(graph.dependences.writers_of(index, flags))
            elif operations[index] in _MAKES_CONDITIONS:
                behind.update(graph.dependences.producers[index])
        front = behind - tests
    return set() if any(is_float(source_type(instructions[each])) for each in tests) else tests


def _tests_the_index(graph: Graph, guard: Guard) -> bool:
    """True if a load's address and a value that is tested are made from the same varying value."""

    def varying_behind(starts: list[int]) -> set[int]:
        found = graph.ancestors(starts, _STEPS_TO_INDEX, graph.computes)
        return {each for each in found if not graph.is_invariant(each) and not _is_argument(graph, each)}

    if guard.form == "clamp":
        return bool(guard.accesses)
    tested = varying_behind([each for test in guard.tests for each in graph.writers(test)])
    addresses = [
        each
        for access in guard.accesses
        for source in graph.instructions[access].sources[:1]
        for each in graph.value(access, source)
    ]
    indices = varying_behind(addresses)
    # Strength reduction parts an address from the counter that is tested, but both move with the loop.
    loop = graph.loops[guard.accesses[0]]
    return not tested.isdisjoint(indices) or (
        loop is not None
        and all(
            any(each in loop.indices and each in graph.writers(each) for each in side)
            for side in (tested, indices)
        )
    )


def _is_argument(graph: Graph, index: int) -> bool:
    message = graph.instructions[index].message
    return message is not None and message.block
