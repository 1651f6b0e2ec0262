"""Counts the cache lines, bank passes and collisions of memory requests."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np

from isatool.emulation.reuse import NEW, ReuseTrace
from isatool.emulation.threads import Array, Mask, Threads
from isatool.results.profile import MemorySpace, Traffic

_WORD = 4
# Requests wait until there are this many addresses, since numpy counts many as fast as few.
_MOST_WAITING = 1 << 19
_ATOMIC_BLOCK = 512
"""On an H100, one unit serves the atomics on this many adjacent bytes."""
_HASH_FACTORS = np.frombuffer(Random(0).randbytes(8 * 1024), np.int64) | 1


class MemoryShape(NamedTuple):
    line_bytes: int
    sector_bytes: int
    banks: int
    """Of local memory. Each is four bytes wide."""
    passes: "Callable[[Request, Array, int], tuple[Array, Array]] | None" = None
    """Counts passes, and the fewest, for hardware with rules of its own."""
    banks_global: bool = False
    """Whether the first cache has the banks of local memory."""
    interleaves_private: bool = False
    """Whether the hardware puts side by side what lanes keep at the same private address."""


class Request(NamedTuple):
    instruction: int
    space: MemorySpace
    size: int
    """The bytes at each address."""
    is_atomic: bool
    lanes: int
    writes: bool = False
    merges: bool = True
    """If not, lanes that share a word take turns, on hardware that has such a rule."""
    is_float: bool = False


class TrafficCounter:
    def __init__(self, shape: MemoryShape, private_bytes: int) -> None:
        self._shape, self._private_bytes = shape, private_bytes
        self._totals: dict[tuple[int, MemorySpace], Traffic] = {}
        self._waiting: dict[Request, list[tuple[Array, Array, Array]]] = {}
        self._waiting_size = 0
        self._trace = ReuseTrace(shape.line_bytes, shape.sector_bytes)
        self._weights: Array = np.zeros(0)
        self._workgroups: Array = np.zeros(0, np.int64)
        self._traced = slice(0)

    def start_batch(self, threads: Threads) -> None:
        """A typical workgroup of the batch is traced."""
        self._weights, self._workgroups = threads.weights, threads.slot + self._workgroups.max(initial=0)
        weights = threads.weights[:: threads.per_group]
        typical = np.flatnonzero(2 * weights > weights.max())
        first = int(typical[len(typical) // 2]) * threads.per_group
        self._traced = slice(first, first + threads.per_group)
        self._trace.start_workgroup()

    def add(self, request: Request, addresses: Array, mask: Mask | None) -> None:
        if request.space == "private":
            addresses = self._in_memory(addresses, request.size)
        marked = addresses.copy() if mask is None else np.where(mask, addresses, -1)
        if request.space != "local" and self._trace.is_open:
            stream = 2 if request.space == "private" else request.writes
            self._trace.add(request.instruction, stream, request.size, marked[self._traced].copy())
        self._waiting.setdefault(request, []).append((marked, self._weights, self._workgroups))
        self._waiting_size += marked.size
        if self._waiting_size > _MOST_WAITING:
            self._count_waiting()

    def totals(self) -> list[Traffic]:
        self._count_waiting()
        for total in self._totals.values():
            shares = self._trace.shares(total.instruction) if total.sectors else {}
            total.reused = {distance: round(share * total.sectors) for distance, share in shares.items()}
            total.new_sectors = total.reused.pop(NEW, 0)
        return [self._totals[key] for key in sorted(self._totals)]

    def _in_memory(self, addresses: Array, size: int) -> Array:
        """Turns private addresses into those that the caches see, within a workgroup."""
        lanes = addresses.shape[1]
        if self._shape.interleaves_private:
            addresses = addresses % (self._private_bytes // lanes) * lanes + np.arange(lanes) * size
        ranks = np.arange(len(addresses)) % (self._traced.stop - self._traced.start)
        placed: Array = addresses + ranks[:, None] * self._private_bytes
        return placed

    def _count_waiting(self) -> None:
        for request, waiting in self._waiting.items():
            addresses = np.concatenate([each[0] for each in waiting])
            weights = np.concatenate([each[1] for each in waiting])
            total = self._totals.setdefault(
                request[:2], Traffic(instruction=request.instruction, space=request.space)
            )
            if request.space == "global":
                low, high = int(addresses.view(np.uint64).min()), int(addresses.max()) + request.size
                ends = low, high, *(total.span or ())
                total.span = min(ends), max(ends)
            if request.space == "private":
                total.extent = max(total.extent, int(addresses.max()) + request.size)
            if request.space == "global" and request.is_atomic:
                workgroups = np.concatenate([each[2] for each in waiting])
                block, address = _busiest(addresses, weights, workgroups, self._shape.sector_bytes)
                total.busiest += block
                total.busiest_float += address * request.is_float
            addresses, weights = _distinct(addresses, weights, self._shape.line_bytes)
            taken, line = addresses >= 0, self._shape.line_bytes
            distances = addresses - addresses.max(axis=1, keepdims=True)
            total.alignment = _power_of_two_in(addresses[taken], total.alignment | line)
            total.spacing = _power_of_two_in(distances[taken], total.spacing | line)
            for name, counts in counts_of(request, addresses, self._shape).items():
                setattr(total, name, getattr(total, name) + round(weights @ counts))
        self._waiting, self._waiting_size = {}, 0


def _power_of_two_in(values: Array, known: int) -> int:
    """Returns the largest that divides all the values, and `known`."""
    bits = int(np.bitwise_or.reduce(values)) | known
    return bits & -bits


def _busiest(addresses: Array, weights: Array, workgroups: Array, sector_bytes: int) -> tuple[int, int]:
    """Returns the updates of the busiest block, and of the busiest address.

    An update is of one sector, so a request needs one more for each lane that repeats an address in it.
    """
    ordered = np.sort(addresses[weights > 0], axis=1)
    if not (ordered >= 0).any():
        return 0, 0
    weights, workgroups, lanes = weights[weights > 0], workgroups[weights > 0], np.arange(ordered.shape[1])
    turns = lanes - np.maximum.accumulate(np.where(np.diff(ordered, prepend=-1) != 0, lanes, 0), axis=1)
    updates = np.sort(np.where(ordered < 0, -1, ordered // sector_bytes * len(lanes) + turns), axis=1)
    blocks = np.where(
        np.diff(updates, prepend=-1) != 0, updates // len(lanes) * sector_bytes // _ATOMIC_BLOCK, -1
    )
    return _most_often(blocks, weights, workgroups), _most_often(ordered, weights, workgroups)


def _most_often(places: Array, weights: Array, workgroups: Array) -> int:
    """A place that only one workgroup of a sample reaches is taken to be that workgroup's own."""
    rows = np.nonzero(places >= 0)[0]
    _, firsts, which = np.unique(places[places >= 0], return_index=True, return_inverse=True)
    is_shared = np.bincount(which, workgroups[rows] != workgroups[rows[firsts]][which]) > 0
    return int(np.where(is_shared, np.bincount(which, weights[rows]), np.bincount(which)).max())


