"""Loads and stores a rectangle of a matrix, as Xe2 does to feed `dpas`.

The payload gives the matrix and the rectangle. What lies outside the matrix is read as zero, and not written.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from isatool.emulation.intel.registers import Registers
from isatool.emulation.intel.transfers import Sent
from isatool.emulation.memory import Memory
from isatool.emulation.threads import Array, Mask, NotEmulated

_TRANSPOSED, _PACKED = 1 << 15, 1 << 7


def bind(
    sent: Sent, header: int, data: int, stores: bool, registers: Registers, memory: Memory
) -> Callable[[Mask | None], None]:
    """`header` and `data` are the numbers of registers."""
    size, dtype = sent.register_bytes, np.dtype(f"u{1 << (sent.descriptor >> 9 & 3)}")
    words = registers.view("r", header * size, np.int32, 8)
    base = registers.view("r", header * size, np.int64, 1)
    shift_x, shift_y = (((sent.offset_bits >> shift & 0x3FF) ^ 0x200) - 0x200 for shift in (12, 22))

    def action(mask: Mask | None) -> None:
        rows = np.ones(len(words), bool) if mask is None else np.asarray(mask.any(axis=1))
        if not rows.any():
            return
        if len(shapes := set(words[rows, 7].tolist())) > 1:
            raise NotEmulated("Its threads move blocks of different shapes.")
        xs, ys, is_padding = _layout(shapes.pop(), sent.descriptor, dtype.itemsize, size)
        last_byte, last_row, pitch, left, top = words[:, 2:7, None].astype(np.int64).transpose(1, 0, 2)
        x, y = (left + shift_x + xs) * dtype.itemsize, top + shift_y + ys
        inside = rows[:, None] & ~is_padding & (x >= 0) & (x <= last_byte) & (y >= 0) & (y <= last_row)
        addresses = base + y * (pitch + 1) + x & 2**48 - 1
        values = registers.view("r", data * size, dtype, len(xs))
        if stores:
            memory.store("global", addresses, inside, values)
        else:
            found = memory.load("global", addresses, inside, dtype.itemsize).view(dtype)[:, :, 0]
            np.copyto(values, found * inside, where=rows[:, None])

    return action


@cache
def _layout(
    shape: int, descriptor: int, element_bytes: int, register_bytes: int
) -> tuple[Array, Array, Mask]:
    """Returns the column and the row of each element in the registers, and which are only padding."""
    width, height, blocks = (shape & 0xFF) + 1, (shape >> 8 & 0xFF) + 1, (shape >> 16 & 0xF) + 1
    if descriptor & _TRANSPOSED and descriptor & _PACKED:
        raise NotEmulated("A block that is both transposed and packed is not known.")
    along, across = (height, width) if descriptor & _TRANSPOSED else (width, height)
    # Packing puts the elements of adjacent rows in one dword.
    packed, padded = 4 // element_bytes if descriptor & _PACKED else 1, 1 << (along - 1).bit_length()
    per_register = register_bytes // element_bytes
    per_block = -(-padded * -(-across // packed) * packed // per_register) * per_register
    block, place = np.divmod(np.arange(blocks * per_block), per_block)
    fast, slow = place // packed % padded, place // (packed * padded) * packed + place % packed
    xs, ys = (slow, fast) if descriptor & _TRANSPOSED else (fast, slow)
    return xs + block * width, ys, (xs >= width) | (ys >= height)
