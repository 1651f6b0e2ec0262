"""Moves, packing and conversions that outweigh the work."""

from collections import defaultdict

from isatool.analysis.findings.arithmetic.counts import by_weight, share_of_launch, working
from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.flow.roles import Role
from isatool.analysis.idioms.graph import Graph, result_type, source_type
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Space
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import ExcessMoves, MoveForm

_FEWEST = 4
_WORTHWHILE = 0.15
_LEFT_IF_NEEDLESS = 0.1
_LEFT_IF_NEEDED = 0.5
"""Data that is stored in another type must be converted, but that can be shared or done in pairs."""
_STEPS_BACK = 4
_ON_BITS = (Operation.COPY, Operation.PACK, Operation.SHIFT, Operation.LOGIC)
_WORK = (Role.MAD, Role.ARITHMETIC, Role.MOVE)


def excess_moves(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    if not facts.model:
        return None
    graph, timings, executions = facts.idioms.graph, facts.model.timings, facts.workload.executions
    forms: dict[MoveForm, list[int]] = defaultdict(list)
    arithmetic = 0

    def pipe_time(indices: list[int]) -> float:
        return sum(executions[each] * timings[each].shared for each in indices)

    for indices in facts.flow.own_indices.values():
        data = working(facts, (each for each in indices if facts.roles[each] in _WORK))
        moves = {each: form for each in data if (form := _form(facts, each))}
        work = [each for each in data if each not in moves and facts.roles[each] is not Role.MOVE]
        if len(moves) >= _FEWEST and work and pipe_time([*moves]) > pipe_time(work):
            arithmetic += len(work)
            for index, form in moves.items():
                forms[form].append(index)
    if not forms:
        return None
    shown = [index for indices in forms.values() for index in indices]
    kept = dict.fromkeys(shown, _LEFT_IF_NEEDED)
    kept |= dict.fromkeys([*forms["copies"], *_round_trips(graph, forms["conversions"])], _LEFT_IF_NEEDLESS)
    evidence = ExcessMoves(
        instructions=len(shown),
        share=share_of_launch(facts, shown),
        form=by_weight(facts, forms.items())[0],
        arithmetic=arithmetic,
    )
    return worthwhile_cause(facts, evidence, shown, Change(kept=kept), _WORTHWHILE)


def _form(facts: Facts, index: int) -> MoveForm | None:
    graph = facts.idioms.graph
    instruction, operation = graph.instructions[index], graph.operations[index]
    if operation not in (Operation.COPY, Operation.CONVERT, Operation.PACK) or index in facts.idioms.taken:
        return None
    if operation is Operation.CONVERT:
        return "packing" if _unpacks_a_buffer(graph, index) else "conversions"
    if operation is Operation.PACK or result_type(instruction)[1:] != source_type(instruction)[1:]:
        return "packing"
    # A predicated copy is a choice, and one across lanes or into a message's payload cannot be avoided.
    source = instruction.sources[0]
    is_needed = instruction.predicated or instruction.all_lanes or source.broadcast or source.indirect
    is_payload = all(graph.instructions[each].message for each in graph.consumers[index])
    return None if is_needed or is_payload or not source.footprint else "copies"


def _unpacks_a_buffer(graph: Graph, conversion: int) -> bool:
    """True if it is the first arithmetic on data from global memory, which must be converted once."""
    behind = graph.ancestors(
        graph.writers(conversion), _STEPS_BACK, lambda each: graph.operations[each] in _ON_BITS
    )
    messages = filter(None, (graph.instructions[each].message for each in behind))
    return any(each.space is not Space.LOCAL for each in messages)


def _round_trips(graph: Graph, conversions: list[int]) -> set[int]:
    """Returns the conversions that one shortly after them undoes, and those that undo them."""
    known, found = set(conversions), set()
    for index in conversions:
        behind = graph.ancestors(
            graph.writers(index), _STEPS_BACK, lambda i: i not in known and graph.computes(i)
        )
        back = graph.instructions[index]
        for earlier in behind & known:
            there = graph.instructions[earlier]
            if (source_type(there), result_type(there)[1:]) == (result_type(back), source_type(back)[1:]):
                found |= {earlier, index}
    return found


RULE = Rule("excess-moves", excess_moves, origin="counted")
