"""How many general registers hold a value that is still needed, at each instruction."""

from collections import defaultdict
from collections.abc import Iterable

from isatool.analysis.flow.control_flow import ControlFlow
from isatool.isa.model import Footprint, Instruction, RegisterFile


class _RegisterBits:
    """Sets of register bytes as ints, with one bit for each group of bytes that is always used together."""

    def __init__(self, pieces: Iterable[tuple[int, int]]) -> None:
        masks = defaultdict(list)
        self._bits: dict[tuple[int, int], int] = {}
        for register, mask in pieces:
            self._bits[register, mask] = 0
            if register < RegisterFile.ACCUMULATOR:
                masks[register].append(mask)
        self._top = self._rest = position = 0
        self.whole: dict[int, int] = {}
        for register, used in masks.items():
            groups = _groups(used)
            for mask in used:
                bits = sum(1 << place for place, group in enumerate(groups) if group & mask)
                self._bits[register, mask] = bits << position
            self.whole[register] = (1 << len(groups)) - 1 << position
            self._rest |= (1 << len(groups) - 1) - 1 << position
            position += len(groups)
            self._top |= 1 << position - 1

    def of(self, footprint: Footprint) -> int:
        return sum(map(self._bits.__getitem__, footprint))

    def count_registers(self, bits: int) -> int:
        # The addition carries any lower bit of a register into its top bit.
        return (((bits & self._rest) + self._rest | bits) & self._top).bit_count()


def _groups(masks: list[int]) -> list[int]:
    groups = [-1]
    for mask in masks:
        groups = [part for group in groups for part in (group & mask, group & ~mask) if part]
    return groups


def live_registers(
    instructions: list[Instruction], flow: ControlFlow, conditional_writes: set[int]
) -> list[int]:
    """Returns the greater of the counts just before and just after each instruction.

    A byte counts only where some path has given it a value. Otherwise a predicated or partial write,
    which ends no earlier value's life, would keep its register alive back to the program's start.
    """
    bits = _RegisterBits({piece for each in instructions for piece in each.reads + each.writes})
    reads = [bits.of(each.reads) for each in instructions]
    writes = [bits.of(each.writes) for each in instructions]
    kills = list(writes)
    for index in conditional_writes:
        kills[index] = 0

    inputs = written_so_far = 0
    needs, ends, defines = [], [], []
    for block in flow.blocks:
        needed = killed = written = 0
        for index in range(block.start, block.stop):
            if instructions[index].message:
                reads[index] &= ~_padding(instructions[index], written, bits)
            needed |= reads[index] & ~killed
            inputs |= reads[index] & ~(written | written_so_far)
            killed |= kills[index]
            written |= writes[index]
        written_so_far |= written
        needs.append(needed)
        ends.append(killed)
        defines.append(written)

    successors = [block.successors for block in flow.blocks]
    predecessors = [block.predecessors for block in flow.blocks]
    numbers = range(len(flow.blocks))
    live_out = _flow(numbers[::-1], successors, needs, ends, 0)
    defined_in = _flow(numbers, predecessors, defines, [0] * len(numbers), inputs)

    counts = [0] * len(instructions)
    for block, live, defined in zip(flow.blocks, live_out, defined_in, strict=True):
        defined_before = []
        for index in range(block.start, block.stop):
            defined_before.append(defined)
            defined |= writes[index]
        after = bits.count_registers(live & defined)
        for index in reversed(range(block.start, block.stop)):
            live = (live & ~kills[index] | reads[index]) & defined_before.pop()
            before = bits.count_registers(live)
            counts[index] = before if before > after else after
            after = before
    return counts


def _padding(message: Instruction, written: int, bits: _RegisterBits) -> int:
    """A payload is sent in whole registers. Of one that this block filled in part, the rest is junk."""
    registers = (bits.whole.get(register, 0) for register, _ in message.reads)
    return sum(whole & ~written for whole in registers if whole & written)


def _flow(
    order: range, sources: list[list[int]], adds: list[int], removes: list[int], base: int
) -> list[int]:
    """For each block, the union of what flows into it from its `sources`, once that settles."""
    arriving = [base] * len(order)
    changed = True
    while changed:
        changed = False
        for number in order:
            union = base
            for source in sources[number]:
                union |= arriving[source] & ~removes[source] | adds[source]
            changed |= union != arriving[number]
            arriving[number] = union
    return arriving
