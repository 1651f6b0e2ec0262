"""Tells spills from private arrays, which share scratch memory."""

from isatool.analysis.flow.dependences import Dependences
from isatool.isa.machines import MACHINES
from isatool.isa.model import Program, Space


def spill_messages(program: Program, dependences: Dependences) -> set[int]:
    """Returns the spills and fills. Every other access to scratch memory is to a private array.

    A spill has a fixed slot, and an array is in memory because something indexes it at run time.
    """
    reported = program.reported
    if 0 in (reported.spills, reported.spill_bytes) and not reported.fills:
        return set()
    instructions = enumerate(program.instructions)
    scratch = {index for index, each in instructions if each.message and each.message.space is Space.SCRATCH}
    indexed = {index for index in scratch if _is_indexed(program, dependences, index)}
    if indexed and not (reported.spills or reported.spill_bytes or program.fragment):
        # With no word of spills, the fixed places are taken to be elements of the same arrays.
        return set()
    return scratch - indexed


def _is_indexed(program: Program, dependences: Dependences, index: int) -> bool:
    machine, instructions = MACHINES.get(program.generation or ""), program.instructions
    send = instructions[index]
    if not machine or not send.sources or send.all_lanes or (send.message and send.message.block):
        return False
    if machine.spills_whole_registers:
        writers = dependences.writers_of(index, send.sources[0].footprint)
        return not all(instructions[writer].all_lanes for writer in writers)
    return [register for register, _ in send.sources[0].footprint] != list(machine.spill_address)