def _distinct(addresses: Array, weights: Array, line_bytes: int) -> tuple[Array, Array]:
    """Joins requests that differ only by whole lines, as most do. A 64-bit hash tells them apart."""
    factors = _HASH_FACTORS[: addresses.shape[1]]
    if addresses.min() < 0:
        starts = addresses.max(axis=1, keepdims=True) & -line_bytes
        hashes = np.where(addresses < 0, line_bytes, addresses - starts) @ factors
    else:
        hashes = addresses @ factors - (addresses[:, 0] & -line_bytes) * factors.sum()
    _, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
    return addresses[firsts], np.bincount(which, weights)


def counts_of(request: Request, addresses: Array, shape: MemoryShape) -> dict[str, Array]:
    """Each row is a request, and has -1 for a lane that takes no part."""
    ordered = np.sort(addresses, axis=1)
    lanes, distinct = np.count_nonzero(ordered >= 0, axis=1), _blocks(ordered, 1, 1)
    counts = {"requests": lanes > 0, "lanes": lanes, "bytes": distinct * request.size}
    if request.is_atomic:
        counts["collisions"] = lanes - distinct
    if request.space != "local":
        counts["lines"] = _blocks(ordered, request.size, shape.line_bytes)
        counts["fewest_lines"] = np.minimum(-(-counts["bytes"] // shape.line_bytes), counts["lines"])
        counts["sectors"] = _blocks(ordered, request.size, shape.sector_bytes)
        if shape.banks_global:
            counts["passes"], counts["fewest_passes"] = _passes(request, addresses, shape.banks)
    else:
        counts["passes"], counts["fewest_passes"] = (shape.passes or _passes)(request, addresses, shape.banks)
    return counts


def _blocks(ordered: Array, size: int, block: int) -> Array:
    """Counts the aligned blocks that each row touches, with `size` bytes at each of its sorted addresses."""
    shift = block.bit_length() - 1
    first, last = ordered >> shift, np.where(ordered < 0, -1, (ordered + (size - 1)) >> shift)
    first[:, 1:] = np.maximum(first[:, 1:], last[:, :-1] + 1)
    touched: Array = (last - np.maximum(first, 0) + 1).sum(axis=1)
    return touched


def _passes(request: Request, addresses: Array, banks: int) -> tuple[Array, Array]:
    """Lanes are served in parts that could fill the banks once, and lanes that share a word share a pass."""
    rows, lanes = addresses.shape
    words = -(-request.size // _WORD)
    part = min(lanes, 1 << (max(banks // words, 1).bit_length() - 1))
    part = part if lanes % part == 0 else lanes
    loads = _bank_loads(addresses.reshape(-1, part), words, banks)
    passes, fewest = loads.max(axis=1), -(-loads.sum(axis=1) // banks)
    return passes.reshape(rows, -1).sum(axis=1), fewest.reshape(rows, -1).sum(axis=1)


def intel_passes(request: Request, addresses: Array, banks: int) -> tuple[Array, Array]:
    """How a message is split is not published, so only the conflicts that no split avoids are counted."""
    loads = _bank_loads(addresses, -(-request.size // _WORD), banks)
    return loads.max(axis=1), -(-loads.sum(axis=1) // banks)


def nvidia_passes(request: Request, addresses: Array, banks: int) -> tuple[Array, Array]:
    """These are Nsight Compute's wavefronts, and its ideal ones, as measured on an H100.

    Two parts of a wide load share a pass if it has no conflict and lanes read in pairs, 1 or 2 apart.
    """
    rows, words = len(addresses), -(-request.size // _WORD)
    part = banks // words
    passes = _bank_loads(addresses.reshape(-1, part), words, banks, request.merges).max(axis=1)
    if words > 1 and not request.writes:
        both = addresses.reshape(-1, 2 * part)
        partners = (both[:, np.arange(2 * part) ^ distance] for distance in (1, 2))
        in_pairs = np.any([((both == each) | (both < 0) | (each < 0)).all(axis=1) for each in partners], 0)
        is_joined = in_pairs & (_bank_loads(both, words, banks).max(axis=1) == 1)
        passes = np.where(is_joined, 1, passes.reshape(-1, 2).sum(axis=1))
    passes = passes.reshape(rows, -1).sum(axis=1)
    return passes, np.minimum(passes, -(-np.count_nonzero(addresses >= 0, axis=1) // part))


def _bank_loads(addresses: Array, words: int, banks: int, merges: bool = True) -> Array:
    """Counts the words that each row asks of each bank."""
    starts = addresses[..., None] // _WORD
    touched = np.sort(np.where(starts < 0, -1, starts + np.arange(words)).reshape(len(starts), -1), axis=1)
    is_new = np.diff(touched, axis=1, prepend=-1) != 0 if merges else touched >= 0
    places = touched % banks + banks * np.arange(len(touched))[:, None]
    return np.bincount(places[is_new], minlength=banks * len(touched)).reshape(-1, banks)


INTEL_SHAPE = MemoryShape(line_bytes=64, sector_bytes=64, banks=16, passes=intel_passes)
NVIDIA_SHAPE = MemoryShape(
    line_bytes=128,
    sector_bytes=32,
    banks=32,
    passes=nvidia_passes,
    banks_global=True,
    interleaves_private=True,
)
