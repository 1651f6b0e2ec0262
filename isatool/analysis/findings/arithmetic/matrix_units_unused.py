"""A matrix product that is done with plain mads, on a GPU that has matrix units.

Nearly every hand-written product in floats would fit, and the units would round its inputs. So the finding is
raised only where the inputs are narrow already, or where the other side of a diff uses the units.
"""

from collections import Counter
from typing import Literal

from isatool.analysis.findings.arithmetic.counts import (
    WORTHWHILE,
    by_weight,
    executed,
    share_of_launch,
    working,
)
from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.flow.roles import Role
from isatool.analysis.idioms.graph import Graph, factors, is_float, result_type, source_type
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Kind, Operand, Space
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import MatrixUnitsUnused

_FEWEST_MADS = 4
_WORTH_A_REWRITE = 0.25
_LEFT = 1 / 8
"""The units do 4 to 16 times as many mads in a cycle, and each element that is loaded serves 8 or 16."""
_STEPS_TO_LOAD = 8
_LEAST_REUSE = 4


def matrix_units_unused(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    graph, model = facts.idioms.graph, facts.launch_model
    if not (model and model.chip.has_matrix_units and facts.flow.loops) or facts.uses_matrix_units:
        return None
    narrow = _has_narrow_data(graph)
    if not (narrow or facts.other_side.uses_matrix_units):
        return None
    mads = [each for loop in facts.flow.loops for each in _product(facts, facts.flow.own_indices[loop])]
    if not mads:
        return None
    inputs = by_weight(facts, ((_input_type(graph, each), [each]) for each in mads))[0]
    if inputs == "f32" and not facts.other_side.uses_matrix_units:
        return None
    loops = {graph.loops[each] for each in mads}
    feeding = graph.ancestors(mads, 2 * _STEPS_TO_LOAD, lambda each: graph.loops[each] in loops)
    inside = working(facts, (each for each in feeding if graph.loops[each] in loops))
    loads = [each for each in inside if graph.instructions[each].message]
    elements = sum(executed(facts, [each]) * len(graph.instructions[each].writes) for each in loads)
    # A large tile in registers already loads as little as the units would.
    loaded = min(_LEFT * executed(facts, mads) / (elements or 1), 1)
    kept = {each: loaded if each in loads or facts.roles[each] is Role.ADDRESS else _LEFT for each in inside}
    evidence = MatrixUnitsUnused(instructions=len(mads), share=share_of_launch(facts, mads), inputs=inputs)
    least = WORTHWHILE if facts.other_side.uses_matrix_units else _WORTH_A_REWRITE
    return worthwhile_cause(facts, evidence, mads, Change(kept=kept), least)


def _has_narrow_data(graph: Graph) -> bool:
    halves = (source.type in ("f16", "bf16") for each in graph.instructions for source in each.sources)
    return any(halves) or bool(graph.doing(Operation.DOT_PRODUCT))


def _product(facts: Facts, indices: list[int]) -> list[int]:
    """Returns a loop's mads that sum products of two loaded values, each of which serves several."""
    graph = facts.idioms.graph
    sums = [
        index
        for index in working(facts, indices)
        if graph.instructions[index].kind is Kind.MAD
        and (
            is_float(result_type(graph.instructions[index]))
            or graph.operations[index] is Operation.DOT_PRODUCT
        )
    ]
    if len(sums) < _FEWEST_MADS and not facts.other_side.uses_matrix_units:
        return []
    names = {
        each: [_name(graph, each, factor) for factor in factors(graph.instructions[each])] for each in sums
    }
    uses = Counter(name for pair in names.values() for name in pair)
    found = []
    for index in sums:
        pair = factors(graph.instructions[index])
        loads = [_loads_behind(graph, index, each) for each in pair]
        if (
            len(pair) == 2
            and all(loads)
            and loads[0] != loads[1]
            and all(
                uses[name] >= _LEAST_REUSE
                or factor.broadcast
                or all(_is_shared(facts, each) for each in behind)
                for name, factor, behind in zip(names[index], pair, loads, strict=True)
            )
        ):
            found.append(index)
    return found


def _name(graph: Graph, reader: int, factor: Operand) -> object:
    """Copies of a value have one name, and the elements of a wide load each their own."""
    value = graph.value(reader, factor)
    origins = frozenset(graph.origins(value))
    return origins, factor.footprint if origins == value else ()


def _loads_behind(graph: Graph, reader: int, factor: Operand) -> set[int]:
    def only_moves(index: int) -> bool:
        return graph.computes(index) and graph.instructions[index].kind is not Kind.MAD

    behind = graph.ancestors(graph.value(reader, factor), _STEPS_TO_LOAD, only_moves)
    return {each for each in behind if graph.instructions[each].message and graph.loops[each]}


def _is_shared(facts: Facts, load: int) -> bool:
    """True if other work-items use the same data: it is staged in local memory, or the launch rereads it."""
    message, traffic = facts.program.instructions[load].message, facts.workload.traffic.get(load)
    if message and message.space is Space.LOCAL:
        return True
    if not (traffic and traffic.span and message):
        return False
    return traffic.lanes * (message.bytes_per_address or 0) >= 4 * _LEAST_REUSE * (
        traffic.span[1] - traffic.span[0]
    )


def _input_type(graph: Graph, mad: int) -> Literal["f16", "int8", "f32"]:
    if graph.operations[mad] is Operation.DOT_PRODUCT and not is_float(result_type(graph.instructions[mad])):
        return "int8"
    return "f16" if all(_is_half(graph, mad, each) for each in factors(graph.instructions[mad])) else "f32"


def _is_half(graph: Graph, reader: int, factor: Operand) -> bool:
    """True for a half, or a float that was one before it was converted, also on its way to local memory."""
    if factor.type in ("f16", "bf16"):
        return True
    origins = graph.origins(graph.value(reader, factor))
    messages = [graph.instructions[each].message for each in origins]
    if origins and all(each and each.space is Space.LOCAL for each in messages):
        origins = graph.staged
    return bool(origins) and all(source_type(graph.instructions[each]) in ("f16", "bf16") for each in origins)


RULE = Rule("matrix-units-unused", matrix_units_unused, origin="counted")
