"""Loads that one side's data flow cannot prove uniform, but that the other side's compiler knew to be.

One instruction's partner is a guess where several are alike, so the proof is made for whole classes:
if every load of a class is uniform there, and the class brings in the same data here, it is uniform here.
"""

import re
from collections.abc import Hashable
from math import isclose

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.partners import MatchSide
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.loads import LoadUse
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.work import is_read_per_lane, lane_share, work_done
from isatool.isa.model import Space

# A right shift or a division can turn lane numbers into one number, as when a row is worked out from them.
_MERGES_LANES = re.compile(r"shr|asr|div|math|shf", re.IGNORECASE)


def proven_by_other_side(
    side: MatchSide, hot: Region, other: MatchSide, other_hot: Region, factor: float
) -> list[int]:
    """`factor` is the work of `other_hot` over that of `hot`."""
    if _is_narrower(other.analysis, side.analysis):
        return []
    ours, theirs = _loads(side.analysis, hot), _loads(other.analysis, other_hot)
    uniform = {load.index for load in theirs if _is_uniform(other.analysis, load)}
    if not uniform or all(load.block or load.uniform for load in ours):
        return []
    proven: set[int] = set()
    their_classes = _classes(other, theirs)
    for key, (members, size) in _classes(side, ours).items():
        counterparts, their_size = their_classes.get(key, ([], 0))
        if counterparts and uniform.issuperset(counterparts) and isclose(size * factor, their_size):
            proven.update(members)
    return _without_lane_dependent(side.analysis, [load for load in ours if load.index in proven])


def proven_by_other_excerpt(analysis: Analysis, other: Analysis) -> list[int]:
    """Work cannot be counted in an excerpt. It is taken to show the part that matters, if that is one thing.

    Here, loads of one shape from one space feed mads. There, that space is only read as blocks, and every
    mad has a broadcast operand.
    """
    if _is_narrower(other, analysis):
        return []
    ours, theirs = _loads(analysis, analysis.hot), _loads(other, other.hot)
    if len({(load.space, load.registers) for load in ours}) != 1 or ours[0].space is Space.UNKNOWN:
        return []
    counterparts = [load for load in theirs if load.space is ours[0].space]
    mads = [other.program.instructions[index] for index in other.hot_with_role(Role.MAD)]
    if not counterparts or not all(load.block and _is_uniform(other, load) for load in counterparts):
        return []
    if not mads or not all(any(source.broadcast for source in mad.sources) for mad in mads):
        return []
    feeding = [
        load for load in ours if load.first_use is not None and analysis.roles[load.first_use] is Role.MAD
    ]
    return _without_lane_dependent(analysis, feeding)


def _is_narrower(one: Analysis, other: Analysis) -> bool:
    """What is uniform over 8 lanes need not be over 16."""
    return (one.program.simd_width or 0) < (other.program.simd_width or 0)


def _loads(analysis: Analysis, region: Region) -> list[LoadUse]:
    return [
        load
        for load in analysis.loads
        if region.start <= load.index < region.stop
        and load.space not in (Space.SCRATCH, Space.IMAGE, Space.SAMPLER)
    ]


def _is_uniform(analysis: Analysis, load: LoadUse) -> bool:
    if load.block:
        return not is_read_per_lane(analysis.program, analysis.dependences, load.index)
    return bool(load.uniform) or load.broadcast


def _classes(side: MatchSide, loads: list[LoadUse]) -> dict[Hashable, tuple[list[int], float]]:
    """Groups the loads three ways: by space, by how often each byte is used, and by what is made of them."""
    analysis, program = side.analysis, side.analysis.program
    classes: dict[Hashable, tuple[list[int], float]] = {}
    for load in loads:
        size = sum(work_done(analysis, [load.index], in_loop=True).values())
        users = [user for user, _, _ in side.flow.users[load.index] if analysis.roles[user] is not Role.MOVE]
        uses = sum(lane_share(program, program.instructions[user]) for user in users)
        bytes_in_thread = size if load.block else size / lane_share(program, program.instructions[load.index])
        local = load.space is Space.LOCAL
        reuse = uses / size if size else 0
        for key in ((local,), (local, reuse), (local, bytes_in_thread, side.value_descent[load.index])):
            members, total = classes.get(key, ([], 0))
            members.append(load.index)
            classes[key] = members, total + size
    return classes


def _without_lane_dependent(analysis: Analysis, loads: list[LoadUse]) -> list[int]:
    """Drops loads whose address comes from lane numbers, since the other side may be an edited kernel."""
    loads = [load for load in loads if not load.block and not load.uniform]
    if not loads:
        return []
    program, consumers = analysis.program, analysis.dependences.consumers
    pending = _readers_of_lane_numbers(analysis)
    varying = set(pending)
    while pending:
        index = pending.pop()
        if not _MERGES_LANES.search(program.instructions[index].opcode):
            reached = [reader for reader in consumers[index] if reader not in varying]
            varying.update(reached)
            pending += reached
    return [load.index for load in loads if load.index not in varying]


def _readers_of_lane_numbers(analysis: Analysis) -> list[int]:
    """Lane numbers are a vector constant, or the first of the local ids that a thread is given."""
    blocks = {load.index for load in analysis.loads if load.block}
    readers = []
    given: dict[int, list[int]] = {}
    for index, instruction in enumerate(analysis.program.instructions):
        if any(source.per_lane_immediate for source in instruction.sources):
            readers.append(index)
        elif not instruction.all_lanes and blocks.issuperset(analysis.dependences.writers(index)):
            for source in instruction.sources:
                if source.footprint and not source.broadcast:
                    given.setdefault(source.footprint[0][0], []).append(index)
    return readers + given[min(given)] if given and not analysis.program.fragment else readers
