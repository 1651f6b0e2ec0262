"""What the addresses of a message lead to, and the hardware's bounds checks on the way."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from isatool.emulation.intel.walker import Walker
from isatool.emulation.memory import Memory, Region
from isatool.emulation.threads import Array, Mask, NotEmulated, Threads
from isatool.results.profile import MemorySpace

_BUFFER, _SCRATCH, _NULL = 4, 6, 7
_RAW_FORMAT = 0x1FF
_WORD = 4


class Extent(NamedTuple):
    address: int
    nbytes: int


class Surface(NamedTuple):
    space: MemorySpace
    base: int = 0
    limit: int | None = None
    """From this offset on, the hardware reads zeros and drops writes."""
    room: int | None = None
    """The bytes that are both below the limit and in the allocation."""


LOCAL, PRIVATE, FLAT = Surface("local"), Surface("private"), Surface("global")


@dataclass(frozen=True)
class AddressSpace:
    """The GPU's memory as one launch sees it."""

    walker: Walker
    driver: Sequence[Region]
    allocations: Sequence[Extent]
    private: Extent | None = None
    """The first thread's part of a buffer in which OpenCL's runtime keeps private variables."""

    def read(self, address: int, nbytes: int) -> Array:
        """Returns bytes that the driver has written: as many as there are, up to `nbytes`."""
        for region in self.driver:
            if 0 <= (offset := address - region.address) < region.data.size:
                return region.data[offset : offset + nbytes]
        raise NotEmulated("It refers to state that the driver did not submit.")

    def bound(self, index: int) -> Surface:
        (offset,) = self._words(self.walker.binding_table + _WORD * index, 1)
        return self.surface(self.walker.bases.surface + (offset & -64))

    def surface(self, address: int) -> Surface:
        """Reads a surface state."""
        state = self._words(address, 10)
        kind, base = state[0] >> 29, (state[8] | state[9] << 32) % 2**48
        if kind == _SCRATCH:
            if state[3] & 0x3FFFF >= self.scratch_bytes:
                raise NotEmulated("It uses scratch that its launch does not name.")
            return PRIVATE
        if kind == _NULL:
            return Surface("global", 0, 0, 0)
        if kind != _BUFFER:
            raise NotEmulated("It uses an image.")
        # The driver's own surfaces may span several of its buffers.
        if not any(0 <= base - each.address < each.nbytes for each in self.allocations):
            return Surface("global", base)
        entries = (state[2] & 0x7F | (state[2] >> 16 & 0x3FFF) << 7 | state[3] >> 21 << 21) + 1
        limit = entries if state[0] >> 18 & 0x1FF == _RAW_FORMAT else entries * ((state[3] & 0x3FFFF) + 1)
        return Surface("global", base, limit, min(limit, int(self.room_at(np.array(base)))))

    @cached_property
    def scratch_bytes(self) -> int:
        """From Xe-HPG on a surface state has the size. The code shifts r0.5 to its offset, by 4 or by 6."""
        walker, sizes = self.walker, [self.walker.scratch_bytes]
        for shift in () if walker.pushed else (4, 6):
            # A launch with no scratch names the first surface state, which may be any or none.
            with suppress(NotEmulated):
                state = self._words(walker.bases.surface + (walker.scratch >> shift & -64), 4)
                sizes += [(state[3] & 0x3FFFF) + 1] if state[0] >> 29 == _SCRATCH else []
        return max(sizes)

    @cached_property
    def windows(self) -> list[tuple[Extent, int]]:
        """Returns the global addresses that stand for a thread's own memory, and where they start in it."""
        walker = self.walker
        scratch = Extent(walker.bases.general + walker.scratch, walker.scratch_bytes)
        both = (scratch, 0), (self.private, self.scratch_bytes)
        return [(extent, start) for extent, start in both if extent and extent.nbytes]

    @property
    def private_bytes(self) -> int:
        return self.scratch_bytes + (self.private.nbytes if self.private else 0)

    def room_at(self, addresses: Array) -> Array:
        """Returns the bytes from each address to the end of its allocation. Outside any, it is 0 or less."""
        starts, ends = self._bounds
        room: Array = ends[starts.searchsorted(addresses, "right") - 1] - addresses
        return room

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        extents = [(0, 0), *self.allocations, *((each.address, each.data.size) for each in self.driver)]
        starts, sizes = np.array(sorted(extents), np.int64).T
        return starts.copy(), starts + sizes

    def _words(self, address: int, count: int) -> list[int]:
        if (data := self.read(address, _WORD * count)).size < _WORD * count:
            raise NotEmulated("It refers to state that the driver did not submit.")
        words: list[int] = data.view(np.uint32).tolist()
        return words


