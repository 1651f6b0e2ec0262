"""One line of AMDGCN to one instruction."""

from functools import lru_cache

from isatool.isa.dialect import Garbled
from isatool.isa.dialects.amd.arithmetic import joined, read_arithmetic
from isatool.isa.dialects.amd.control import CONTROL, read_control
from isatool.isa.dialects.amd.messages import MEMORY, read_memory
from isatool.isa.dialects.amd.operation import Operation
from isatool.isa.model import Instruction, Sync

_NO_MARKS = Sync()


class Decoder:
    """For one program."""

    def __init__(self, lanes: int, buffers_are_scratch: bool) -> None:
        self._lanes, self._buffers_are_scratch = lanes, buffers_are_scratch
        self.operations: list[Operation] = []
        """One for each instruction decoded."""

    def decode(self, line: int, last_line: int, _head: str, text: str) -> Instruction:
        code, _, remark = text.partition(" //" if " //" in text else ";")
        code = code.rstrip()
        spill = "Folded" in remark
        operation = _operation(code, self._lanes, spill or self._buffers_are_scratch)
        self.operations.append(operation)
        opcode, kind, width, result, sources, reads, writes, message, condition, goes_on, _, _, _ = operation
        # Any other remark is an encoding.
        return Instruction(
            line, last_line, text if spill else code, opcode, kind, width, result, sources, reads, writes,
            _NO_MARKS, message, 0, width == 1, False, condition, (), goes_on,
        )  # fmt: skip


@lru_cache(maxsize=1 << 15)
def _operation(text: str, lanes: int, buffers_are_scratch: bool) -> Operation:
    mnemonic, _, operands = text.partition(" ")
    if mnemonic.startswith("v_dual_"):
        halves = [half.partition(" ") for half in text.split(" :: ")]
        if len(halves) != 2 or not halves[1][0].startswith("v_dual_"):
            raise Garbled(text)
        return joined(*(read_arithmetic(name, words, lanes) for name, _, words in halves))
    unit = _unit(mnemonic)
    if unit == "control":
        return read_control(mnemonic, operands, lanes)
    if unit == "memory":
        return read_memory(mnemonic, operands, lanes, buffers_are_scratch)
    return read_arithmetic(mnemonic, operands, lanes)


@lru_cache(maxsize=1 << 12)
def _unit(mnemonic: str) -> str:
    return "control" if CONTROL.match(mnemonic) else "memory" if MEMORY.match(mnemonic) else "arithmetic"
