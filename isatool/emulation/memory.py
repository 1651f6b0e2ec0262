"""Global, local and private memory, as a batch of threads reads and writes it.

Addresses are int64, with a row for each thread and a column for each lane. A mask says which of them take
part, and has none of a thread that is not running. None is all of them.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from isatool.emulation import atomics
from isatool.emulation.races import LocalRaces
from isatool.emulation.threads import Array, Mask, Threads
from isatool.emulation.traffic import Request, TrafficCounter
from isatool.results.profile import Fault, MemorySpace

# Races are sought in the first few runs of an instruction, which cost several times the rest.
_RACE_CHECKS = 8
_UNITS_PER_ACCESS = 6


@dataclass(eq=False)
class Region:
    """An allocation. Data that is read-only is copied when it is first written."""

    name: str
    address: int
    data: Array
    is_filled: bool = True
    """If not, a byte is undefined until it has been written."""
    had_atomics: bool = False
    stored_bytes: float = 0
    """Scaled from a sample to the launch. A byte counts each time that it is stored to."""

    @cached_property
    def written(self) -> Array:
        """It is 255 for each byte that was stored to, and else 0."""
        return np.zeros(self.data.size, np.uint8)

    def writable(self) -> Array:
        if not self.data.flags.writeable:
            self.data = self.data.copy()
        return self.data


def _windows(data: Array, dtype: np.dtype[Any] | int) -> Array:
    """Views bytes as elements that start at each of them, so that one index moves any size and alignment."""
    if isinstance(dtype, int):
        dtype = np.dtype(f"u{dtype}" if dtype in (1, 2, 4, 8) else f"V{dtype}")
    return np.ndarray((data.size - dtype.itemsize + 1,), dtype, data, strides=(1,))


def _gather(data: Array, offsets: Array, size: int) -> Array:
    windows = _windows(data, size)
    # Aligned elements are taken several times as fast.
    if size in (1, 2, 4, 8, 16) and not np.bitwise_or.reduce(offsets, axis=None) & size - 1:
        gathered: Array = windows[::size].take(offsets >> size.bit_length() - 1)
    else:
        gathered = np.ascontiguousarray(windows[offsets])
    return gathered.view(np.uint8).reshape(*offsets.shape, size)


class Memory:
    def __init__(
        self,
        threads: Threads,
        regions: Sequence[Region],
        local_bytes: int,
        private_bytes: int,
        traffic: TrafficCounter | None,
        faults: dict[tuple[str, int], Fault],
    ) -> None:
        """With no `traffic`, only the results are wanted, so no race is sought either."""
        self._threads, self._traffic, self._faults = threads, traffic, faults
        if traffic:
            traffic.start_batch(threads)
        self._regions = sorted(regions, key=lambda each: each.address)
        self._starts = [each.address for each in self._regions]
        local, private = threads.undefined(local_bytes, threads.per_group), threads.undefined(private_bytes)
        self._own = {
            "local": (Region("", 0, local.ravel()), local_bytes, threads.slot[:, None] * local_bytes),
            "private": (
                Region("", 0, private.ravel()),
                private_bytes,
                np.arange(threads.count)[:, None] * private_bytes,
            ),
        }
        self._races = LocalRaces(threads, local_bytes) if traffic and threads.per_group > 1 else None
        self._race_checks: dict[int, int] = {}

    def load(
        self, space: MemorySpace, addresses: Array, mask: Mask | None, size: int, is_counted: bool = True
    ) -> Array:
        """Returns `size` bytes for each address, as a third axis. One that is out of bounds gives noise.

        A read through a constant cache is not counted as traffic.
        """
        threads, values = self._threads, None
        for region, offsets, inside in self._located(
            space, addresses, mask, size, False, is_counted=is_counted
        ):
            found = _gather(region.data, offsets, size)
            if not region.is_filled:
                found[threads.originals :] ^= ~_gather(region.written, offsets[threads.originals :], size)
            if space == "local":
                self._seek_races(offsets, inside, size, None)
            if inside is mask:
                return found
            values = self._noise(addresses, size) if values is None else values
            values[inside] = found[inside]
        return self._noise(addresses, size) if values is None else values

    def store(self, space: MemorySpace, addresses: Array, mask: Mask | None, values: Array) -> None:
        """`values` may have any type, and a third axis of what follows each address."""
        threads = self._threads
        data = np.ascontiguousarray(values).view(np.uint8).reshape(*addresses.shape, -1)
        size, rows = data.shape[2], threads.originals if space == "global" else threads.count
        for region, offsets, inside in self._located(space, addresses, mask, size, writes=True):
            if space == "local":
                self._seek_races(offsets, inside, size, data)
            cells, chosen = _windows(region.writable(), size), ... if inside is None else inside[:rows]
            places = offsets[:rows][chosen]
            cells[places] = data.view(cells.dtype)[:rows, :, 0][chosen]
            if space == "global":
                _windows(region.written, size)[places] = np.full(size, 255, np.uint8).view(cells.dtype)
                lanes = addresses.shape[1] if inside is None else np.count_nonzero(inside, axis=1)
                region.stored_bytes += size * float((threads.weights * lanes).sum())
                self._require_defined_data(region, offsets, inside, data)

    def atomic(
        self,
        space: MemorySpace,
        addresses: Array,
        mask: Mask | None,
        combine: atomics.Combine,
        *operands: Array,
        merges: bool = False,
    ) -> Array:
        """Returns the old values. The operands have the addresses' shape, and their type is the memory's."""
        threads, dtype = self._threads, operands[0].dtype
        found = self._noise(addresses, dtype.itemsize).view(dtype)[:, :, 0]
        for region, offsets, inside in self._located(
            space, addresses, mask, dtype.itemsize, True, True, merges, is_float=dtype.kind == "f"
        ):
            taking = np.ones(addresses.shape, bool) if inside is None else inside
            chosen, twins = taking.copy(), slice(threads.originals, None)
            chosen[twins] &= space != "global"
            cells, places = _windows(region.writable(), dtype), offsets[chosen]
            found[chosen], calls = atomics.apply(cells, places, combine, [each[chosen] for each in operands])
            threads.budget.spend(_UNITS_PER_ACCESS * calls)
            if space == "global":
                np.copyto(found[twins], found[threads.twinned], where=taking[twins])
                _windows(region.written, dtype.itemsize)[places] = 256**dtype.itemsize - 1
                region.had_atomics = True
        return found

    def out_of_bounds(self, space: MemorySpace, addresses: Array, outside: Mask, writes: bool) -> None:
        """Notes a fault. An ISA calls this too, for lanes that the hardware's own bounds check stops."""
        if not outside.any():
            return
        row, lane = divmod(int(outside.argmax()), outside.shape[1])
        address, buffer = int(addresses[row, lane]), None
        if space == "global" and self._regions:
            near = min(
                self._regions,
                key=lambda each: max(each.address - address, address - each.address - each.data.size),
            )
            address, buffer = address - near.address, near.name
        self._note("out-of-bounds", space, writes, row, buffer=buffer, offset=address)

    def _located(
        self,
        space: MemorySpace,
        addresses: Array,
        mask: Mask | None,
        size: int,
        writes: bool,
        is_atomic: bool = False,
        merges: bool = True,
        is_counted: bool = True,
        is_float: bool = False,
    ) -> Iterator[tuple[Region, Array, Mask | None]]:
        """Yields each region that is reached, offsets that are all inside it, and the lanes that reach it.

        Those are `mask` itself if one region has them all, which is the common and fast case.
        """
        threads = self._threads
        if mask is not None:
            if not mask.flat[first := mask.argmax()]:
                return
            threads.require_defined(mask, "Whether memory is accessed")
            addresses = np.where(mask, addresses, addresses.flat[first])
        threads.require_defined(addresses, "An address")
        threads.budget.spend(_UNITS_PER_ACCESS * threads.unit)
        if is_counted and self._traffic:
            request = Request(
                threads.at, space, size, is_atomic, addresses.shape[1], writes, merges, is_float
            )
            self._traffic.add(request, addresses, mask)
        low, high = int(addresses.min()), int(addresses.max())
        if space == "global":
            near = self._regions[
                max(bisect_right(self._starts, low) - 1, 0) : bisect_right(self._starts, high)
            ]
            places = [(each, each.data.size, -each.address) for each in near]
        else:
            places = [self._own[space]]  # type: ignore[list-item]
        if len(places) == 1:
            region, length, shift = places[0]
            if region.address <= low and high + size <= region.address + length:
                yield region, addresses + shift, mask
                return
        outside = np.ones(addresses.shape, bool) if mask is None else mask.copy()
        for region, length, shift in places:
            inside = outside & (region.address <= addresses) & (addresses <= region.address + length - size)
            if inside.any():
                outside &= ~inside
                yield region, np.where(inside, addresses, region.address) + shift, inside
        self.out_of_bounds(space, addresses, outside, writes)

    def _noise(self, addresses: Array, size: int) -> Array:
        return self._threads.undefined(addresses.shape[1] * size).reshape(*addresses.shape, size)

    def _require_defined_data(self, region: Region, offsets: Array, mask: Mask | None, data: Array) -> None:
        threads = self._threads
        if threads.differs_in_twins(data):
            differs = (data[threads.twinned] != data[threads.originals :]).any(axis=2)
            if (differs := differs if mask is None else differs & mask[threads.twinned]).any():
                twin, lane = np.argwhere(differs)[0]
                row = int(threads.twinned[twin])
                self._note(
                    "undefined-store", "global", True, row, buffer=region.name, offset=int(offsets[row, lane])
                )

    def _seek_races(self, offsets: Array, mask: Mask | None, size: int, stored: Array | None) -> None:
        threads, twins = self._threads, slice(self._threads.originals, None)
        checks = self._race_checks[threads.at] = self._race_checks.get(threads.at, 0) + 1
        if self._races and checks <= _RACE_CHECKS:
            held = self._own["local"][0].data
            changed = None if stored is None else stored[twins] != _gather(held, offsets[twins], size)
            if race := self._races.access(
                offsets[twins], None if mask is None else mask[twins], size, changed
            ):
                row, offset, other = race
                self._note(
                    "local-race", "local", stored is not None, row, offset=offset, other_instruction=other
                )

    def _note(self, kind: Any, space: MemorySpace, writes: bool, row: int, **details: Any) -> None:
        at, workgroup = self._threads.at, tuple(self._threads.group[row].tolist())
        fault = Fault(kind=kind, instruction=at, space=space, writes=writes, workgroup=workgroup, **details)
        self._faults.setdefault((kind, at), fault)
