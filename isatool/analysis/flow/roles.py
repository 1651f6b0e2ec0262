"""What each instruction is for, judged by where its result goes."""

from enum import Enum

from isatool.analysis.flow.control_flow import ControlFlow
from isatool.analysis.flow.dependences import Dependences, may_be_anywhere, overlaps
from isatool.analysis.flow.scratch import spill_messages
from isatool.isa.model import Access, Instruction, Kind, Message, Program

_DATA, _ADDRESS, _CONTROL, _SPILL_ADDRESS = 1, 2, 4, 8


class Role(Enum):
    """The values are fields of `Mix`."""

    MAD = "mads"
    """Matrix operations too, which `Mix` counts apart."""
    ARITHMETIC = "other_arithmetic"
    ADDRESS = "address_arithmetic"
    MOVE = "moves"
    SEND = "sends"
    SPILL = "spills"
    SPILL_SETUP = "spill_setup"
    WAIT = "waits"
    CONTROL = "control"


def roles(program: Program, flow: ControlFlow, dependences: Dependences) -> list[Role]:
    spills = spill_messages(program, dependences)
    uses = _uses(program.instructions, flow, dependences, spills)
    if not program.fragment:
        _add_unused_halves(program.instructions, dependences, uses)
    found = list(map(_role, program.instructions, uses))
    for index in spills:
        found[index] = Role.SPILL
    return found


def _role(instruction: Instruction, use: int) -> Role:
    kind = instruction.kind
    if instruction.message:
        return Role.SEND
    if kind is Kind.WAIT:
        return Role.WAIT
    if use == _SPILL_ADDRESS:
        return Role.SPILL_SETUP
    use &= ~_SPILL_ADDRESS
    if kind is Kind.MAD or kind is Kind.MATRIX:
        integer = instruction.destination and instruction.destination.type.startswith(("s", "u"))
        return Role.ADDRESS if integer and use == _ADDRESS else Role.MAD
    if kind is Kind.BRANCH or (use & _CONTROL and not use & _DATA):
        return Role.CONTROL
    if use == _ADDRESS:
        return Role.ADDRESS
    return Role.MOVE if kind is Kind.MOVE else Role.ARITHMETIC


def _uses(
    instructions: list[Instruction], flow: ControlFlow, dependences: Dependences, spills: set[int]
) -> list[int]:
    """Propagates uses back from messages and branches. It stops at a load, whose inputs are addresses."""
    uses = [0] * len(instructions)
    pending = []
    for index, instruction in enumerate(instructions):
        if instruction.message:
            for writer in dependences.writers(index):
                use = _use_by_message(instruction, instruction.message, instructions[writer])
                uses[writer] |= _SPILL_ADDRESS if index in spills and use == _ADDRESS else use
                pending.append(writer)
        elif instruction.kind is Kind.BRANCH:
            uses[index] = _CONTROL
            pending.append(index)
    hidden = _indirect_writers(instructions, flow, dependences)
    while pending:
        index = pending.pop()
        if instructions[index].message:
            continue
        use = uses[index]
        for writer in dependences.writers(index) + hidden.get(index, ()):
            if use & ~uses[writer]:
                uses[writer] |= use
                pending.append(writer)
    return uses


def _add_unused_halves(instructions: list[Instruction], dependences: Dependences, uses: list[int]) -> None:
    """Counts as address arithmetic the unused integer results that are tied to an address.

    IGC computes the upper half of a 64-bit index even where the message takes only the lower.
    """
    unused = {
        index
        for index, each in enumerate(instructions)
        if not uses[index]
        and each.kind in (Kind.ARITHMETIC, Kind.MAD)
        and each.sources
        and each.sources[0].type.startswith(("s", "u"))
    }
    pending = [
        index
        for index in unused
        if any(
            uses[each] & _ADDRESS and not instructions[each].message for each in dependences.writers(index)
        )
    ]
    while pending:
        index = pending.pop()
        if index in unused:
            unused.remove(index)
            uses[index] = _ADDRESS
            pending += [*dependences.writers(index), *dependences.consumers[index]]


def _use_by_message(send: Instruction, message: Message, writer: Instruction) -> int:
    # Where address and data share one payload, all of it counts as data.
    stores = message.access in (Access.STORE, Access.ATOMIC)
    if stores and send.sources and overlaps(writer.writes, send.sources[:2][-1].footprint):
        return _DATA
    return _CONTROL if writer.condition and send.predicated else _ADDRESS


def _indirect_writers(
    instructions: list[Instruction], flow: ControlFlow, dependences: Dependences
) -> dict[int, tuple[int, ...]]:
    """A result that nothing reads by name is taken to feed the next indirect read of its block."""
    writers = {}
    for block in flow.blocks:
        unread: list[int] = []
        for index in range(block.start, block.stop):
            instruction = instructions[index]
            if unread and any(map(may_be_anywhere, instruction.sources)):
                writers[index] = tuple(unread)
                unread.clear()
            if instruction.writes and not dependences.consumers[index]:
                unread.append(index)
    return writers
