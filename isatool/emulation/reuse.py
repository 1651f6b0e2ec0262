"""Traces a few workgroups, to learn how much cache they need to find again what they have touched."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from isatool.emulation.threads import Array

_MOST_WORKGROUPS = 4
_MOST_ADDRESSES = 1 << 18
_DISTANCES = 4 ** np.arange(0.5, 10, 0.25)
NEW = 0
"""Stands in for the distance of a sector that has not been touched before."""


class ReuseTrace:
    def __init__(self, line_bytes: int, sector_bytes: int) -> None:
        self._line_bytes, self._sector_bytes = line_bytes, sector_bytes
        self._accesses: list[tuple[int, int, int, Array]] = []
        self._workgroups = self._addresses = 0
        self._counts: dict[int, Counter[int]] = defaultdict(Counter)

    @property
    def is_open(self) -> bool:
        return self._workgroups <= _MOST_WORKGROUPS and self._addresses < _MOST_ADDRESSES

    def start_workgroup(self) -> None:
        self._count()
        self._workgroups += 1

    def add(self, instruction: int, stream: int, size: int, addresses: Array) -> None:
        """Only accesses of one stream, from 0 to 3, find each other's data. An address of -1 is none."""
        self._accesses.append((instruction, stream, size, addresses))
        self._addresses += addresses.size

    def shares(self, instruction: int) -> dict[int, float]:
        """Returns the share of its sectors at each distance: the bytes touched since, rounded up."""
        self._count()
        counts = self._counts.get(instruction) or Counter([NEW])
        return {distance: count / counts.total() for distance, count in sorted(counts.items())}

    def _count(self) -> None:
        if not self._accesses:
            return
        instructions, sectors = map(np.concatenate, zip(*self._sectors(), strict=True))
        self._accesses = []
        if not sectors.size:
            return
        since = _since_last(sectors)
        # The lines in a stretch of the trace are taken to be those in an average stretch of its length.
        gaps = _since_last(sectors // (self._line_bytes // self._sector_bytes))
        gaps = np.sort(np.where(gaps, gaps, len(gaps)))
        shorter = np.searchsorted(gaps, _DISTANCES)
        lines = (np.append(0, gaps.cumsum())[shorter] + (len(gaps) - shorter) * _DISTANCES) / len(gaps)
        nbytes = np.interp(since, _DISTANCES, lines) * self._line_bytes
        powers = np.where(since, np.ceil(np.log2(nbytes)), 0).astype(np.int64)
        keys, counts = np.unique(instructions * 64 + powers, return_counts=True)
        for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
            self._counts[key // 64][1 << key % 64 if key % 64 else NEW] += count

    def _sectors(self) -> Iterator[tuple[Array, Array]]:
        """Yields the distinct sectors of each request, with their instruction."""
        sector = self._sector_bytes
        for instruction, stream, size, addresses in self._accesses:
            if size > sector:
                parts = addresses[..., None] + np.arange(0, size, sector) * (addresses[..., None] >= 0)
                addresses = parts.reshape(len(addresses), -1)
            ordered = np.sort(addresses // sector, axis=1)
            is_new = ordered >= 0
            is_new[:, 1:] &= ordered[:, 1:] != ordered[:, :-1]
            touched = ordered[is_new] + (stream << 60)
            yield np.full(len(touched), instruction), touched


def _since_last(values: Array) -> Array:
    """Returns how many places back each value came last, or 0."""
    order = np.argsort(values, kind="stable")
    since = np.zeros(len(values), np.int64)
    since[order[1:]] = np.where(np.diff(values[order]) == 0, np.diff(order), 0)
    return since
