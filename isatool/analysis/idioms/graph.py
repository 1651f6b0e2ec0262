"""A program as a graph of neutral operations, with the questions that idioms ask of it."""

import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from functools import cached_property
from heapq import heapify, heappop, heappush

from isatool.analysis.flow.control_flow import ControlFlow, Region
from isatool.analysis.flow.dependences import Dependences
from isatool.analysis.flow.roles import Role
from isatool.isa.dialects import OPERATIONS
from isatool.isa.model import Access, Instruction, Kind, Operand, Program, Space
from isatool.isa.operations import Operation

Value = frozenset[int]
"""The instructions that may have written an operand."""

COMPARISONS = (Operation.COMPARE, Operation.COMPARE_WIDE)
PLAIN_PRODUCTS = (Operation.MULTIPLY, Operation.MULTIPLY_ADD)
PRODUCTS = (*PLAIN_PRODUCTS, Operation.MULTIPLY_HIGH, Operation.MULTIPLY_WIDE)
_BITS = re.compile(r"0x[\da-f]{8}", re.IGNORECASE)
_MOST_COPIES = 4


def is_float(type: str) -> bool:
    return "f" in type


def result_type(instruction: Instruction) -> str:
    return instruction.destination.type if instruction.destination else ""


def source_type(instruction: Instruction) -> str:
    return instruction.sources[0].type if instruction.sources else ""


def factors(instruction: Instruction) -> tuple[Operand, ...]:
    has_addend = instruction.kind is Kind.MAD and len(instruction.sources) > 2
    return instruction.sources[1:3] if has_addend else instruction.sources[:2]


class Graph:
    """Instructions are named by their index."""

    def __init__(self, program: Program, flow: ControlFlow, dependences: Dependences, roles: list[Role]):
        self.program, self.flow, self.dependences, self.roles = program, flow, dependences, roles
        self.instructions = program.instructions
        self.consumers = dependences.consumers
        self.writers = dependences.writers

    @cached_property
    def operations(self) -> list[Operation]:
        program, operation = self.program, OPERATIONS[self.program.dialect]
        return [operation(each, program) for each in self.instructions]

    @cached_property
    def _by_operation(self) -> dict[Operation, list[int]]:
        found = defaultdict(list)
        for index, operation in enumerate(self.operations):
            found[operation].append(index)
        return found

    @cached_property
    def loops(self) -> list[Region | None]:
        """The innermost loop around each instruction."""
        return [block.loop for block in self.flow.blocks for _ in range(block.start, block.stop)]

    @cached_property
    def subroutines(self) -> dict[int, range]:
        """By call, the code that it runs."""
        returns = self.doing(Operation.RETURN)
        found = {}
        for call in self.doing(Operation.CALL):
            for start in self.instructions[call].targets[:1]:
                if end := next((each for each in returns if each >= start), None):
                    found[call] = range(start, end + 1)
        return found

    @cached_property
    def staged(self) -> set[int]:
        """What makes the data that is stored in local memory. Constants, such as padding, are left out."""
        stored = [
            writer
            for index, each in enumerate(self.instructions)
            if each.message and (each.message.access, each.message.space) == (Access.STORE, Space.LOCAL)
            for data in each.sources[1:2]
            for writer in self.value(index, data)
        ]
        return {each for each in self.origins(stored) if not self.is_invariant(each)}

    def doing(self, *operations: Operation) -> list[int]:
        return sorted(index for each in operations for index in self._by_operation.get(each, ()))

    def value(self, reader: int, operand: Operand) -> Value:
        return frozenset(self.dependences.writers_of(reader, operand.footprint))

    def inputs(self, reader: int) -> list[Value]:
        """Returns the values of the sources that are numbers, and may differ between lanes."""
        found = []
        for source in self.instructions[reader].sources:
            if source.footprint and source.type and not source.broadcast:
                value = self.value(reader, source)
                if not (value and all(map(self.is_invariant, value))):
                    found.append(value)
        return found

    def is_invariant(self, index: int) -> bool:
        """True for a copy of a constant or of an argument."""
        instruction = self.instructions[index]
        return instruction.kind is Kind.MOVE and all(
            each.broadcast or (each.immediate is not None and not each.per_lane_immediate)
            for each in instruction.sources
        )

    def constant(self, reader: int, operand: Operand) -> float | None:
        """Returns an immediate, or a register that holds one, with an integer's bits read as a float."""
        if operand.immediate is None:
            if len(writers := self.dependences.writers_of(reader, operand.footprint)) != 1:
                return None
            if self.operations[writers[0]] is not Operation.COPY:
                return None
            operand = self.instructions[writers[0]].sources[0]
        if operand.immediate is None or operand.type.endswith("64"):
            return None
        try:
            if not is_float(operand.type):
                bits = int(operand.immediate)
            elif written := _BITS.match(operand.text):
                bits = int(written[0], 16)
            else:
                return float(operand.immediate)
        except ValueError:
            return None
        return float(struct.unpack("<f", struct.pack("<I", bits & 0xFFFFFFFF))[0])

    def origins(self, writers: Iterable[int]) -> set[int]:
        """Returns the instructions that made a value, before it was copied."""
        found = set(writers)
        for _ in range(_MOST_COPIES):
            copies = {
                each for each in found if self.operations[each] is Operation.COPY and self.writers(each)
            }
            if not copies:
                break
            found = (found - copies).union(*map(self.writers, copies))
        return found

    def ancestors(self, starts: Iterable[int], depth: int, passes: Callable[[int], bool]) -> set[int]:
        """Returns the starts and what feeds them. The search goes on only behind what `passes`."""
        return _search(starts, self.writers, depth, passes)

    def descendants(self, starts: Iterable[int], depth: int, passes: Callable[[int], bool]) -> set[int]:
        return _search(starts, self.consumers.__getitem__, depth, passes)

    def computes(self, index: int) -> bool:
        return self.instructions[index].kind not in (Kind.SEND, Kind.BRANCH, Kind.WAIT)

    def serving_only(self, served: Set[int], may_go: Callable[[int], bool]) -> set[int]:
        """Returns `served`, and the arithmetic that `may_go` and whose results go nowhere else."""
        found = set(served)
        pending = [-writer for index in served for writer in self.writers(index)]
        heapify(pending)
        seen = set()
        while pending:
            index = -heappop(pending)
            if index in seen or index in found or not (self.computes(index) and may_go(index)):
                continue
            seen.add(index)
            if all(each in found or each == index for each in self.consumers[index]):
                found.add(index)
                for writer in self.writers(index):
                    heappush(pending, -writer)
        return found


def _search(
    starts: Iterable[int],
    neighbours: Callable[[int], Iterable[int]],
    depth: int,
    passes: Callable[[int], bool],
) -> set[int]:
    found = set(starts)
    front = found
    for _ in range(depth):
        front = {each for index in front if passes(index) for each in neighbours(index)} - found
        if not front:
            break
        found = found | front
    return found
