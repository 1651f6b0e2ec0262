"""Counts the cache lines, bank passes and collisions of memory requests."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from isatool.emulation.threads import Array, Mask
from isatool.results.profile import MemorySpace, Traffic

_WORD = 4
# Requests wait until there are this many addresses, since numpy counts many as fast as few.
_MOST_WAITING = 1 << 19
_HASH_FACTORS = np.random.default_rng(0).integers(2**63, size=1024) | 1


class MemoryShape(NamedTuple):
    line_bytes: int
    sector_bytes: int
    banks: int
    """Of local memory. Each is four bytes wide."""
    passes: "Callable[[Request, Array, int], tuple[Array, Array]] | None" = None
    """Counts passes, and the fewest, for hardware with rules of its own."""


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


class TrafficCounter:
    def __init__(self, shape: MemoryShape) -> None:
        self._shape = shape
        self._totals: dict[tuple[int, MemorySpace], Traffic] = {}
        self._waiting: dict[Request, list[tuple[Array, Array]]] = {}
        self._waiting_size = 0

    def add(self, request: Request, addresses: Array, mask: Mask | None, weights: Array) -> None:
        marked = addresses.copy() if mask is None else np.where(mask, addresses, -1)
        self._waiting.setdefault(request, []).append((marked, weights))
        self._waiting_size += marked.size
        if self._waiting_size > _MOST_WAITING:
            self._count_waiting()

    def totals(self) -> list[Traffic]:
        self._count_waiting()
        return [self._totals[key] for key in sorted(self._totals)]

    def _count_waiting(self) -> None:
        for request, waiting in self._waiting.items():
            addresses, weights = (np.concatenate(each) for each in zip(*waiting, strict=True))
            addresses, weights = _distinct(addresses, weights, self._shape.line_bytes)
            total = self._totals.setdefault(
                request[:2], Traffic(instruction=request.instruction, space=request.space)
            )
            bits = (
                int(np.bitwise_or.reduce(addresses[addresses >= 0]))
                | total.alignment
                | self._shape.line_bytes
            )
            total.alignment = bits & -bits
            for name, counts in counts_of(request, addresses, self._shape).items():
                setattr(total, name, getattr(total, name) + round(weights @ counts))
        self._waiting, self._waiting_size = {}, 0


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
    if request.space == "global":
        counts["lines"] = _blocks(ordered, request.size, shape.line_bytes)
        counts["fewest_lines"] = np.minimum(-(-counts["bytes"] // shape.line_bytes), counts["lines"])
        counts["sectors"] = _blocks(ordered, request.size, shape.sector_bytes)
    elif request.space == "local":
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
