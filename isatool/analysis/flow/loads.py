"""Each load's first use, and how much work lies between the two."""

from collections import Counter
from collections.abc import Iterable, Set
from itertools import accumulate
from typing import NamedTuple

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.dependences import Dependences, overlaps
from isatool.isa.model import Access, Instruction, Kind, Program, Space
from isatool.results.evidence.common import LoadGroup

AT_ONCE = 2
"""A load is waited on at once if no more instructions than this come before its first use."""


class LoadUse(NamedTuple):
    index: int  # type: ignore[assignment]
    first_use: int | None
    """None if the listing shows none, or only across a gap."""
    distance: int | None
    """Instructions between the two, without those that only wait."""
    uniform: bool | None
    """True on proof that all lanes read one address."""
    broadcast: bool
    """The data is read, and only ever one element for all lanes."""
    block: bool
    space: Space
    registers: int

    @property
    def waited_on_at_once(self) -> bool:
        return self.distance is not None and self.distance <= AT_ONCE


def load_uses(
    program: Program, dependences: Dependences, uniform: set[int], skipped: Set[int] = frozenset()
) -> list[LoadUse]:
    """Prefetches, which return nothing, are left out. What is in `skipped` is neither a use nor work."""
    instructions = program.instructions
    works = (each.kind is not Kind.WAIT and index not in skipped for index, each in enumerate(instructions))
    work_before = [0, *accumulate(works)]
    gaps_up_to = list(accumulate(each.after_gap for each in instructions))
    loads = []
    for index, load in enumerate(instructions):
        message = load.message
        if not message or message.access is not Access.LOAD or not load.writes:
            continue
        consumers = [each for each in dependences.consumers[index] if each not in skipped]
        uses = []
        for reader in consumers:
            if index in dependences.producers[reader]:
                if gaps_up_to[reader] == gaps_up_to[index]:
                    uses.append((work_before[reader] - work_before[index + 1], reader))
            elif gaps_up_to[(loop := dependences.carried[reader][index]).stop - 1] == gaps_up_to[loop.start]:
                to_end = work_before[loop.stop] - work_before[index + 1]
                uses.append((to_end + work_before[reader] - work_before[loop.start], reader))
        distance, first_use = min(uses, default=(None, None))
        # A predicated write depends on what it overwrites, without reading it.
        readers = [
            instructions[each] for each in consumers if overlaps(instructions[each].reads, load.writes)
        ]
        loads.append(
            LoadUse(
                index,
                first_use,
                distance,
                uniform=index in uniform or None,
                broadcast=bool(readers) and all(broadcasts(each, load) for each in readers),
                block=message.block,
                space=message.space,
                registers=message.registers_returned or len(load.writes),
            )
        )
    return loads


def grouped(loads: Iterable[LoadUse]) -> list[LoadGroup]:
    shapes = Counter((load.space, load.block, load.registers) for load in loads)
    return [
        LoadGroup(count=count, space=space.value, block=block, registers=registers)
        for (space, block, registers), count in shapes.most_common()
    ]


def most_in_flight(loads: list[LoadUse], region: Region) -> int:
    """Returns the most of a region's loads that are issued, and not yet used, at one time."""
    changes = []
    for load in loads:
        if load.index in region.indices:
            first_use = region.stop if load.first_use is None else load.first_use
            changes += [(load.index, 1), (first_use, -1)]
            if first_use <= load.index:
                changes.append((region.start - 1, 1))
    return max(accumulate(change for _, change in sorted(changes)), default=0)


def broadcasts(reader: Instruction, load: Instruction) -> bool:
    """True if all that `reader` takes from the load's registers is one element for all lanes."""
    read = False
    for source in reader.sources:
        if overlaps(source.footprint, load.writes):
            if not source.broadcast:
                return False
            read = True
    return read
