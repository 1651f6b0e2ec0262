"""A launch as the hardware sees it, and the registers that its threads start with."""

from collections.abc import Sequence
from math import prod

import numpy as np
from msgspec import Struct

from isatool.emulation.intel.registers import Registers
from isatool.emulation.threads import Array


class Bases(Struct):
    """The addresses that offsets in descriptors and messages count from."""

    general: int = 0
    surface: int = 0
    dynamic: int = 0
    indirect: int = 0
    instruction: int = 0
    bindless: int = 0


class Walker(Struct, kw_only=True):
    """One walker command, with the state that was in force. It is plain data."""

    groups: tuple[int, int, int]
    threads: int
    """In each workgroup."""
    simd: int
    last_mask: int
    """The lanes of a workgroup's last thread."""
    kernel: int
    """The address of the first instruction to run."""
    control: int
    """The bits of cr0.0 that the interface descriptor sets."""
    local_bytes: int
    bases: Bases
    binding_table: int
    scratch: int
    """What r0.5 holds: an offset in the general state on Gen12, and later that of a surface state."""
    scratch_bytes: int = 0
    """On Gen12, each thread's share."""
    pushed: list[bytes] = []
    """On Gen12, what follows r0 in each thread of a workgroup."""
    indirect_data: int = 0
    """From Xe-HPG on, threads fetch their own arguments, from this offset in the general state."""
    inline_data: bytes = b""
    generated_ids: tuple[int, ...] = ()
    """The axes for which the hardware makes local ids."""
    group_size: tuple[int, int, int] = (1, 1, 1)
    walk_order: tuple[int, ...] = (0, 1, 2)
    """The axes, from the one that changes fastest."""


def start_threads(walker: Walker, registers: Registers) -> None:
    threads, size = registers.threads, registers.register_bytes
    threads.barriers_await_ended = True
    header = registers.view("r", 0, np.uint32, 8)
    header[:] = (walker.indirect_data, 0, 0, 0, 0, walker.scratch, 0, 0)
    header[:, [1, 6, 7]] = threads.group
    if walker.pushed:
        parts = [np.frombuffer(b"".join(walker.pushed), np.uint8).reshape(walker.threads, -1)[threads.rank]]
    else:
        header[:, 2], header[:, 4] = threads.rank | walker.threads << 24, threads.rank
        ids = [each.view(np.uint8)[threads.rank] for each in _local_ids(walker)]
        parts = [*ids, np.frombuffer(walker.inline_data, np.uint8)[None]]
    start = size
    for part in (each for each in parts if each.size):
        registers.view("r", start, np.uint8, part.shape[1])[:] = part
        start += -(-part.shape[1] // size) * size
    registers.view("cr", 0, np.uint32, 1)[:] |= walker.control
    # Code finds its private memory by its hardware thread's id. Here each thread has its own at the first's.
    for file in ("sr", "msg"):
        registers.view(file, 0, np.uint32, 1)[:] = 0
    lanes = np.ones((walker.threads, walker.simd), bool)
    lanes[-1] = walker.last_mask >> np.arange(walker.simd) & 1
    threads.set_lanes(lanes[threads.rank])


def _local_ids(walker: Walker) -> Sequence[Array]:
    """Returns the generated ids of each axis, with a row for each thread of a workgroup."""
    if not walker.generated_ids:
        return []
    sizes = [walker.group_size[axis] for axis in walker.walk_order]
    places = np.arange(walker.threads * walker.simd).reshape(walker.threads, -1) % prod(sizes)
    walked = np.unravel_index(places, sizes, order="F")
    return [
        walked[walker.walk_order.index(axis)].astype(np.uint16, order="C") for axis in walker.generated_ids
    ]
