"""Which instruction's result each instruction reads, byte by byte, along the control flow."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from isatool.analysis.flow.control_flow import BasicBlock, ControlFlow, Region
from isatool.isa.model import Footprint, Instruction, Operand, Program, RegisterFile, file_of

_UNKNOWN = -1
_MOST_WRITERS = 4
"""Where paths join, older writers of the same bytes count as unknown, which keeps the work linear."""

_Writers = tuple[tuple[int, int], ...]
"""Pairs of an instruction and the bytes of one register that may still hold its result."""
_State = dict[int, _Writers]


class _OuterRead(NamedTuple):
    """Bytes read in a loop and written before it, which a later pass may find rewritten."""

    reader: int
    register: int
    mask: int
    writer: int


def overlaps(first: Footprint, second: Footprint) -> bool:
    for register, mask in first:
        for same, other in second:
            if same == register and mask & other:
                return True
    return False


def may_be_anywhere(operand: Operand) -> bool:
    """True for an indirect operand whose dialect could not tell which registers it stays within."""
    return operand.indirect and all(register >= RegisterFile.ACCUMULATOR for register, _ in operand.footprint)


@dataclass(frozen=True)
class Dependences:
    instructions: list[Instruction]
    producers: list[tuple[int, ...]]
    """For each instruction, the earlier ones whose results it may read."""
    carried: dict[int, dict[int, Region]]
    """For each reader, the writers whose results come round a loop, each with the outermost such loop."""
    consumers: list[list[int]]
    """For each instruction, those that may read its result."""
    unknown: dict[int, list[tuple[int, int]]]
    """For each reader, the bytes that may come from outside the listing or from across a gap."""
    conditional_writes: set[int]
    """Writes that may not happen. They count as reading what they overwrite."""

    def writers(self, reader: int) -> tuple[int, ...]:
        carried = self.carried.get(reader)
        return (*self.producers[reader], *carried) if carried else self.producers[reader]

    def writers_of(self, reader: int, footprint: Footprint) -> list[int]:
        """Returns the writers that feed one operand."""
        return [each for each in self.writers(reader) if overlaps(self.instructions[each].writes, footprint)]

    @cached_property
    def first_argument_register(self) -> int:
        """In Intel's payload, the arguments follow r0 and the lanes' numbers, which grow with the width."""
        return min(
            source.footprint[0][0]
            for index, instruction in enumerate(self.instructions)
            for source in instruction.sources
            if source.broadcast
            and source.footprint
            and source.footprint[0][0]
            and not self.writers_of(index, source.footprint)
        )


def dependences(program: Program, flow: ControlFlow) -> Dependences:
    return _Tracer(program, flow).trace()


def _latest(writers: set[tuple[int, int]]) -> _Writers:
    if len(writers) <= _MOST_WRITERS:
        return tuple(writers)
    kept = []
    seen: dict[int, int] = {}
    for writer, mask in sorted(writers, reverse=True):
        seen[mask] = count = seen.get(mask, 0) + 1
        if count <= _MOST_WRITERS + 1:
            kept.append((writer if count <= _MOST_WRITERS else _UNKNOWN, mask))
    return tuple(kept)


def _is_always_true(comparison: Instruction) -> bool:
    """True for an integer compared with itself, by which a compiler sets a flag in every live lane."""
    if comparison.condition != "eq" or comparison.predicated or len(comparison.sources) != 2:
        return False
    first, second = comparison.sources
    return comparison.opcode == "cmp" and first == second and first.type.startswith(("s", "u"))


class _Tracer:
    """One pass in listing order. A loop's back edge is settled when its end is reached."""

    def __init__(self, program: Program, flow: ControlFlow) -> None:
        instructions = program.instructions
        self.whole_register = (1 << program.register_bytes) - 1
        self.untouched: _Writers = ((_UNKNOWN, self.whole_register),)
        self.flow = flow
        self.found = Dependences(instructions, [], {}, [[] for _ in instructions], {}, set())
        self.exits: list[_State] = []
        self.loop_ends: dict[Region, _State] = {}
        self.outer_reads: dict[Region, list[_OuterRead]] = {loop: [] for loop in flow.loops}

    def trace(self) -> Dependences:
        for number, block in enumerate(self.flow.blocks):
            state = self._on_entry(number, block)
            self._follow(block, state)
            self.exits.append(state)
            loop = block.loop
            while loop and loop.stop == block.stop:
                self._close(loop)
                loop = self.flow.parents[loop]
        return self.found

    def _on_entry(self, number: int, block: BasicBlock) -> _State:
        states: list[_State] = []
        for predecessor in block.predecessors:
            if predecessor < number:
                states.append(self.exits[predecessor])
                # An exit may be taken on any pass, so it sees all that the loop writes.
                left = self.flow.blocks[predecessor].loop
                while left and left.stop <= block.start:
                    states.append(self.loop_ends[left])
                    left = self.flow.parents[left]
            elif not block.loop or block.loop.start != block.start:
                states.append({})
        if number == 0 or not states:
            states.append({})
        return self._merge(list({id(state): state for state in states}.values()))

    def _merge(self, states: list[_State]) -> _State:
        first = states[0]
        pooled: dict[int, set[tuple[int, int]]] = {}
        for state in states[1:]:
            differing = [register for register, theirs in state.items() if first.get(register) is not theirs]
            for register in (*differing, *first.keys() - state.keys()):
                ours, theirs = first.get(register, self.untouched), state.get(register, self.untouched)
                pooled.setdefault(register, set()).update(ours, theirs)
        return first | {register: _latest(writers) for register, writers in pooled.items()}

    def _follow(self, block: BasicBlock, state: _State) -> None:
        found = self.found
        loop_start = block.loop.start if block.loop else 0
        for index in range(block.start, block.stop):
            instruction = found.instructions[index]
            reads = instruction.reads
            if instruction.predicated and instruction.writes and self._is_conditional(instruction, state):
                found.conditional_writes.add(index)
                reads += instruction.writes
            producers = set()
            for register, mask in reads:
                for writer, written in state.get(register, self.untouched):
                    if written & mask:
                        if writer < loop_start:
                            self._note_outer(block.loop, _OuterRead(index, register, written & mask, writer))
                        producers.add(writer)
            producers.discard(_UNKNOWN)
            found.producers.append(tuple(producers))
            for writer in producers:
                found.consumers[writer].append(index)
            for register, mask in instruction.writes:
                writers = [(index, mask)]
                if mask != self.whole_register:
                    earlier = state.get(register, self.untouched)
                    writers += [(writer, written & ~mask) for writer, written in earlier if written & ~mask]
                state[register] = tuple(writers)

    def _is_conditional(self, instruction: Instruction, state: _State) -> bool:
        if any(file_of(register) is RegisterFile.FLAG for register, _ in instruction.writes):
            return True
        deciders = [
            writer
            for register, mask in instruction.reads
            if file_of(register) is RegisterFile.FLAG
            for writer, written in state.get(register, self.untouched)
            if written & mask
        ]
        return not deciders or not all(
            writer != _UNKNOWN and _is_always_true(self.found.instructions[writer]) for writer in deciders
        )

    def _note_outer(self, loop: Region | None, read: _OuterRead) -> None:
        if read.writer == _UNKNOWN:
            self.found.unknown.setdefault(read.reader, []).append((read.register, read.mask))
        if loop:
            self.outer_reads[loop].append(read)

    def _close(self, loop: Region) -> None:
        blocks = self.flow.blocks
        jumps = self.flow.blocks_in(loop)[0].predecessors
        latches = {number for number in jumps if blocks[number].start in loop.indices}
        state = self._merge([self.exits[number] for number in latches | {len(self.exits) - 1}])
        self.loop_ends[loop] = state
        found, parent = self.found, self.flow.parents[loop]
        for read in self.outer_reads.pop(loop):
            for writer, written in state.get(read.register, self.untouched):
                if writer == _UNKNOWN and written & read.mask and read.writer != _UNKNOWN:
                    found.unknown.setdefault(read.reader, []).append((read.register, read.mask))
                elif writer >= loop.start and written & read.mask:
                    carried = found.carried.setdefault(read.reader, {})
                    if writer not in carried and writer not in found.producers[read.reader]:
                        found.consumers[writer].append(read.reader)
                    carried[writer] = loop
            if parent and read.writer < parent.start:
                self.outer_reads[parent].append(read)
