"""Joins the code of a launch, the way that its threads start, and the meaning of each instruction."""

from collections.abc import Callable
from dataclasses import dataclass

from isatool.emulation.intel import alu, systolic
from isatool.emulation.intel.control_flow import ControlFlow
from isatool.emulation.intel.decoding import Code, Decoded, decode
from isatool.emulation.intel.registers import Registers
from isatool.emulation.kernel import Geometry
from isatool.emulation.memory import Memory
from isatool.emulation.threads import Step, Threads
from isatool.isa.model import Program

_MESSAGES = ("send", "load", "store", "atomic", "fence")


@dataclass(frozen=True)
class IntelKernel:
    program: Program
    geometry: Geometry
    code: Code
    """It has the instructions of `program`, in the same order."""
    dispatch: Callable[[Registers, Memory], Callable[[Decoded], Step]]
    """Writes the threads' payload and first execution masks, and returns what gives the step of a send."""
    register_count: int = 256

    def start(self, threads: Threads, memory: Memory) -> Callable[[int], Step]:
        registers = Registers(threads, self.program.register_bytes, self.register_count)
        bind_send = self.dispatch(registers, memory)
        registers.note_dispatch_mask()
        flow = ControlFlow(registers, self.code.labels)

        def bind(index: int) -> Step:
            instruction = decode(self.code.instructions[index])
            if instruction.mnemonic.startswith(_MESSAGES):
                return bind_send(instruction)
            if instruction.mnemonic in ControlFlow.MNEMONICS:
                return flow.bind(instruction, index)
            if instruction.mnemonic == "dpas":
                return systolic.bind(registers, instruction)
            return alu.bind(registers, instruction)

        return bind
