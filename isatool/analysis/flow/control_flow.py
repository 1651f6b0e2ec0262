"""Basic blocks and loops."""

from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from isatool.base.errors import InputError
from isatool.isa.model import Access, Instruction, Kind

_DEEPEST = 16


class Region(NamedTuple):
    """The instructions from `start` up to, but not including, `stop`."""

    start: int
    stop: int
    depth: int
    """1 for an outermost loop, and 0 for what is no loop."""
    innermost: bool

    @property
    def indices(self) -> range:
        return range(self.start, self.stop)


@dataclass(slots=True)
class BasicBlock:
    start: int
    stop: int
    successors: list[int] = field(default_factory=list)
    predecessors: list[int] = field(default_factory=list)
    loop: Region | None = None
    """The innermost loop around it."""

    @property
    def depth(self) -> int:
        return self.loop.depth if self.loop else 0


@dataclass(frozen=True, slots=True)
class ControlFlow:
    blocks: list[BasicBlock]
    loops: list[Region]
    """The loops in the order of their starts, each before those inside it."""
    parents: dict[Region, Region | None]
    whole: Region
    padding: int
    """Where the instructions start that only fill up the end of the binary, and never run."""
    own_indices: dict[Region, list[int]]
    """The instructions of the program and of each loop, less those of the loops inside it."""

    def blocks_in(self, region: Region) -> list[BasicBlock]:
        first, stop = (bisect_left(self.blocks, edge, key=lambda block: block.start) for edge in region[:2])
        return self.blocks[first:stop]


def control_flow(instructions: list[Instruction]) -> ControlFlow:
    """No edge falls through a gap, so what follows one starts afresh."""
    blocks = _blocks(instructions)
    loops, parents = _nest(_loop_spans(blocks))
    around: Region | None = None
    upcoming = loops[::-1]
    for block in blocks:
        while around and around.stop <= block.start:
            around = parents[around]
        while upcoming and upcoming[-1].start == block.start:
            around = upcoming.pop()
        block.loop = around
    whole = Region(0, len(instructions), 0, not loops)
    own: dict[Region, list[int]] = {region: [] for region in (whole, *loops)}
    for block in blocks:
        own[block.loop or whole] += range(block.start, block.stop)
    return ControlFlow(blocks, loops, parents, whole, _padding(instructions, blocks), own)


def _padding(instructions: list[Instruction], blocks: list[BasicBlock]) -> int:
    start = len(instructions)
    for number in range(len(blocks) - 1, 0, -1):
        body = instructions[blocks[number].start : start]
        idle = all(each.kind in (Kind.WAIT, Kind.BRANCH, Kind.MOVE) and not each.after_gap for each in body)
        if not idle or set(blocks[number].predecessors) - {number}:
            break
        start = blocks[number].start
    return start


def _ends_thread(instruction: Instruction) -> bool:
    message = instruction.message
    return message is not None and message.access is Access.END_OF_THREAD and not instruction.predicated


def _blocks(instructions: list[Instruction]) -> list[BasicBlock]:
    edges = {0, len(instructions)}
    for index, instruction in enumerate(instructions):
        if instruction.after_gap:
            edges.add(index)
        if instruction.targets or not instruction.falls_through or _ends_thread(instruction):
            edges.update(instruction.targets)
            edges.add(index + 1)
    blocks = [BasicBlock(start, stop) for start, stop in pairwise(sorted(edges))]
    numbers = {block.start: number for number, block in enumerate(blocks)}
    for number, block in enumerate(blocks):
        last = instructions[block.stop - 1]
        starts = set(last.targets)
        goes_on = last.falls_through and not _ends_thread(last)
        if goes_on and block.stop in numbers and not instructions[block.stop].after_gap:
            starts.add(block.stop)
        block.successors = sorted(numbers[start] for start in starts if start in numbers)
        for successor in block.successors:
            blocks[successor].predecessors.append(number)
    return blocks


def _loop_spans(blocks: list[BasicBlock]) -> list[tuple[int, int]]:
    """A jump back closes a loop only if its target leads to it: a block placed out of line does not."""
    stops: dict[int, int] = {}
    head_bits: dict[int, int] = {}
    reached_from: list[int] = []
    for number, block in enumerate(blocks):
        heads = 0
        for predecessor in block.predecessors:
            if predecessor < number:
                heads |= reached_from[predecessor]
            else:
                heads |= 1 << head_bits.setdefault(number, len(head_bits))
        reached_from.append(heads)
    for number, block in enumerate(blocks):
        for head in block.successors:
            idles = head == number and block.stop - block.start == 1
            if head <= number and reached_from[number] >> head_bits[head] & 1 and not idles:
                stops[blocks[head].start] = max(block.stop, stops.get(blocks[head].start, 0))
            elif head < number < min(block.predecessors, default=0):
                # This is the latch of a rotated inner loop, which is placed above that loop's body.
                last = max(block.predecessors)
                if reached_from[last] >> head_bits[head] & 1:
                    stops[blocks[head].start] = max(blocks[last].stop, stops.get(blocks[head].start, 0))
    return list(stops.items())


def _nest(spans: list[tuple[int, int]]) -> tuple[list[Region], dict[Region, Region | None]]:
    """Loops that overlap without nesting count as one."""
    nested: set[tuple[int, int]] = set()
    outermost: list[tuple[int, int]] = []
    for start, stop in sorted(spans, key=lambda span: (span[1], -span[0])):
        while outermost and outermost[-1][1] > start:
            earlier = outermost.pop()
            if earlier[0] < start:
                start = earlier[0]
                nested.remove(earlier)
        outermost.append((start, stop))
        nested.add((start, stop))
    ordered = sorted(nested, key=lambda span: (span[0], -span[1]))
    parents: dict[Region, Region | None] = {}
    around: list[Region] = []
    for position, (start, stop) in enumerate(ordered, 1):
        while around and around[-1].stop <= start:
            around.pop()
        if len(around) == _DEEPEST:
            raise InputError(f"The listing has loops nested over {_DEEPEST} deep, which is the limit.")
        innermost = position == len(ordered) or ordered[position][0] >= stop
        loop = Region(start, stop, len(around) + 1, innermost)
        parents[loop] = around[-1] if around else None
        around.append(loop)
    return list(parents), parents
