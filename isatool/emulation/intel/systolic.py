"""dpas, which adds the product of two matrix tiles to a third."""

import re
from collections.abc import Callable

import numpy as np

from isatool.emulation import floats
from isatool.emulation.intel.decoding import TYPES, Decoded
from isatool.emulation.intel.registers import Registers
from isatool.emulation.threads import Array, NotEmulated, Step

_SHAPE = re.compile(r"(\d)x(\d)")
_TILE = re.compile(r"(?:null|r(\d+))(?:\.(\d+))?(?:<[\d;,]+>)?:(\w+)")
_SPELLINGS = {"s8": "b", "u8": "ub"}
_PACKED_BITS = {"s4": 4, "u4": 4, "s2": 2, "u2": 2, "tf32": 32}
_TF32_BITS = 0xFFFFE000
_MOST_PER_STAGE = 8


def bind(registers: Registers, instruction: Decoded) -> Step:
    """The sum is rounded once, since the order of the hardware's roundings is not published."""
    shape, tiles = _SHAPE.fullmatch(instruction.suffix), list(map(_TILE.fullmatch, instruction.operands))
    if not shape or len(tiles) != 4 or instruction.saturates or instruction.condition:
        raise NotEmulated("This form of dpas is not known.")
    result, addend, right, left = (_Tile(registers, each) for each in tiles)
    rows, columns, count = int(shape[2]), instruction.width, registers.threads.count
    depth = int(shape[1]) * min(32 // max(left.bits, right.bits), _MOST_PER_STAGE)
    read_left, read_right = left.reader(rows * depth), right.reader(depth * columns)
    read_addend = None if addend.start is None else addend.reader(rows * columns)
    target = result.bytes(rows * columns).view(TYPES[result.type]).reshape(count, rows, columns)
    enabled = registers.enabled(instruction)

    def step() -> None:
        # Each dword of the right tile has consecutive elements of one column.
        stages = read_right().reshape(count, -1, columns, 32 // right.bits)
        total = read_left().reshape(count, rows, depth) @ stages.swapaxes(2, 3).reshape(count, depth, columns)
        if read_addend:
            total += read_addend().reshape(total.shape)
        if result.type == "bf":
            total = floats.to_bfloat16(total.astype(np.float32))
        elif target.dtype.kind != "f":
            total = total.astype(np.int64)
        else:
            total = floats.perturbed(total.astype(target.dtype))
        np.copyto(target, total, "unsafe", True if (mask := enabled()) is None else mask[:, None])
        registers.threads.budget.spend(rows * registers.threads.unit)

    return step


class _Tile:
    def __init__(self, registers: Registers, parts: re.Match[str] | None) -> None:
        self.type = _SPELLINGS.get(parts[3], parts[3]) if parts else ""
        if not parts or not (self.type in TYPES or self.type in _PACKED_BITS):
            raise NotEmulated("An operand of dpas is not known.")
        self.registers = registers
        self.bits = _PACKED_BITS.get(self.type) or 8 * TYPES[self.type].itemsize
        within = int(parts[2] or 0) * self.bits // 8
        self.start = None if parts[1] is None else int(parts[1]) * registers.register_bytes + within

    def bytes(self, elements: int) -> Array:
        if self.start is None:
            raise NotEmulated("Only the addend of dpas may be null.")
        return self.registers.view("r", self.start, np.uint8, elements * self.bits // 8)

    def reader(self, elements: int) -> Callable[[], Array]:
        """Gives float64, which holds every sum of integer products exactly."""
        stored = self.bytes(elements)
        return lambda: self._elements(stored).astype(np.float64)

    def _elements(self, stored: Array) -> Array:
        if self.type == "bf":
            return floats.from_bfloat16(stored.view(np.uint16))
        if self.type == "tf32":
            return (stored.view(np.uint32) & _TF32_BITS).view(np.float32)
        if self.type in TYPES:
            return stored.view(TYPES[self.type])
        at_top = stored[:, :, None] << np.arange(8 - self.bits, -1, -self.bits, dtype=np.uint8)
        return at_top.view(np.int8 if self.type[0] == "s" else np.uint8) >> 8 - self.bits