class Port:
    """Takes offsets in a surface to the core's memory. Masks are those of `Memory`."""

    def __init__(self, space: AddressSpace, threads: Threads, memory: Memory) -> None:
        self._space, self._threads, self.memory = space, threads, memory

    def load(self, surface: Surface, offsets: Array, mask: Mask | None, size: int, is_block: bool) -> Array:
        space, addresses = self.locate(surface, offsets, mask)
        room = None if surface.room is None else surface.room - offsets
        if room is None and is_block and space != "private":
            is_local = space == "local"
            room = self._space.walker.local_bytes - addresses if is_local else self._space.room_at(addresses)
        if room is None or (short := _among(mask, room < size)) is None:
            return self.memory.load(space, addresses, mask, size)
        # Compilers read more than they need, so only a load that starts outside is a fault.
        self._report(space, addresses, short, room <= 0, False)
        values = self._threads.undefined(offsets.shape[1] * size).reshape(*offsets.shape, size)
        for part, lanes in _parts(room, mask, size):
            values[lanes, :part] = self.memory.load(space, addresses, lanes, part)[lanes]
        if surface.limit is not None:
            values[offsets[:, :, None] + np.arange(size) >= surface.limit] = 0
        return values

    def store(self, surface: Surface, offsets: Array, mask: Mask | None, values: Array) -> None:
        """`values` has a third axis of the elements at each offset."""
        space, addresses = self.locate(surface, offsets, mask)
        size = values.shape[2] * values.itemsize
        if surface.room is None or (short := _among(mask, offsets > surface.room - size)) is None:
            self.memory.store(space, addresses, mask, values)
            return
        self._report(space, addresses, short, short, True)
        for count, lanes in _parts((surface.room - offsets) // values.itemsize, mask, values.shape[2]):
            self.memory.store(space, addresses, lanes, values[:, :, :count])

    def stopped(self, surface: Surface, offsets: Array, mask: Mask | None, size: int) -> Mask | None:
        """Returns the lanes of an atomic that are out of bounds, if any are."""
        if surface.room is None or (short := _among(mask, offsets > surface.room - size)) is None:
            return None
        self._report(surface.space, offsets + surface.base, short, short, True)
        return short

    def locate(self, surface: Surface, offsets: Array, mask: Mask | None) -> tuple[MemorySpace, Array]:
        addresses = offsets + surface.base if surface.base else offsets
        if surface.space == "global" and surface.limit is None:
            for (first, nbytes), start in self._space.windows:
                inside = (first <= addresses) & (addresses < first + nbytes)
                if _among(mask, inside) is not None:
                    if _among(mask, ~inside) is not None:
                        raise NotEmulated("It reaches private and other memory at once.")
                    return "private", addresses + (start - first)
        return surface.space, addresses

    def _report(self, space: MemorySpace, addresses: Array, short: Mask, faulty: Mask, writes: bool) -> None:
        self._threads.require_defined(np.where(short, addresses, 0), "An address")
        self.memory.out_of_bounds(space, addresses, short & faulty, writes)


def _among(mask: Mask | None, lanes: Mask) -> Mask | None:
    """Returns those of the lanes that take part, or None if none does."""
    lanes = lanes if mask is None else lanes & mask
    return lanes if lanes.any() else None


def _parts(room: Array, mask: Mask | None, most: int) -> Iterator[tuple[int, Mask]]:
    """Yields each amount that some lanes have room for, with those lanes."""
    amounts = np.clip(room, 0, most) * (True if mask is None else mask)
    for amount in filter(None, np.unique(amounts).tolist()):
        yield amount, amounts == amount
