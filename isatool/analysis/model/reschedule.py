"""A better order for a region's instructions, with values renamed and within a register budget.

A list scheduler works on one basic block at a time. It issues loads and their addresses as early as
it can, and fills the waits with whatever is ready. The listing's order is always open to it, and an
instruction goes ahead of its turn only if its result fits at every place that it passes. So the
budget holds by construction. Registers count as interchangeable.
"""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import ceil, inf
from typing import NamedTuple

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.dependences import Dependences, may_be_anywhere
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timeline import MIDDLE, Step
from isatool.analysis.model.timing import Timing
from isatool.isa.model import Access, Instruction, Kind, Message, RegisterFile, Space

# Buffers and images may alias one another, for all that a listing tells.
_MEMORIES = ("buffers", "local", "scratch")
_MEMORIES_OF = {Space.LOCAL: ("local",), Space.SCRATCH: ("scratch",), Space.UNKNOWN: _MEMORIES}
_MOVES_DATA = (Access.LOAD, Access.STORE, Access.ATOMIC)


_FARTHEST_MOVE = 400
_URGENT_TRIED, _OTHERS_TRIED = 4, 12


class Schedule(NamedTuple):
    order: list[int]
    """Instructions that only wait are left out, since their marks belong to the old order."""
    peak_registers: int
    limited_by_registers: bool
    """Whether a load was kept from going earlier for lack of registers."""


def reschedule(
    facts: Facts,
    region: Region,
    timings: Sequence[Timing],
    pressure: Sequence[float],
    sizes: Mapping[int, int],
    budget: float,
) -> Schedule:
    """`pressure` is the live registers at each instruction, and `sizes` overrides those of some results."""
    instructions = facts.program.instructions
    order: list[int] = []
    peak, limited_by_registers = 0.0, False
    edges = [block.start for block in facts.flow.blocks_in(region) if block.start > region.start]
    for start, stop in zip([region.start, *edges], [*edges, region.stop], strict=True):
        block = [
            index for index in facts.ran(range(start, stop)) if instructions[index].kind is not Kind.WAIT
        ]
        scheduler = _Scheduler(facts, block, timings, [pressure[index] for index in block], sizes, budget)
        order += scheduler.run()
        peak, limited_by_registers = (
            max(peak, scheduler.peak),
            limited_by_registers or scheduler.limited_by_registers,
        )
    return Schedule(order, ceil(peak), limited_by_registers)


def _result_size(instruction: Instruction, register_bytes: int) -> float:
    """Returns the registers that a result needs. A partial update of one that it also reads needs none."""
    size = 0.0
    for register, mask in instruction.writes:
        if register < RegisterFile.ACCUMULATOR:
            share = mask.bit_count() / register_bytes
            if share == 1 or all(register != read for read, _ in instruction.reads):
                size += share
    return size


