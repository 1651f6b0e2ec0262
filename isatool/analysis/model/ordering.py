"""What must stay in order when a basic block is rescheduled with its general registers renamed."""

from collections import defaultdict

from isatool.analysis.flow.dependences import Dependences, may_be_anywhere
from isatool.isa.model import Access, Instruction, Kind, Message, RegisterFile, Space

# Buffers and images may alias one another, for all that a listing tells.
_MEMORIES = ("buffers", "local", "scratch")
_MEMORIES_OF = {Space.LOCAL: ("local",), Space.SCRATCH: ("scratch",), Space.UNKNOWN: _MEMORIES}
_MOVES_DATA = (Access.LOAD, Access.STORE, Access.ATOMIC)


def must_follow(block: list[int], dependences: Dependences) -> dict[int, set[int]]:
    """Returns, for each instruction of `block`, the others in it that must be issued first."""
    members = set(block)
    before = {index: members.intersection(dependences.producers[index]) for index in block}
    last_write: dict[int | str, int] = {}
    reads_since: dict[int | str, list[int]] = defaultdict(list)
    last_pinned: int | None = None
    for index in block:
        instruction = dependences.instructions[index]
        reads, writes = _not_renamed(instruction)
        for place in reads + writes:
            if place in last_write:
                before[index].add(last_write[place])
        for place in reads:
            reads_since[place].append(index)
        for place in writes:
            before[index].update(reads_since.pop(place, ()))
            last_write[place] = index
        before[index].discard(index)
        # A value that goes round the loop keeps its register, so the old one is read first.
        for writer in dependences.carried.get(index, ()):
            if writer > index and writer in members:
                before[writer].add(index)
        if last_pinned is not None:
            before[index].add(last_pinned)
        if _is_scheduling_barrier(instruction):
            last_pinned = index
    return before


def waits_for_all_before(instruction: Instruction) -> bool:
    """An indirect operand may be any register, and a branch or the end of the thread closes its block."""
    return (
        _is_scheduling_barrier(instruction)
        or (instruction.message is not None and instruction.message.access is Access.END_OF_THREAD)
        or any(map(may_be_anywhere, instruction.sources))
    )


def _is_scheduling_barrier(instruction: Instruction) -> bool:
    """True if it changes which lanes run, how they compute, or registers that cannot be named."""
    return (
        instruction.kind is Kind.BRANCH
        or (instruction.destination is not None and instruction.destination.indirect)
        or any(register >= RegisterFile.SPECIAL for register, _ in instruction.writes)
    )


def _not_renamed(instruction: Instruction) -> tuple[list[int | str], list[int | str]]:
    """Returns the memories and the unrenamed special registers that an instruction reads and writes."""
    reads: list[int | str] = [each for each, _ in instruction.reads if each >= RegisterFile.ACCUMULATOR]
    writes: list[int | str] = [each for each, _ in instruction.writes if each >= RegisterFile.ACCUMULATOR]
    if message := instruction.message:
        (reads if message.access is Access.LOAD else writes).extend(_memories(message))
    return reads, writes


def _memories(message: Message) -> tuple[str, ...]:
    return _MEMORIES_OF.get(message.space, ("buffers",)) if message.access in _MOVES_DATA else _MEMORIES
