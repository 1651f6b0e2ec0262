"""A program as a graph of values, with no register names left in it."""

import re
from dataclasses import dataclass
from functools import cache

from isatool.analysis.analyse import Analysis
from isatool.isa.model import Access, Instruction, Kind, Operand, Program

Edge = tuple[int, int, int]
"""The instruction at the other end, the component of a load that is read, and the operand's slot."""

_COMMUTATIVE = re.compile(r"(?:^|[_.])[dfhi]?(?:add|mul|and|x?or|min|max)", re.IGNORECASE)


@dataclass(slots=True)
class DataFlow:
    """Lists by instruction. Labels are hashes, good only for comparing within one process."""

    operation: list[int]
    """What it does, as coarsely as two compilers can be expected to agree: `a float mad`, `a local load`."""
    detail: list[int]
    """All that it says but for registers, scoreboard marks and the order of interchangeable operands."""
    inputs: list[list[Edge]]
    """Where its operands are made, seen through copies."""
    users: list[list[Edge]]
    is_message: list[bool]


def data_flow(analysis: Analysis) -> DataFlow:
    program, dependences = analysis.program, analysis.dependences
    instructions = program.instructions
    is_load = [each.message is not None and each.message.access is Access.LOAD for each in instructions]
    flow = DataFlow(
        [], [], [], [[] for _ in instructions], [each.message is not None for each in instructions]
    )
    written = [dict(each.writes) for each in instructions]
    copied: dict[int, tuple[int, int]] = {}

    for index, instruction in enumerate(instructions):
        slots = _slots(instruction.opcode, instruction.kind is Kind.MAD, len(instruction.sources))
        writers = sorted(dependences.writers(index))
        edges: list[Edge] = []
        shapes = 0
        for slot, source in zip(slots, instruction.sources, strict=True):
            if source.footprint or source.immediate:
                shapes += hash((slot, source.immediate or source.type, source.broadcast, source.modifier))
            for writer in writers:
                masks = written[writer]
                for register, mask in source.footprint:
                    if mask & masks.get(register, 0):
                        if writer in copied:
                            edges.append((*copied[writer], slot))
                        else:
                            part = _component(program, instructions[writer], source) if is_load[writer] else 0
                            edges.append((writer, part, slot))
                        break
        if len(edges) == 1 and edges[0][0] < index and _is_copy(instruction):
            copied[index] = edges[0][:2]
        for writer, part, slot in edges:
            flow.users[writer].append((index, part, slot))
        flow.inputs.append(edges)
        operation = _operation(instruction)
        flow.operation.append(operation)
        # Dialects give a wait different widths and masks.
        is_wait = instruction.kind is Kind.WAIT
        flow.detail.append(
            operation if is_wait else hash((operation, shapes, _attributes(program, instruction)))
        )
    return flow


def ancestry(flow: DataFlow, labels: list[int], scopes: list[int], *, with_addresses: bool) -> list[int]:
    """Hashes each instruction's label with all that its operands are made from in its scope.

    Compilers seldom agree on address arithmetic, so a message's address can be left out.
    """
    hashes: list[int] = []
    for index, edges in enumerate(flow.inputs):
        scope, parents = scopes[index], 0
        first_slot = 1 if flow.is_message[index] and not with_addresses else 0
        for writer, part, slot in edges:
            if writer < index and scopes[writer] == scope and slot >= first_slot:
                parents += hash((hashes[writer], part))
        hashes.append(hash((labels[index], scope, parents)))
    return hashes


def descent(flow: DataFlow, labels: list[int], scopes: list[int]) -> list[int]:
    """Hashes each instruction's label with all that is made from its result in its scope."""
    hashes = [0] * len(labels)
    for index in reversed(range(len(labels))):
        scope, children = scopes[index], 0
        for user, part, _ in flow.users[index]:
            if user > index and scopes[user] == scope:
                children += hash((hashes[user], part))
        hashes[index] = hash((labels[index], scope, children))
    return hashes


@cache
def _slots(opcode: str, is_mad: bool, sources: int) -> tuple[int, ...]:
    """Operands that can be swapped share a slot."""
    if is_mad:
        return tuple(min(position, 1) for position in range(sources))
    return (0,) * sources if _COMMUTATIVE.search(opcode) else tuple(range(sources))


def _component(program: Program, load: Instruction, source: Operand) -> int:
    """Returns the 32-bit element of each address's data at which an operand starts."""
    register, mask = source.footprint[0]
    first, first_mask = load.writes[0]
    # Scalar registers are smaller than the program's others, so the size is read off the load itself.
    offset = (register - first) * first_mask.bit_length() + (mask & -mask).bit_length() - 1
    once = load.message is not None and load.message.block
    return offset // 4 if once else offset // max(4 * load.width, program.register_bytes)


def _is_copy(instruction: Instruction) -> bool:
    return (
        instruction.kind is Kind.MOVE
        and instruction.destination is not None
        and len(instruction.sources) == 1
        and instruction.sources[0].type == instruction.destination.type
        and not (instruction.sources[0].modifier or instruction.sources[0].indirect or instruction.condition)
    )


def _operation(instruction: Instruction) -> int:
    """Hashes the operation. The upper half of a split instruction counts as a different one."""
    upper_half = instruction.lane_offset > 0
    if message := instruction.message:
        return hash((message.access.value, message.space.value, upper_half))
    target = instruction.destination
    # Compilers copy integers as floats and floats as integers, so a move's type says nothing of its job.
    is_float = instruction.kind is not Kind.MOVE and target is not None and "f" in target.type
    return hash((instruction.opcode, is_float, upper_half))


def _attributes(program: Program, instruction: Instruction) -> tuple[object, ...]:
    """A width counts as a part of the thread's, so that SIMD8 and SIMD16 code can say the same thing."""
    whole_thread = instruction.width == (program.simd_width or instruction.width)
    return (
        whole_thread or -instruction.width,
        instruction.lane_offset,
        instruction.all_lanes,
        instruction.predicated,
        instruction.condition,
        instruction.destination and instruction.destination.type,
        instruction.message,
    )
