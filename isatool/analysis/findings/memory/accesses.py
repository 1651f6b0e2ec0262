"""What the rules on memory share: messages that lie side by side, and traffic after a remedy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.workload import Change
from isatool.analysis.values.proven import Address
from isatool.isa.machines.machine import Machine
from isatool.isa.model import Access, RegisterFile, Space, file_of
from isatool.results.evidence.memory import AccessKind
from isatool.results.profile import Traffic

WIDEST = 16
"""The bytes that every ISA here can move for one lane in one message."""
WORD = 4
_SPACES = {Space.GLOBAL: "global", Space.LOCAL: "local"}


class Part(NamedTuple):
    """A message among others whose addresses are a constant apart."""

    offset: int
    size: int
    instruction: int


def space_of(facts: Facts, index: int) -> str | None:
    """Only its traffic tells where a generic address leads."""
    traffic, message = facts.workload.traffic.get(index), facts.program.instructions[index].message
    return traffic.space if traffic else _SPACES.get(message.space) if message else None


def access_of(facts: Facts, index: int) -> Access | None:
    message = facts.program.instructions[index].message
    return message and message.access


def kind_of(facts: Facts, indices: Iterable[int]) -> AccessKind:
    kinds = {access_of(facts, index) for index in indices}
    return "load" if kinds == {Access.LOAD} else "store" if kinds == {Access.STORE} else "access"


def size_of(facts: Facts, index: int) -> int:
    """Returns the bytes at each lane's address, or 0 if the message has no address for each lane."""
    message = facts.program.instructions[index].message
    return message.bytes_per_address or 0 if message and not message.block else 0


def lane_stride(facts: Facts, index: int) -> int | None:
    """Returns the bytes between neighbouring lanes, if they are proven to be the same for all."""
    address = facts.proven.addresses.get(index)
    strides = {after - before for before, after in pairwise((address and address.lanes) or ())}
    return abs(strides.pop()) if len(strides) == 1 else None


def assumes_rows(facts: Facts) -> bool:
    return facts.proven.assumes_whole_rows and not facts.workload.is_emulated


def families(facts: Facts) -> Iterator[list[Part]]:
    """Yields the loads, or the stores, that the same lanes run with no barrier between, in address order."""
    instructions, addresses = facts.program.instructions, facts.proven.addresses
    for block in facts.flow.blocks:
        found: dict[object, dict[int, Part]] = defaultdict(dict)
        barriers = 0
        for index in range(block.start, block.stop):
            each = instructions[index]
            if not (message := each.message) or not facts.workload.executions[index]:
                continue
            if message.access not in (Access.LOAD, Access.STORE):
                barriers += 1
            elif (address := addresses.get(index)) and (size := size_of(facts, index)):
                lanes = address.lanes, each.lane_offset, guard_of(facts, index)
                key = barriers, message.access, message.space, address.base, lanes
                found[key].setdefault(address.offset, Part(address.offset, size, index))
        yield from (sorted(parts.values()) for parts in found.values() if len(parts) > 1)


def guard_of(facts: Facts, index: int) -> tuple[int, ...]:
    """Returns the instructions that decide which lanes take part."""
    each = facts.program.instructions[index]
    if not each.predicated:
        return ()
    flags = tuple(part for part in each.reads if file_of(part[0]) is RegisterFile.FLAG)
    return tuple(sorted(facts.dependences.writers_of(index, flags)))


def mergeable_runs(facts: Facts) -> Iterator[list[Part]]:
    """Yields runs of messages that one aligned, wider message could replace."""
    for parts in families(facts):
        start = 0
        while start < len(parts):
            run = _widest_run(facts, parts[start : start + WIDEST])
            if len(run) > 1:
                yield run
            start += len(run)


def _widest_run(facts: Facts, parts: list[Part]) -> list[Part]:
    first, count, length = parts[0], 1, 0
    alignment = min(alignment_of(facts, first.instruction), WIDEST)
    for number, part in enumerate(parts, 1):
        if part.offset != first.offset + length or (length := length + part.size) > alignment:
            break
        count = number if length.bit_count() == 1 else count
    return parts[:count]


def kept_apart(facts: Facts) -> list[list[Part]]:
    """Returns the runs of adjacent words that robust access forbids Mesa to merge, whatever their alignment.

    A driver that tests each access itself does so with or without robust access.
    """
    if not facts.program.is_robust or any(each.form == "driver" for each in facts.idioms.guards):
        return []
    runs: list[list[Part]] = []
    for parts in families(facts):
        runs.append([])
        for part in parts if space_of(facts, parts[0].instruction) == "global" else ():
            run = runs[-1]
            if run and (part.offset != run[-1].offset + run[-1].size or len(run) == WIDEST // WORD):
                runs.append([])
            runs[-1] += [part] * (part.size == WORD)
    return [run for run in runs if len(run) > 1]


def merging(facts: Facts, runs: list[list[Part]]) -> Change:
    """The first message of a run touches the same lines and banks as one that moved all of it."""
    workload, removed, traffic = facts.workload, [], {}
    for run in runs:
        first, *rest = sorted(part.instruction for part in run)
        removed += rest
        if known := [workload.traffic[index] for index in (first, *rest) if index in workload.traffic]:
            traffic[known[0].instruction] = replace(known[0], bytes=sum(each.bytes for each in known))
    kept = dict.fromkeys(with_addresses(facts, removed), 0)
    return Change(kept=kept, traffic=traffic)


def with_addresses(facts: Facts, messages: Iterable[int]) -> set[int]:
    """Adds the address arithmetic that would go with the messages, unless it is another finding's."""
    roles, taken = facts.roles, facts.idioms.taken
    return facts.idioms.graph.serving_only(
        set(messages), lambda index: roles[index] is Role.ADDRESS and index not in taken
    )


def alignment_of(facts: Facts, index: int) -> int:
    """Returns a power of two that divides every address. With no profile, the base is taken to be aligned."""
    if facts.workload.is_emulated:
        traffic = facts.workload.traffic.get(index)
        return traffic.alignment if traffic else 0
    address: Address = facts.proven.addresses[index]
    if address.lanes is None:
        return 0
    bits = WIDEST | address.offset | (address.step or 0)
    for distance in address.lanes:
        bits |= distance
    return bits & -bits


def packed(traffic: Traffic, share: float, machine: Machine) -> Traffic:
    """Returns the traffic to give a message of which `share` is kept, so that it moves the same data."""
    sectors = max(traffic.new_sectors, traffic.sectors * share, traffic.bytes / machine.sector_bytes)
    lines = max(traffic.lines * share, sectors * machine.sector_bytes / machine.line_bytes)
    passes = max(traffic.passes * share, traffic.bytes / (WORD * machine.local_banks))
    return replace(
        traffic,
        lanes=round(traffic.lanes / share),
        bytes=round(traffic.bytes / share),
        sectors=round(min(sectors, traffic.sectors) / share),
        lines=round(min(lines, traffic.lines) / share),
        passes=round(min(passes, traffic.passes) / share),
        collisions=round(traffic.collisions / share),
    )


def per_request(total: float, traffic: Iterable[Traffic]) -> float:
    return round(total / sum(each.requests for each in traffic), 1)
