"""Each load's first use, and how much work lies between the two."""

from itertools import accumulate
from typing import NamedTuple

from isatool.analysis.dependences import Dependences, overlaps
from isatool.isa.model import Access, Instruction, Kind, Program, Space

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


def load_uses(program: Program, dependences: Dependences, uniform: set[int]) -> list[LoadUse]:
    """Prefetches, which return nothing, are left out."""
    instructions = program.instructions
    work_before = [0, *accumulate(each.kind is not Kind.WAIT for each in instructions)]
    gaps_up_to = list(accumulate(each.after_gap for each in instructions))
    loads = []
    for index, load in enumerate(instructions):
        message = load.message
        if not message or message.access is not Access.LOAD or not load.writes:
            continue
        consumers = dependences.consumers[index]
        uses = []
        for reader in consumers:
            if index in dependences.producers[reader]:
                if gaps_up_to[reader] == gaps_up_to[index]:
                    uses.append((work_before[reader] - work_before[index + 1], reader))
            elif gaps_up_to[(loop := dependences.carried[reader][index]).stop - 1] == gaps_up_to[loop.start]:
                to_end = work_before[loop.stop] - work_before[index + 1]
                uses.append((to_end + work_before[reader] - work_before[loop.start], reader))
        distance, first_use = min(uses, default=(None, None))
        loads.append(
            LoadUse(
                index,
                first_use,
                distance,
                uniform=index in uniform or None,
                broadcast=bool(consumers) and all(broadcasts(instructions[each], load) for each in consumers),
                block=message.block,
                space=message.space,
                registers=message.registers_returned or len(load.writes),
            )
        )
    return loads


def broadcasts(reader: Instruction, load: Instruction) -> bool:
    """Whether all that `reader` takes from the load's registers is one element for all lanes."""
    read = False
    for source in reader.sources:
        if overlaps(source.footprint, load.writes):
            if not source.broadcast:
                return False
            read = True
    return read
