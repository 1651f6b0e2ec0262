"""Arithmetic on 64-bit integers, apart from adding an offset to a pointer, which every access needs."""

from collections.abc import Set
from typing import NamedTuple

from isatool.analysis.flow.roles import Role
from isatool.analysis.idioms.graph import PRODUCTS, Graph, factors, is_float, result_type, source_type
from isatool.isa.model import RegisterFile, file_of
from isatool.isa.operations import Operation

_WIDE = ("s64", "u64")
_APART = 40
"""How far a scheduler is taken to move the parts of one product from each other."""
_STEPS_TO_ADDRESS = 4
_SUMS = (Operation.ADD, Operation.ADD_CARRY, Operation.MULTIPLY_ADD)
_ON_WORDS = (Operation.ADD, Operation.LOGIC, Operation.SHIFT, Operation.COPY)


class WideIntegers(NamedTuple):
    products: set[int]
    """The partial products of 64-bit multiplications, and their sums."""
    others: set[int]
    """Additions, shifts, logic and comparisons, of data and of counters."""


def wide_integers(graph: Graph, taken: Set[int]) -> WideIntegers:
    products: set[int] = set()
    for index in graph.doing(Operation.MULTIPLY_HIGH, Operation.MULTIPLY_WIDE):
        if index not in taken:
            products |= _product(graph, index)
    products -= taken
    seeds = {index for index in _wide_steps(graph) if index not in taken}
    data = {each for each in seeds | products if graph.roles[each] not in (Role.ADDRESS, Role.CONTROL)}

    def is_on_words(index: int) -> bool:
        instruction = graph.instructions[index]
        return index in data or (
            graph.operations[index] in _ON_WORDS
            and not is_float(result_type(instruction))
            and graph.roles[index] in (Role.ARITHMETIC, Role.MOVE)
        )

    near = graph.descendants(data, 2, is_on_words) | graph.ancestors(data & seeds, 1, is_on_words)
    loops = {graph.loops[each] for each in data}
    others = {each for each in near if is_on_words(each) and graph.loops[each] in loops}
    others |= {each for each in seeds if graph.operations[each] is Operation.COMPARE_WIDE}
    others |= {each for each in seeds if graph.roles[each] is Role.CONTROL}
    # What is made of a 64-bit index in the same loop is 64 bits wide too.
    loops = {graph.loops[each] for each in products}
    indexing = graph.descendants(products, _STEPS_TO_ADDRESS, graph.computes)
    others |= {each for each in indexing if graph.roles[each] is Role.ADDRESS and graph.loops[each] in loops}
    return WideIntegers(products, others - products - taken)


def _product(graph: Graph, high: int) -> set[int]:
    """The upper word of a 64-bit product adds cross products, which share a factor with the first."""
    instructions, operations = graph.instructions, graph.operations
    if not any(operations[each] in _SUMS for each in graph.consumers[high]):
        return set()
    shared = _factor_names(graph, high)

    def is_product(index: int) -> bool:
        return (
            operations[index] in PRODUCTS
            and not is_float(result_type(instructions[index]))
            and graph.loops[index] == graph.loops[high]
            and not _primes(graph, index)
        )

    def is_sum(index: int) -> bool:
        return index != high and (operations[index] in _SUMS or operations[index] is Operation.COPY)

    nearby = range(max(high - _APART, 0), min(high + _APART, len(instructions)))
    names = {each: _factor_names(graph, each) for each in nearby if each != high and is_product(each)}
    names = {each: its for each, its in names.items() if operations[each] is not Operation.MULTIPLY_HIGH}
    lows = {each for each, its in names.items() if its == shared}
    # Mesa cuts a constant factor into halves and into factors of its own, which no name can follow.
    is_open = lows or any(each.immediate for each in factors(instructions[high]))
    crosses = {each for each, its in names.items() if is_open or not shared.isdisjoint(its)} - lows
    for total in graph.consumers[high]:
        if operations[total] in _SUMS and graph.loops[total] == graph.loops[high]:
            terms = graph.ancestors([total], 3, is_sum)
            if added := terms & crosses:
                members = graph.descendants(added, 3, terms.__contains__) & terms | lows | {high, total}
                writers = {each for index in members for each in graph.writers(index)}
                return members | {each for each in writers if _primes(graph, each)}
    return set()


def _primes(graph: Graph, index: int) -> bool:
    """True for the first half of a multiplication that takes two instructions, through the accumulator."""
    result = graph.instructions[index].destination
    return (
        result is not None
        and graph.operations[index] is Operation.MULTIPLY
        and any(file_of(register) is RegisterFile.ACCUMULATOR for register, _ in result.footprint)
    )


def _factor_names(graph: Graph, index: int) -> set[object]:
    """A factor is named by its writers and its first word, so that a half of it has the same name."""
    names: set[object] = set()
    for factor in factors(graph.instructions[index]):
        if factor.footprint:
            register, mask = factor.footprint[0]
            names.add((graph.value(index, factor), register, ((mask & -mask).bit_length() - 1) // 4))
        elif abs(float(factor.immediate or "inf")) > 1 << 16:
            names.add(factor.text)
    return names


def _wide_steps(graph: Graph) -> list[int]:
    instructions, operations = graph.instructions, graph.operations
    found = graph.doing(Operation.SHIFT_WIDE, Operation.COMPARE_WIDE)
    # A carry that comes from a comparison only counts lanes.
    found += [
        index
        for index in graph.doing(Operation.ADD_CARRY)
        if not any(operations[each] is Operation.COMPARE for each in graph.writers(index))
    ]
    found += [
        index
        for index in graph.doing(Operation.ADD, Operation.SHIFT, Operation.MULTIPLY)
        if result_type(instructions[index]) in _WIDE
    ]
    return found + [index for index in graph.doing(Operation.COMPARE) if _finds_carry(graph, index)]


def _finds_carry(graph: Graph, index: int) -> bool:
    """With no carry flag, a sum is compared with one of its terms, and the outcome is added."""
    instruction, operations = graph.instructions[index], graph.operations
    if source_type(instruction) != "u32" or instruction.condition != "lt":
        return False
    total, term = (graph.value(index, each) for each in instruction.sources[:2])
    return any(
        operations[each] is Operation.ADD and not term.isdisjoint(graph.writers(each)) for each in total
    ) and any(operations[each] is Operation.ADD for each in graph.consumers[index])
