"""Which barriers and fences have no accesses to order. In doubt, one is taken to be needed."""

from bisect import bisect_left
from collections.abc import Iterator
from enum import IntFlag

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.slices import steering_messages
from isatool.analysis.model.facts import Facts
from isatool.isa.model import Access, Instruction, Kind, Space


class _Uses(IntFlag):
    LOCAL_READ = 1
    LOCAL_WRITE = 2
    GLOBAL_READ = 4
    GLOBAL_WRITE = 8


_NONE, _ALL = _Uses(0), ~_Uses(0)
_LOCAL, _GLOBAL = _Uses.LOCAL_READ | _Uses.LOCAL_WRITE, _Uses.GLOBAL_READ | _Uses.GLOBAL_WRITE
_READS = _Uses.LOCAL_READ | _Uses.GLOBAL_READ
_SPACES = {Space.LOCAL: _LOCAL, Space.UNKNOWN: _ALL, Space.SCRATCH: _NONE, Space.NONE: _NONE}


def needless_barriers(facts: Facts, messages: list[int]) -> tuple[list[int], list[int]]:
    """Returns barriers that their loop could lose all at once, and the local fences that go with them."""
    instructions, found, fences = facts.program.instructions, [], []
    if any(each.kind is Kind.MATRIX and len(each.sources) < 3 for each in instructions):
        return [], []  # Such an instruction reads its factors from local memory.
    for region, inside in _regions(facts, messages, Access.BARRIER):
        watched = _ALL if _shares_global_memory(facts, inside) else _LOCAL
        dividers = _always_run(
            facts, region, [index for index in inside if _is(facts, index, Access.BARRIER)]
        )
        places = [bisect_left(inside, index) for index in dividers]
        stretches = [
            inside[start:stop] for start, stop in zip([0, *places], [*places, len(inside)], strict=True)
        ]
        uses = [_joined(instructions, stretch) & watched for stretch in stretches]
        if region.depth:
            uses[0] = uses[-1] = uses[0] | uses[-1]
        needed = _needed(uses, wraps=region.depth > 0)
        for number, index in enumerate(dividers):
            if number not in needed:
                found.append(index)
                before = stretches[number][-1:]
                fences += [each for each in before if _is(facts, each, Access.FENCE, Space.LOCAL)]
    return found, fences


def _needed(uses: list[_Uses], wraps: bool) -> set[int]:
    """`uses` are those before each barrier, and after the last. What a dropped barrier let by is pending."""
    needed, pending = set[int](), uses[0]
    for _ in range(1 + 2 * wraps):
        for number, upcoming in enumerate(uses[1:]):
            if number in needed or _conflict(pending, upcoming):
                needed.add(number)
                pending = _NONE
            pending |= upcoming
    return needed


def _conflict(before: _Uses, after: _Uses) -> bool:
    return any(
        before & space and after & space and (before | after) & space & ~_READS for space in (_LOCAL, _GLOBAL)
    )


def needless_fences(facts: Facts, messages: list[int]) -> list[int]:
    """Returns the global fences of code that neither signals to other threads nor reads what they wrote."""
    found = []
    has_own_order = facts.machine and facts.machine.barrier_orders_global
    for region, inside in _regions(facts, messages, Access.FENCE):
        accesses = [index for index in inside if _uses(facts.program.instructions[index]) & _GLOBAL]
        signals = any(_is(facts, index, Access.ATOMIC) for index in accesses) or not steering_messages(
            facts.dependences, region
        ).isdisjoint(accesses if region.depth else ())
        if signals or (_shares_global_memory(facts, inside) and not (has_own_order and region.depth)):
            continue
        # A fence after the last access is the compiler's own, at the end of the thread.
        last = region.stop if region.depth else max(accesses, default=0)
        own = set(facts.flow.own_indices[region])
        found += [
            index
            for index in inside
            if index in own and index < last and _is(facts, index, Access.FENCE, Space.GLOBAL)
        ]
    return found


def _regions(facts: Facts, messages: list[int], access: Access) -> Iterator[tuple[Region, list[int]]]:
    """Yields each region that has such a message of its own, with all the messages inside it."""
    wanted = {index for index in messages if _is(facts, index, access)}
    for region, own in facts.flow.own_indices.items() if wanted else ():
        if not wanted.isdisjoint(own):
            yield region, messages[bisect_left(messages, region.start) : bisect_left(messages, region.stop)]


def _always_run(facts: Facts, region: Region, barriers: list[int]) -> list[int]:
    """Returns the region's own barriers that no branch inside it jumps over."""
    instructions, own = facts.program.instructions, set(facts.flow.own_indices[region]).intersection(barriers)
    found, skipped_to = [], 0
    for index in region.indices:
        each = instructions[index]
        if index in own and index >= skipped_to and not each.predicated:
            found.append(index)
        # A jump to a loop's last instruction is how Intel's code leaves it.
        skipped_to = max([skipped_to, *(target for target in each.targets if target < region.stop - 1)])
    return found


def _shares_global_memory(facts: Facts, inside: list[int]) -> bool:
    """True unless these messages are proven not to load what they store."""
    instructions, traffic = facts.program.instructions, facts.workload.traffic
    reads, writes = (
        [
            traffic[index].span if index in traffic else None
            for index in inside
            if _uses(instructions[index]) & use
        ]
        for use in (_Uses.GLOBAL_READ, _Uses.GLOBAL_WRITE)
    )
    if not (reads and writes) or None in reads + writes:
        return bool(reads and writes)
    ends = [end for span in writes for end in span or ()]
    low, high = min(ends), max(ends)
    return any(span and span[0] < high and low < span[1] for span in reads)


def _joined(instructions: list[Instruction], indices: list[int]) -> _Uses:
    uses = _NONE
    for index in indices:
        uses |= _uses(instructions[index])
    return uses


def _uses(instruction: Instruction) -> _Uses:
    message = instruction.message
    if not message or message.access in (Access.BARRIER, Access.FENCE, Access.END_OF_THREAD):
        return _NONE
    if message.access is Access.OTHER or (message.access is Access.LOAD and not instruction.writes):
        return _ALL  # It may be a copy that goes straight to local memory.
    space = _SPACES.get(message.space, _GLOBAL)
    if message.access is Access.ATOMIC:
        return space
    return space & (_READS if message.access is Access.LOAD else ~_READS)


def _is(facts: Facts, index: int, access: Access, space: Space | None = None) -> bool:
    message = facts.program.instructions[index].message
    return message is not None and message.access is access and space in (None, message.space)