class _Scheduler:
    """Schedules one block. Instructions are named by their position in it."""

    def __init__(
        self,
        facts: Facts,
        block: list[int],
        timings: Sequence[Timing],
        pressure: list[float],
        sizes: Mapping[int, int],
        budget: float,
    ) -> None:
        dependences, program = facts.dependences, facts.program
        body = [program.instructions[index] for index in block]
        position = {index: place for place, index in enumerate(block)}
        self.block, self.pressure, self.budget = block, pressure, budget
        self.timings = [timings[index] for index in block]
        self.sizes = [
            sizes.get(index) or _result_size(each, program.register_bytes)
            for index, each in zip(block, body, strict=True)
        ]
        self.in_turn = [waits_for_all_before(each) for each in body]
        self.inputs = [
            [position[each] for each in dependences.producers[i] if each in position] for i in block
        ]

        self.followers: list[list[int]] = [[] for _ in block]
        self.blockers = []
        for place, before in enumerate(must_follow(block, dependences).values()):
            self.blockers.append(len(before))
            for index in before:
                self.followers[position[index]].append(place)

        # A value is named by its writer; the one from the last pass by that position's complement.
        self.values = [
            inputs + [~position[each] for each in dependences.carried.get(index, ()) if each in position]
            for index, inputs in zip(block, self.inputs, strict=True)
        ]
        self.unread = Counter(value for values in self.values for value in values)
        for place, index in enumerate(block):
            if len(dependences.consumers[index]) > self.unread[place]:
                self.unread[place] += 1  # Also read after the block, so never freed in it.

        self.urgency = self._urgencies(body)
        self.urgent: list[tuple[float, int]] = []
        self.others: list[int] = []
        self.available = [0] * len(block)
        self.done = [0] * len(block)
        self.issued = [False] * (len(block) + 1)
        self.turn = self.clock = 0
        self.peak = 0.0
        self.limited_by_registers = False

    def run(self) -> list[int]:
        for place, blockers in enumerate(self.blockers):
            if not blockers:
                self._release(place)
        order = []
        while self.turn < len(self.block):
            place = self._choose()
            self._issue(place)
            order.append(self.block[place])
        return order

    def _urgencies(self, body: list[Instruction]) -> list[float]:
        urgency = [inf] * len(body)
        for place in reversed(range(len(body))):
            message = body[place].message
            if message and message.access is Access.LOAD:
                urgency[place] = place
            if urgency[place] < inf:
                for producer in self.inputs[place]:
                    urgency[producer] = min(urgency[producer], urgency[place])
        return urgency

    def _release(self, place: int) -> None:
        self.available[place] = max([self.done[producer] for producer in self.inputs[place]], default=0)
        if self.in_turn[place]:
            return
        if self.urgency[place] < inf:
            insort(self.urgent, (self.urgency[place], place))
        else:
            insort(self.others, place)

    def _choose(self) -> int:
        """Returns the first that can issue now, or else the one that can issue soonest."""
        best, available, clock = self.turn, self.available, self.clock
        reserved, horizon = 0.0, len(self.block)
        for _, place in self.urgent[:_URGENT_TRIED]:
            if not self._fits(place, reserved):
                # Addresses for later loads would only take up what this one is waiting for.
                self.limited_by_registers |= place - self.turn <= _FARTHEST_MOVE
                horizon = place
                break
            if available[place] <= clock:
                return place
            if available[place] < available[best]:
                best = place
            if place != self.turn:
                reserved += max(self._growth(place), 0)
        if available[self.turn] <= clock:
            return self.turn
        for place in self.others[:_OTHERS_TRIED]:
            if available[place] < available[best] and self._fits(place, reserved if place < horizon else inf):
                best = place
                if available[place] <= clock:
                    break
        return best

    def _growth(self, place: int) -> float:
        growth = self.sizes[place]
        for value in self.values[place]:
            if self.unread[value] == 1:
                growth -= self.sizes[value if value >= 0 else ~value]
        return growth

    def _fits(self, place: int, reserved: float) -> bool:
        """`reserved` is kept for more urgent instructions whose inputs are on their way."""
        if place - self.turn > _FARTHEST_MOVE:
            return False
        if place == self.turn or (growth := self._growth(place)) <= 0:
            return True
        return max(self.pressure[self.turn : place]) + growth <= self.budget - reserved

    def _issue(self, place: int) -> None:
        passed = slice(self.turn, place)
        if place > self.turn and (growth := self._growth(place)):
            self.pressure[passed] = [live + growth for live in self.pressure[passed]]
        self.peak = max(self.peak, self.pressure[self.turn])
        if not self.in_turn[place]:
            if self.urgency[place] < inf:
                self.urgent.remove((self.urgency[place], place))
            else:
                self.others.remove(place)
        timing = self.timings[place]
        self.clock = max(self.clock, self.available[place]) + timing.issue
        self.done[place] = self.clock + timing.latency[MIDDLE]
        for value in self.values[place]:
            self.unread[value] -= 1
        for follower in self.followers[place]:
            self.blockers[follower] -= 1
            if not self.blockers[follower]:
                self._release(follower)
        self.issued[place] = True
        while self.issued[self.turn]:
            self.turn += 1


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


def renamed_steps(dependences: Dependences, order: list[int], tokens: int | None) -> list[Step]:
    """Gives the scoreboard's view of a new order: true dependences, and waits that no allocation removes."""
    steps = []
    replying: list[int] = []
    unfenced: list[int] = []
    last_fence: list[int] = []
    loaded_by: dict[int, int] = {}
    for index in order:
        instruction = dependences.instructions[index]
        waits = list(dependences.writers(index))
        # Two arms of a branch that feed one reader must use the same registers.
        for load in {loaded_by.pop(register) for register, _ in instruction.writes if register in loaded_by}:
            if not set(dependences.consumers[load]).isdisjoint(dependences.consumers[index]):
                waits.append(load)
        if instruction.message:
            waits += last_fence
            if instruction.message.access in (Access.FENCE, Access.BARRIER):
                waits += unfenced
                last_fence, unfenced = [index], []
            else:
                unfenced.append(index)
            if instruction.writes:
                if tokens and len(replying) >= tokens:
                    waits.append(replying[-tokens])
                replying.append(index)
                loaded_by.update((register, index) for register, _ in instruction.writes)
        steps.append(Step(index, waits, [index], []))
    return steps
