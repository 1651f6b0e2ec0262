"""Guards around loads, from the source, a translator or the driver."""

from isatool.analysis.findings.arithmetic.counts import (
    WORTHWHILE,
    by_weight,
    executed,
    operations,
    share_of_launch,
    working,
)
from isatool.analysis.findings.cause import Cause, Rule, costliest, worthwhile_cause
from isatool.analysis.findings.memory.accesses import kept_apart, merging, space_of, with_addresses
from isatool.analysis.idioms.guards import Guard
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Access
from isatool.results.evidence.arithmetic import BoundsChecks

_WORTH_A_SWITCH = 0.05
_MOSTLY = 0.75
"""A test that turns away more lanes than this leaves is part of the algorithm."""
_ADDRESSING_LEFT = 0.5
_STEPS_TO_COUNTER = 3
_IN_FLIGHT = 8
"""How many loads a compiler is taken to start together, once no branch parts them."""


def bounds_checks(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    return costliest(_guarded(facts), _robust(facts))


def _robust(facts: Facts) -> Cause | None:
    """The hardware checks each message, which takes no instruction but keeps the messages narrow."""
    if not (runs := kept_apart(facts)):
        return None
    shown = [part.instruction for run in runs for part in run]
    evidence = BoundsChecks(
        instructions=len(shown),
        share=share_of_launch(facts, shown),
        form="robust access",
        accesses=operations(facts, shown),
        serialised=0,
    )
    return worthwhile_cause(facts, evidence, shown, merging(facts, runs), _WORTH_A_SWITCH)


def _guarded(facts: Facts) -> Cause | None:
    guards = [
        each
        for each in facts.idioms.guards
        if _mostly_passes(facts, each) and not _picks_a_remainder(facts, each)
    ]
    accesses = working(facts, {index for each in guards for index in each.accesses})
    # A descriptor that is fetched inside the arm is not what the test is for.
    accesses = [each for each in accesses if facts.program.instructions[each].width > 1] or accesses
    loops = facts.idioms.graph.loops
    # Every kernel may test once whether its work-item has anything to do.
    if not facts.launch_model or not (len(guards) > 1 or any(loops[each] for each in accesses)):
        return None
    shown = working(facts, {index for each in guards for index in each.instructions})
    if not (shown and any(_is_load(facts, each) for each in accesses)):
        return None
    serialised = _serialised(facts, guards)
    timings = {index: facts.launch_model.timings[index]._replace(latency=(0, 0, 0)) for index in serialised}
    evidence = BoundsChecks(
        instructions=len(shown),
        share=share_of_launch(facts, shown),
        form=by_weight(facts, ((each.form, each.instructions) for each in guards))[0],
        accesses=operations(facts, accesses),
        serialised=operations(facts, serialised) if serialised else 0,
    )
    # With no guard between them, neighbouring accesses share an address and differ by an offset.
    parted = {index for each in guards if each.form != "driver" for index in each.accesses}
    addressing = with_addresses(facts, parted) - parted if len(parted) > 1 else ()
    change = Change(
        kept=dict.fromkeys(addressing, _ADDRESSING_LEFT) | dict.fromkeys(shown, 0), timings=timings
    )
    return worthwhile_cause(facts, evidence, [*shown, *accesses], change, WORTHWHILE)


def _picks_a_remainder(facts: Facts, guard: Guard) -> bool:
    """Such a branch tests, for all lanes alike, how far the counter of an unrolled loop beside it came."""
    if guard.form != "branch" or not guard.tests <= facts.uniform:
        return False
    graph = facts.idioms.graph
    behind = graph.ancestors(guard.tests, _STEPS_TO_COUNTER, graph.computes)
    loops = filter(None, (graph.loops[each] for each in behind))
    return any(guard.tests.isdisjoint(loop.indices) for loop in loops)


def _is_load(facts: Facts, index: int) -> bool:
    message = facts.program.instructions[index].message
    return message is not None and message.access is Access.LOAD


def _mostly_passes(facts: Facts, guard: Guard) -> bool:
    workload, instructions = facts.workload, facts.program.instructions
    if not (executed(facts, guard.accesses) and executed(facts, guard.tests)):
        return False
    known = [workload.traffic[each] for each in guard.accesses if each in workload.traffic]
    if not (workload.is_emulated and known):
        # Around local memory, such a test is more often a step of a reduction.
        return any(space_of(facts, each) != "local" for each in guard.accesses)
    # The test itself may have been moved out of the loop.
    tested = max(workload.executions[each] for each in (*guard.instructions, *guard.accesses))
    passed = max(each.lanes / instructions[each.instruction].width for each in known)
    return passed >= _MOSTLY * tested


def _serialised(facts: Facts, guards: list[Guard]) -> list[int]:
    """Returns the guarded loads that start only after an earlier one's data is used, and do not need it."""
    graph = facts.idioms.graph
    first_uses = {load.index: load.first_use or 0 for load in facts.loads}
    branches = (each for each in guards if each.form == "branch")
    loads = working(facts, {i for each in branches for i in each.accesses if i in first_uses})
    found: list[int] = []
    together: list[int] = []
    for index in loads:
        if graph.instructions[index].width == 1:
            continue
        behind = graph.ancestors(graph.writers(index), _IN_FLIGHT, graph.computes)
        if (
            not together
            or len(together) == _IN_FLIGHT
            or graph.loops[index] != graph.loops[together[0]]
            or not behind.isdisjoint(together)
        ):
            together = []
        elif any(each < first_uses[each] < index for each in together):
            found.append(index)
        together.append(index)
    return found


RULE = Rule("bounds-checks", bounds_checks, origin="counted")
