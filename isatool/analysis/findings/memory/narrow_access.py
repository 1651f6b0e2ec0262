"""Adjacent data that moves in several narrow messages."""

from collections import Counter

from isatool.analysis.findings.cause import Cause, Rule, costliest, worthwhile_cause
from isatool.analysis.findings.memory.accesses import (
    WIDEST,
    WORD,
    Part,
    access_of,
    kept_apart,
    kind_of,
    mergeable_runs,
    merging,
    packed,
    size_of,
    space_of,
    with_addresses,
)
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.machines.machine import Machine
from isatool.isa.model import Access
from isatool.results.evidence.memory import NarrowAccess
from isatool.results.profile import Traffic

_WORTHWHILE = 0.1
_WORTHWHILE_TO_REGROUP = 0.25
"""Giving each lane more elements is a larger edit than a cast."""


def narrow_access(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    if not facts.machine:
        return None
    checked = {part for run in kept_apart(facts) for part in run}
    runs = [run for run in mergeable_runs(facts) if checked.isdisjoint(run)]
    # Where a lane's own data is adjacent, the other side's wider messages may be only that, merged.
    is_regrouped = facts.other_side.has_wider_messages and not (runs or checked)
    return costliest(_within_a_lane(facts, runs), _across_lanes(facts, facts.machine, is_regrouped))


def _within_a_lane(facts: Facts, runs: list[list[Part]]) -> Cause | None:
    if not runs:
        return None
    workload, shown = facts.workload, [part.instruction for run in runs for part in run]
    shapes = Counter[tuple[int, int]]()
    for run in runs:
        shapes[_shape(run)] += round(workload.executions[run[0].instruction] + 1)
    (size, width), _ = shapes.most_common(1)[0]
    alike = [run for run in runs if _shape(run) == (size, width)]
    messages = sum(map(len, alike))
    evidence = NarrowAccess(
        access=kind_of(facts, shown),
        is_local=all(space_of(facts, index) == "local" for index in shown),
        messages=messages,
        merged=len(alike),
        others=len(shown) - messages,
        bytes=size,
        wide_bytes=width,
        assumes_alignment=not workload.is_emulated,
    )
    return worthwhile_cause(facts, evidence, shown, merging(facts, runs), _WORTHWHILE)


def _shape(run: list[Part]) -> tuple[int, int]:
    return run[0].size, sum(part.size for part in run)


def _across_lanes(facts: Facts, machine: Machine, is_regrouped: bool) -> Cause | None:
    """Lanes side by side move less than a word each. A word is too little if the other side regroups."""
    narrow = 2 * WORD if is_regrouped else WORD
    found = {
        index: each
        for index, each in facts.workload.traffic.items()
        if 0 < size_of(facts, index) < narrow and _is_a_stream(facts, each, machine)
    }
    if not found:
        return None
    size = max(size_of(facts, index) for index in found)
    share = size / WIDEST
    evidence = NarrowAccess(
        access=kind_of(facts, found), is_local=False, messages=len(found), bytes=size, wide_bytes=WIDEST
    )
    kept = dict.fromkeys(with_addresses(facts, found), share)
    traffic = {index: packed(each, share, machine) for index, each in found.items()}
    # Where each work-item had one element, there are fewer workgroups to start.
    workgroups = 1 if facts.hot.depth else share
    least = _WORTHWHILE if is_regrouped else _WORTHWHILE_TO_REGROUP
    return worthwhile_cause(
        facts, evidence, found, Change(kept=kept, traffic=traffic, workgroups=workgroups), least
    )


def _is_a_stream(facts: Facts, traffic: Traffic, machine: Machine) -> bool:
    """True if all lanes take part, each with the element after its neighbour's."""
    index, requests = traffic.instruction, traffic.requests
    whole = requests * facts.program.instructions[index].width * size_of(facts, index)
    return (
        traffic.space == "global"
        and access_of(facts, index) is not Access.ATOMIC
        and index not in facts.gathers
        and traffic.bytes > 0.9 * whole
        and traffic.sectors < max(whole / machine.sector_bytes, requests) + requests / 2
    )


RULE = Rule("narrow-access", narrow_access, origin="emulated")
