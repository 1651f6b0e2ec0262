"""Code that threads run with many of their lanes switched off."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.findings.memory.accesses import packed
from isatool.analysis.findings.memory.atomic_contention import retry_loops
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Kind
from isatool.results.evidence.parallelism import Divergence, DivergenceShape

_WORTHWHILE = 0.15
_MOSTLY_ACTIVE = 0.7
_LONE_LANES = 1.5
_SERIAL_MESSAGES = 16
"""One lane that sends this many messages in a row runs a loop that the compiler has unrolled."""
_LONG_ARM = 24
"""With no profile, a shorter arm is taken to be a guard or a step of a reduction."""


class _Stretch(NamedTuple):
    """Straight code that the same lanes run."""

    indices: range
    loop: Region | None
    use: float
    """The share of the workgroup's lanes in each thread that are active."""


def divergence(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    machine, workload, width = facts.machine, facts.workload, facts.program.simd_width
    if not (machine and width and facts.cost and (workload.is_emulated or facts.proven.active_lanes)):
        return None
    kept: dict[int, float] = {}
    lost: dict[DivergenceShape, list[tuple[float, float]]] = {}
    lanes = width * facts.lanes_filled
    for each, shape, share in _divergent(facts, _stretches(facts), lanes):
        kept |= dict.fromkeys(each.indices, share)
        runs = workload.executions[each.indices[0]] * len(each.indices)
        lost.setdefault(shape, []).append((runs, each.use))
    if not kept:
        return None
    shape = max(lost, key=lambda name: sum(runs * (1 - use) for runs, use in lost[name]))
    runs = sum(runs for runs, _ in lost[shape])
    evidence = Divergence(
        shape=shape,
        active_lanes=round(lanes * sum(runs * use for runs, use in lost[shape]) / runs, 1),
        instructions=len(kept),
        executed_share=round(runs / sum(workload.executions), 2) if workload.is_emulated else None,
    )
    traffic = {
        index: packed(each, kept[index], machine) for index, each in workload.traffic.items() if index in kept
    }
    return worthwhile_cause(facts, evidence, kept, Change(kept=kept, traffic=traffic), _WORTHWHILE)


def _stretches(facts: Facts) -> list[_Stretch]:
    """Code that ignores the execution mask is taken to have the lanes of the code after it."""
    instructions, workload, launched = facts.program.instructions, facts.workload, facts.lanes_filled
    width, found, use = facts.program.simd_width or 1, [], 1.0
    for block in reversed(facts.flow.blocks):
        stop, active, room = block.stop, 0.0, 0.0
        for index in reversed(range(block.start, block.stop)):
            each = instructions[index]
            if each.width > 1 and not each.all_lanes and each.kind is not Kind.WAIT:
                active += min(workload.active_lanes[index], workload.executions[index] * width)
                room += workload.executions[index] * min(each.width, width)
            if index == block.start or instructions[index - 1].kind is Kind.BRANCH:
                use = active / room / launched if active else use
                if workload.executions[index]:
                    found.append(_Stretch(range(index, stop), block.loop, use))
                stop, active, room = index, 0, 0
    return found[::-1]


def _divergent(
    facts: Facts, stretches: list[_Stretch], lanes: float
) -> Iterator[tuple[_Stretch, DivergenceShape, float]]:
    """Yields each stretch with many idle lanes, and the share of its executions that full threads need."""
    at_entry = {each.loop: before.use for before, each in reversed([*pairwise(stretches)])}
    fullest = {each.loop: each.use for each in sorted(stretches, key=lambda each: each.use)}
    # Retries are a symptom of `atomic-contention`.
    retries = set(retry_loops(facts))
    for each in stretches:
        if each.use > _MOSTLY_ACTIVE or each.loop in retries:
            continue
        is_whole_loop = each.loop is not None and fullest[each.loop] <= _MOSTLY_ACTIVE
        messages = sum(bool(facts.program.instructions[index].message) for index in each.indices)
        if each.use * lanes <= _LONE_LANES and (is_whole_loop or messages >= _SERIAL_MESSAGES):
            yield each, "one lane", each.use
        elif is_whole_loop and fullest[each.loop] <= _MOSTLY_ACTIVE * at_entry.get(each.loop, 1):
            yield each, "trip counts", each.use
        elif (share := max(each.use, _least_share(facts, each, is_whole_loop))) <= _MOSTLY_ACTIVE:
            yield each, "branches", share


def _least_share(facts: Facts, stretch: _Stretch, is_whole_loop: bool) -> float:
    """However its lanes are sorted, a workgroup runs an arm in one thread at least.

    So the last steps of a reduction, and the guard at the edge of a grid, have nothing to win.
    """
    workload, first = facts.workload, stretch.indices[0]
    if workload.group_executions:
        return workload.group_executions[first] / workload.executions[first]
    return 0 if is_whole_loop or (len(stretch.indices) >= _LONG_ARM and stretch.use >= 1 / 4) else 1


RULE = Rule("divergence", divergence, origin="emulated")
