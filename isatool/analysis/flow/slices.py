"""What an instruction's inputs come from."""

from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.dependences import Dependences, overlaps
from isatool.analysis.flow.roles import Role


def only_feeding(dependences: Dependences, roles: Sequence[Role] | None, removed: Iterable[int]) -> set[int]:
    """Returns the arithmetic that only the removed instructions need. With `roles`, only addresses."""
    gone = set(removed)
    pending = [-writer for index in gone for writer in dependences.writers(index)]
    heapify(pending)
    found, seen = set(), set(gone)
    while pending:
        if (index := -heappop(pending)) in seen:
            continue
        seen.add(index)
        may_go = roles[index] is Role.ADDRESS if roles else not dependences.instructions[index].message
        if may_go and all(each in gone or each == index for each in dependences.consumers[index]):
            gone.add(index)
            found.add(index)
            for writer in dependences.writers(index):
                heappush(pending, -writer)
    return found


def steering_messages(dependences: Dependences, loop: Region) -> set[int]:
    """Returns the messages of a loop on whose results its branches depend."""
    instructions = dependences.instructions
    pending = [index for index in loop.indices if instructions[index].targets]
    seen = set(pending)
    while pending:
        for writer in dependences.writers(pending.pop()):
            if writer not in seen and writer in loop.indices:
                seen.add(writer)
                pending += [writer] * (not instructions[writer].message)
    return {index for index in seen if instructions[index].message}


def addressed_by(dependences: Dependences, loads: Iterable[int]) -> set[int]:
    """Returns the messages whose addresses are made from the data of these loads."""
    instructions, reached = dependences.instructions, set(loads)
    pending, found = [*reached], set()
    while pending:
        writer = pending.pop()
        for reader in dependences.consumers[writer]:
            each = instructions[reader]
            if each.message:
                if each.sources and overlaps(each.sources[0].footprint, instructions[writer].writes):
                    found.add(reader)
            elif reader not in reached:
                reached.add(reader)
                pending.append(reader)
    return found
