"""Messages to global memory whose lanes are far apart."""

from collections.abc import Container

from msgspec.structs import replace

from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.findings.memory.accesses import (
    Part,
    assumes_rows,
    families,
    kind_of,
    lane_stride,
    per_request,
    size_of,
)
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.machines.machine import Machine
from isatool.results.evidence.memory import UncoalescedAccess
from isatool.results.profile import Traffic

_WORTHWHILE = 0.1
_RECORD_BYTES = 32
"""A lane that uses all of a record of this size wastes nothing but messages, which is `narrow-access`."""
_TOO_MANY_LINES, _TOO_MANY_SECTORS = 1.5, 1.7


def uncoalesced_access(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    machine = facts.machine
    if not machine:
        return None
    suspects = {
        index: each
        for index, each in facts.workload.traffic.items()
        if each.space == "global"
        and (size := size_of(facts, index))
        and _is_wasteful(each, size, size, machine)
    }
    if not suspects:
        return None
    used = {index: size for parts in families(facts) for index, size in _record_bytes(parts).items()}
    found = {
        index: each
        for index, each in suspects.items()
        if (index not in used or _is_wasteful(each, size_of(facts, index), used[index], machine))
        and (
            index not in facts.gathers
            or facts.other_side.has_fewer_lines
            or _walks_a_row(facts, index, machine)
        )
    }
    assumed = [index for index in found if _has_run_time_stride(facts, index)]
    if assumed and not _has_dense_access(facts, suspects):
        # Code for tensors of any layout takes every stride at run time, and the lanes' is then mostly 1.
        for index in assumed:
            if index not in used and not _walks_a_row(facts, index, machine):
                del found[index]
    if not found:
        return None
    worst = min(found, key=lambda index: found[index].fewest_lines - found[index].lines)
    evidence = UncoalescedAccess(
        access=kind_of(facts, found),
        messages=len(found),
        lines=per_request(sum(each.lines for each in found.values()), found.values()),
        fewest_lines=per_request(sum(each.fewest_lines for each in found.values()), found.values()),
        lane_stride=lane_stride(facts, worst),
        assumes_stride=not found.keys().isdisjoint(assumed),
        assumes_rows=assumes_rows(facts),
    )
    traffic = {
        index: replace(
            each, lines=each.fewest_lines, passes=each.fewest_passes, sectors=_fewest_sectors(each, machine)
        )
        for index, each in found.items()
    }
    return worthwhile_cause(facts, evidence, found, Change(traffic=traffic), _WORTHWHILE)


def _is_wasteful(traffic: Traffic, size: int, used: int, machine: Machine) -> bool:
    """Each lane uses `used` bytes around this message's `size`. One more line is only misalignment."""
    needed, requests = traffic.bytes * used / size, traffic.requests
    return bool(requests) and (
        traffic.lines - requests >= _TOO_MANY_LINES * max(needed / machine.line_bytes, requests)
        or traffic.sectors - requests >= _TOO_MANY_SECTORS * max(needed / machine.sector_bytes, requests)
    )


def _record_bytes(parts: list[Part]) -> dict[int, int]:
    """Returns, for each message, the bytes of its record that a lane uses."""
    records = [[parts[0]]]
    for part in parts[1:]:
        if part.offset - records[-1][-1].offset >= _RECORD_BYTES:
            records.append([])
        records[-1].append(part)
    sizes = [min(sum(part.size for part in record), _RECORD_BYTES) for record in records]
    return {
        part.instruction: max(size, part.size)
        for record, size in zip(records, sizes, strict=True)
        for part in record
    }


def _walks_a_row(facts: Facts, index: int, machine: Machine) -> bool:
    """A gather goes where its data says. But if it picks rows that are read on, lanes could share one."""
    address, traffic = facts.proven.addresses.get(index), facts.workload.traffic[index]
    is_read_on = traffic.spacing >= _RECORD_BYTES and 2 * traffic.new_sectors <= traffic.sectors
    return is_read_on or bool(address and address.step and abs(address.step) <= machine.line_bytes)


def _has_run_time_stride(facts: Facts, index: int) -> bool:
    return not facts.workload.is_emulated and facts.proven.addresses[index].lanes is None


def _has_dense_access(facts: Facts, wasteful: Container[int]) -> bool:
    return any(
        lane_stride(facts, index) == size_of(facts, index)
        for index, each in facts.workload.traffic.items()
        if each.space == "global" and index not in wasteful
    )


def _fewest_sectors(traffic: Traffic, machine: Machine) -> int:
    return max(-(-traffic.bytes // machine.sector_bytes), traffic.requests)


RULE = Rule("uncoalesced-access", uncoalesced_access, origin="emulated")
