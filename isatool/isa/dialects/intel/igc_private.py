"""IGC's private arrays where they are reached like global memory, and not through the scratch surface."""

from isatool.isa.dialects.intel.operands import STATE_REGISTER
from isatool.isa.model import Instruction, Message, Space


def mark_private_memory(instructions: list[Instruction], uses_scratch: bool) -> None:
    """Each hardware thread has its own part of one buffer, so the addresses come from the thread's id.

    `uses_scratch` is True if the header gives a size, which it does only for private memory in scratch space.
    """
    if not uses_scratch and not any("sr0.0" in each.text for each in instructions):
        return
    derived = {STATE_REGISTER: 0xF}
    for each in instructions:
        message = each.message
        if message and message.space is Space.GLOBAL and message.bytes_per_address and each.sources:
            address = each.sources[0].footprint
            if (uses_scratch and _is_from_scratch_pointer(message, len(address))) or any(
                derived.get(register, 0) & mask for register, mask in address
            ):
                each.message = message._replace(space=Space.SCRATCH)
        is_derived = not message and any(derived.get(register, 0) & mask for register, mask in each.reads)
        for register, mask in each.writes:
            known = derived.get(register, 0)
            derived[register] = known | mask if is_derived else known & ~mask


def _is_from_scratch_pointer(message: Message, address_registers: int) -> bool:
    """Up to Gen12, private memory has 32-bit stateless addresses, and buffers have a surface or 64 bits."""
    is_stateless = message.unit == "dataport" and message.surface is None and not message.block
    return is_stateless and 8 * address_registers == message.lanes
