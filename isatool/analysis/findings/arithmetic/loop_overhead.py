"""A short loop that spends its time on counting and branching."""

from typing import NamedTuple

from isatool.analysis.findings.arithmetic.counts import WORTHWHILE, executed, share_of_launch, working
from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.counters import loop_bound
from isatool.analysis.flow.roles import Role
from isatool.analysis.flow.slices import addressed_by
from isatool.analysis.idioms.graph import PRODUCTS, Graph, is_float, result_type, source_type
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timing import Timing
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Access, Kind
from isatool.isa.operations import Operation
from isatool.results.evidence.arithmetic import LoopOverhead

_UNROLLED = 8
_IN_FLIGHT = 4
_FEWEST_ITERATIONS = 4
_LEAST_SHARE = 0.15
_MOSTLY = 0.4
_LONGEST = 48
_WORTHWHILE = 0.15
_LINEAR = (Operation.ADD, Operation.ADD_CARRY, Operation.SHIFT, Operation.COPY, Operation.CONVERT, *PRODUCTS)


class _Overhead(NamedTuple):
    loop: Region
    body: list[int]
    counting: list[int]


def loop_overhead(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    found = [each for loop in facts.flow.loops if loop.innermost and (each := _overhead(facts, loop))]
    if not found:
        return None
    kept = {index: _left(facts, each.loop) for each in found for index in each.counting}
    shown = sorted(kept)
    loop, body, counting = max(found, key=lambda each: executed(facts, each.counting))
    evidence = LoopOverhead(
        instructions=len(kept),
        share=share_of_launch(facts, kept),
        loop_instructions=len(body),
        counting=len(counting),
        iterations=round(facts.passes(loop)) if facts.knows_passes(loop) else None,
        is_constant=loop in facts.proven.trip_counts,
    )
    # It is the counting that must be worth removing, though unrolling helps the loads too.
    alone = worthwhile_cause(facts, evidence, shown, Change(kept=kept), WORTHWHILE)
    if not alone or alone.is_minor:
        return alone
    timings = {index: timing for each in found for index, timing in _overlapped(facts, each).items()}
    return worthwhile_cause(facts, evidence, shown, Change(kept=kept, timings=timings), _WORTHWHILE)


def _left(facts: Facts, loop: Region) -> float:
    return 1 / min(_UNROLLED, facts.passes(loop))


def _overlapped(facts: Facts, found: _Overhead) -> dict[int, Timing]:
    """Several iterations' loads start together, unless a store may alias them or data directs them."""
    instructions, model = facts.program.instructions, facts.launch_model
    messages = {index: message for index in found.body if (message := instructions[index].message)}
    # In a longer loop, the wait for its loads is another finding's.
    is_short = executed(facts, found.counting) >= _MOSTLY * executed(facts, found.body)
    if not (model and is_short) or any(each.access is not Access.LOAD for each in messages.values()):
        return {}
    timings = {}
    for index in messages.keys() - addressed_by(facts.dependences, messages):
        low, middle, high = (each // _IN_FLIGHT for each in model.timings[index].latency)
        timings[index] = model.timings[index]._replace(latency=(low, middle, high))
    return timings


def _overhead(facts: Facts, loop: Region) -> _Overhead | None:
    graph, body = facts.idioms.graph, working(facts, loop.indices)
    fewest = 2 if loop in facts.proven.trip_counts else _FEWEST_ITERATIONS
    if not body or len(body) > _LONGEST or facts.passes(loop) < fewest:
        return None
    instructions = graph.instructions
    if not facts.knows_passes(loop) and _is_remainder(facts, loop):
        return None
    if any((message := instructions[each].message) and message.access is Access.BARRIER for each in body):
        return None
    exits = {
        index
        for index in body
        if any(not loop.start < each < loop.stop for each in instructions[index].targets)
    }
    # An exit that the data decides is taken in any pass, so unrolling keeps all of its tests.
    deciding = graph.ancestors(exits, _LONGEST, loop.indices.__contains__).intersection(body)
    if any(instructions[each].message or is_float(result_type(instructions[each])) for each in deciding):
        return None
    if any(
        facts.roles[each] not in (Role.CONTROL, Role.ADDRESS) and not _steps(graph, each, loop)
        for each in deciding
    ):
        return None
    steps = {index for index in body if _steps(graph, index, loop)}
    counting = graph.serving_only(exits | steps, loop.indices.__contains__).intersection(
        body
    ) | _made_of_counters(facts, loop, steps)
    counting -= facts.idioms.library_code | facts.idioms.wide_integers.products
    if executed(facts, counting) < _LEAST_SHARE * executed(facts, body):
        return None
    return _Overhead(loop, body, sorted(counting))


def _is_remainder(facts: Facts, loop: Region) -> bool:
    """True if it may only finish the work of a longer loop beside it, which is unrolled already."""
    flow = facts.flow
    at = flow.loops.index(loop)
    beside = (
        each for each in flow.loops[max(at - 1, 0) : at + 2] if flow.parents[each] == flow.parents[loop]
    )
    return (
        any(len(each.indices) > len(loop.indices) for each in beside)
        and loop_bound(facts.dependences, loop, flow.own_indices[loop]).resumes
    )


def _steps(graph: Graph, index: int, loop: Region) -> bool:
    """True for the addition of a constant to a counter or an address, which unrolling folds into one."""
    instruction = graph.instructions[index]
    return (
        graph.operations[index] in (Operation.ADD, Operation.ADD_CARRY)
        and not is_float(result_type(instruction))
        and index in graph.writers(index)
        and any(each.immediate for each in instruction.sources)
        and all(
            each == index or each not in loop.indices or _is_carry(graph, index)
            for each in graph.writers(index)
        )
    )


def _is_carry(graph: Graph, index: int) -> bool:
    return graph.operations[index] is Operation.ADD_CARRY


def _made_of_counters(facts: Facts, loop: Region, steps: set[int]) -> set[int]:
    """Returns what moves with the counters by constants, and so would become an immediate or an offset."""
    graph, found = facts.idioms.graph, set(steps)
    for index in loop.indices:
        instruction, writers = graph.instructions[index], graph.writers(index)
        inside = [each for each in writers if each in loop.indices]
        is_folded = facts.roles[index] is Role.ADDRESS or loop in facts.proven.trip_counts
        if inside and found.issuperset(inside) and is_folded and instruction.kind is not Kind.SEND:
            factors = instruction.sources[-2:] if graph.operations[index] in PRODUCTS else ()
            is_linear = graph.operations[index] in _LINEAR and (
                not factors or any(each.immediate for each in factors)
            )
            if is_linear and not is_float(source_type(instruction)):
                found.add(index)
    return found


RULE = Rule("loop-overhead", loop_overhead, origin="counted")
