"""Which cache serves each message, from the footprints of a workgroup and of the launch."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from isatool.isa.machines.machine import Chip
from isatool.results.profile import Traffic

_ALL_MISS = 2
"""A launch whose footprint is this many times the last cache finds nothing there from the run before."""


class Served(NamedTuple):
    """The sectors of one instruction that pass the first cache, and those that reach memory."""

    from_l2: float
    from_memory: float


def served(
    traffic: Mapping[int, Traffic],
    stores: Set[int],
    gathers: Set[int],
    chip: Chip,
    sector_bytes: int,
    l1_bytes: float,
    groups_per_core: float,
) -> dict[int, Served]:
    """`stores` pass the first cache. `gathers` have addresses that come from data, and so no locality."""
    spans = [each for each in traffic.values() if each.span and each.sectors]
    everything = sum(_footprint(each, sector_bytes) for each in _buffers(spans)) * sector_bytes
    missed = min(max(everything / chip.l2.size - 1, 0) / (_ALL_MISS - 1), 1)
    found = {}
    for is_store in (False, True):
        for buffer in _buffers(each for each in spans if (each.instruction in stores) == is_store):
            footprint, new = _footprint(buffer, sector_bytes), sum(each.new_sectors for each in buffer) or 1
            # What a core's cache can hold, the core fetches only once for all its workgroups.
            fetched = min(footprint * chip.cores / new, 1) if footprint * sector_bytes < l1_bytes else 1
            for each in buffer:
                kept = sum(count for size, count in each.reused.items() if size * groups_per_core <= l1_bytes)
                hits = kept + each.new_sectors * (1 - fetched) if l1_bytes else 0
                from_l2 = each.sectors - (0 if is_store else hits)
                first = each.new_sectors * footprint / new
                again = max(1 - chip.l2.size / (footprint * sector_bytes), 0) * (each.instruction in gathers)
                found[each.instruction] = Served(from_l2, first * missed + max(from_l2 - first, 0) * again)
    return found


def _buffers(traffic: Iterable[Traffic]) -> Iterator[list[Traffic]]:
    """Groups the instructions whose addresses overlap."""
    buffer: list[Traffic] = []
    end = 0
    for span, each in sorted(((each.span, each) for each in traffic if each.span), key=lambda pair: pair[0]):
        if buffer and span[0] >= end:
            yield buffer
            buffer = []
        buffer.append(each)
        end = max(end, span[1])
    if buffer:
        yield buffer


def _footprint(buffer: list[Traffic], sector_bytes: int) -> float:
    """Workgroups may share sectors, but no more than lie between the lowest and the highest address."""
    ends = [end for each in buffer for end in each.span or ()]
    return max(min(sum(each.new_sectors for each in buffer), (max(ends) - min(ends)) / sector_bytes), 1)
