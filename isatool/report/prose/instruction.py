"""What an instruction does, in plain words."""

from isatool.base.wording import counted
from isatool.isa.dialects import VOCABULARIES
from isatool.isa.model import Access, Instruction, Message, Space

_PLACES = {
    Space.GLOBAL: "global memory",
    Space.LOCAL: "the workgroup's local memory",
    Space.CONSTANT: "constant memory",
    Space.SCRATCH: "scratch memory, which holds spills and private arrays",
    Space.IMAGE: "an image",
    Space.SAMPLER: "an image, through the sampler",
    Space.NONE: "memory",
    Space.UNKNOWN: "memory",
}
_MOVES = {
    Access.LOAD: "Reads {} from",
    Access.STORE: "Writes {} to",
    Access.ATOMIC: "Atomically updates {} in",
}
_SIGNALS = {
    Access.BARRIER: "Tells the workgroup that this thread has reached the barrier.",
    Access.END_OF_THREAD: "Ends the thread.",
}


def explain(instruction: Instruction, dialect: str) -> str:
    message, meaning = instruction.message, VOCABULARIES[dialect].meanings.get(instruction.opcode, "")
    if message and not (meaning and message.access is Access.OTHER):
        return _explain_message(message)
    return meaning


def _explain_message(message: Message) -> str:
    if message.access in _SIGNALS:
        return _SIGNALS[message.access]
    if message.access is Access.FENCE:
        return f"Makes this thread's earlier writes to {_PLACES[message.space]} visible to others."
    if message.access is Access.OTHER:
        action = f"Sends a message to the {message.unit} unit" if message.unit else "Sends a message"
    else:
        action = f"{_MOVES[message.access].format(_amount(message))} {_PLACES[message.space]}"
    surface = f" ({message.surface})" if message.surface else ""
    returned = message.registers_returned
    reply = f", and fills {counted(returned, 'register')}" if returned else ""
    return f"{action}{surface}{reply}."


def _amount(message: Message) -> str:
    size = counted(message.bytes_per_address, "byte") if message.bytes_per_address else None
    if message.block:
        return f"one block of {size}" if size else "one block"
    lanes = f"each of {message.lanes} lanes" if message.lanes and message.lanes > 1 else "each lane"
    return f"{size or 'a value'} for {lanes}"
