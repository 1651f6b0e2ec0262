"""What an instruction's inputs come from."""

from collections.abc import Iterable

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.dependences import Dependences, overlaps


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
