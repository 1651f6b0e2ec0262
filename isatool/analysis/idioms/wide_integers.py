"""Arithmetic on 64-bit integers, apart from adding an offset to a pointer, which every access needs."""

from collections.abc import Set
from typing import NamedTuple

from isatool.analysis.flow.roles import Role
from isatool.analysis.idioms.graph import PRODUCTS, Graph, factors, is_float, result_type, source_type
from isatool.isa.model import RegisterFile, file_of
from isatool.isa.operations import Operation

_WIDE = ("s64", "u64")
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
    return WideIntegers(products, others - products - taken)


def _product(graph: Graph, high: int) -> set[int]:
    """The upper word of a 64-bit product adds cross products, which share a factor with the first."""
    instructions, operations = graph.instructions, graph.operations
    shared = _factor_names(graph, high)

    def is_partial(index: int) -> bool:
        return (
            operations[index] in PRODUCTS
            and not is_float(result_type(instructions[index]))
            and not shared.isdisjoint(_factor_names(graph, index))
        )

    def is_sum(index: int) -> bool:
        return index == high or operations[index] in _SUMS or operations[index] is Operation.COPY

    for total in graph.consumers[high]:
        if operations[total] not in _SUMS or graph.loops[total] != graph.loops[high]:
            continue
        terms = graph.ancestors([total], 3, lambda each: each != high and (is_sum(each) or is_partial(each)))
        if crosses := {
            each for each in terms - {high} if is_partial(each) and not _primes(graph, each, high)
        }:
            joined = graph.descendants(crosses, 2, terms.__contains__) & terms
            siblings = {
                each
                for source in graph.writers(high)
                if len(graph.consumers[source]) < 64
                for each in graph.consumers[source]
                if is_partial(each) and graph.loops[each] == graph.loops[high]
            }
            members = joined | siblings | {high, total}
            return members | {
                each for index in members for each in graph.writers(index) if _primes(graph, each, index)
            }
    return set()


def _primes(graph: Graph, index: int, reader: int) -> bool:
    """True for the first half of a multiplication that takes two instructions, through the accumulator."""
    result = graph.instructions[index].destination
    return (
        result is not None
        and any(file_of(register) is RegisterFile.ACCUMULATOR for register, _ in result.footprint)
        and graph.operations[reader] in PRODUCTS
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
