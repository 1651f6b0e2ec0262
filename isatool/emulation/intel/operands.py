"""Turns operands into functions that read and write them. A direct region is a view of the registers.

Values have a row for each thread and a column for each channel, or one of either where all are the same.
"""

from collections.abc import Callable

import numpy as np

from isatool.emulation.intel.decoding import TYPES, Decoded, Immediate, Register
from isatool.emulation.intel.registers import Registers
from isatool.emulation.threads import Array, Mask, NotEmulated

Reader = Callable[[], Array]
Writer = Callable[[Array, Mask | None], object]


def reader(registers: Registers, instruction: Decoded, operand: Register | Immediate) -> Reader:
    """The values are as stored, without modifiers. They may be a view, which the next write changes."""
    width = instruction.width
    if isinstance(operand, Immediate):
        value = operand.value if operand.value.size == 1 else np.resize(operand.value, (1, width))
        return lambda: value
    if operand.address is not None:
        general, offsets = registers.files["r"], _indirect_offsets(registers, operand, width)
        rows = np.arange(len(general))[:, None, None]
        return lambda: general[rows, offsets()].view(TYPES[operand.type])[:, :, 0]
    view = _view(registers, operand, width)
    read: Reader = (lambda: view) if view.ndim == 2 else lambda: view.reshape(len(view), width)
    if operand.file not in ("f", "ce"):
        return read

    def read_bits() -> Array:
        bits = registers.flags if operand.file == "f" else registers.threads.lanes[:, instruction.offset :]
        registers.pack(operand.file, bits)
        return read()

    return read_bits


def writer(registers: Registers, instruction: Decoded, operand: Register) -> Writer:
    """Integers of another size are cut or extended. The mask has the enabled channels."""
    if operand.file == "null":
        return lambda values, mask: None
    if operand.address is not None:
        return _indirect_writer(registers, operand, instruction.width)
    view = _view(registers, operand, instruction.width)

    def write(values: Array, mask: Mask | None) -> None:
        if mask is None:
            view[...] = values
        else:
            np.copyto(view, values, "unsafe", mask)

    def write_flags(values: Array, mask: Mask | None) -> None:
        registers.pack("f", registers.flags)
        write(values, mask)
        registers.flags[:] = np.unpackbits(registers.files["f"], axis=1, bitorder="little")

    def write_control(values: Array, mask: Mask | None) -> None:
        write(values, mask)
        registers.control_changed()

    return {"f": write_flags, "cr": write_control}.get(operand.file, write)


def _region(operand: Register, width: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Returns the shape and the strides, in elements, with one axis where that is enough."""
    vertical, horizontal = operand.vertical or 0, 1 if operand.horizontal is None else operand.horizontal
    if operand.row is None:
        stride = horizontal or vertical
    elif operand.row == 1:
        stride = vertical
    elif operand.row >= width or vertical == operand.row * horizontal:
        stride = horizontal
    else:
        return (width // operand.row, operand.row), (vertical, horizontal)
    return (width if stride else 1,), (stride,)


def _view(registers: Registers, operand: Register, width: int) -> Array:
    dtype, size = TYPES[operand.type], 4 if operand.file == "f" else registers.register_bytes
    if operand.file == "tm":
        raise NotEmulated("It reads the clock.")
    start = operand.number * size + operand.sub * dtype.itemsize
    return registers.strided(operand.file, start, dtype, *_region(operand, width))


def _indirect_offsets(registers: Registers, operand: Register, width: int) -> Reader:
    """Gives the offset of each byte of each channel. With no vertical stride, each row has an address."""
    size, channels = TYPES[operand.type].itemsize, np.arange(width)
    row = operand.row or width
    has_many = operand.row is not None and operand.vertical is None
    addresses = registers.view(
        "a", 2 * (operand.address or 0), np.uint16, -(-width // row) if has_many else 1
    )
    elements = channels // row * (operand.vertical or 0) + channels % row * (operand.horizontal or 0)
    within = (elements * size + operand.displacement)[:, None] + np.arange(size)
    chosen, limit = channels // row * has_many, registers.files["r"].shape[1]
    # Channels that are not enabled may have any address.
    return lambda: np.ascontiguousarray((addresses[:, chosen, None] + within) % limit)


def _indirect_writer(registers: Registers, operand: Register, width: int) -> Writer:
    general, offsets = registers.files["r"], _indirect_offsets(registers, operand, width)

    def write(values: Array, mask: Mask | None) -> None:
        data = np.empty((len(general), width, 1), TYPES[operand.type])
        data[:, :, 0] = values
        rows, channels = np.nonzero(np.ones(data.shape[:2], bool) if mask is None else mask)
        general[rows[:, None], offsets()[rows, channels]] = data.view(np.uint8)[rows, channels]

    return write
