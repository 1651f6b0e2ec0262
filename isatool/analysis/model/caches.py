"""Which cache serves each message, from the footprints of a workgroup and of the launch."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from isatool.isa.machines.machine import Chip, Machine
from isatool.results.profile import Traffic


class Served(NamedTuple):
    """What one instruction asks of the levels past the first cache."""

    from_l2: float
    """In sectors, like the next."""
    from_memory: float
    memory_lines: float
    awaited: float = 0
    """The further sectors that come late, since a workgroup beside this one has only just asked for them."""
    is_filled: bool = False
    """True if a workgroup's stores to the buffer together fill most of the sectors that they touch."""


class Sharing(NamedTuple):
    """How the workgroups of a launch share the caches."""

    l1_bytes: float
    """What local memory leaves of it."""
    groups_per_core: float
    resident_groups: float
    """On the whole GPU."""


def served(
    traffic: Mapping[int, Traffic],
    stores: Set[int],
    gathers: Set[int],
    machine: Machine,
    chip: Chip,
    sharing: Sharing,
) -> dict[int, Served]:
    """`stores` pass the first cache. `gathers` have addresses that come from data, and so no locality."""
    sector = machine.sector_bytes
    known = [each for each in traffic.values() if each.sectors and (each.new_sectors or each.reused)]
    private = [each for each in known if each.space == "private"]
    # A workgroup takes over the private memory of the one before it.
    held = max((each.extent for each in private), default=0)
    in_use = held * sharing.resident_groups
    missed = chip.l2.missed(sum(_footprint(each, sector) for each in _buffers(known)) * sector + in_use)
    found = {}
    for each in private:
        # What is loaded was stored before, so a sector that seems new was touched beyond the trace.
        kept = _kept(each, sharing) + each.new_sectors * (held * sharing.groups_per_core < sharing.l1_bytes)
        from_l2 = each.sectors - (each.instruction not in stores) * kept
        far = from_l2 * chip.l2.missed(in_use)
        found[each.instruction] = Served(from_l2, far, far * each.lines / each.sectors)
    for is_store in (False, True):
        for buffer in _buffers(each for each in known if (each.instruction in stores) == is_store):
            footprint, new = _footprint(buffer, sector), sum(each.new_sectors for each in buffer) or 1
            # What a core's cache can hold, the core fetches only once for all its workgroups.
            fetched = min(footprint * chip.cores / new, 1) if footprint * sector < sharing.l1_bytes else 1
            # Memory must read a sector to write a part of it.
            moved = sum(each.bytes for each in buffer)
            is_partial, is_filled = is_store and 2 * moved <= footprint * sector, 2 * moved > new * sector
            for each in buffer:
                hits = _kept(each, sharing) + each.new_sectors * (1 - fetched)
                from_l2 = max(each.sectors - (0 if is_store else hits), 0)
                first = min(each.new_sectors * footprint / new, from_l2)
                again = (from_l2 - first) * max(1 - chip.l2.size / (footprint * sector), 0)
                again *= each.instruction in gathers
                # Where the launch uses all of a line, its parts are fetched at about the same time.
                density = each.lines / each.sectors
                first_density = min(density, _span(buffer) / machine.line_bytes / footprint)
                lines = first * missed * first_density + again * density
                from_memory = first * missed * (1 + is_partial) + again
                awaited = each.new_sectors * (min(fetched * sharing.groups_per_core, 1) - fetched)
                found[each.instruction] = Served(from_l2, from_memory, lines, awaited, is_filled)
    return found


def _kept(traffic: Traffic, sharing: Sharing) -> float:
    """Returns the sectors that are still in the first cache when their workgroup comes back to them."""
    room = sharing.l1_bytes / sharing.groups_per_core
    # Each count is for the sizes from half of its own upwards.
    return sum(count * min(max(2 * room / size - 1, 0), 1) for size, count in traffic.reused.items())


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
    return max(min(sum(each.new_sectors for each in buffer), _span(buffer) / sector_bytes), 1)


def _span(buffer: list[Traffic]) -> int:
    ends = [end for each in buffer for end in each.span or ()]
    return max(ends) - min(ends)
