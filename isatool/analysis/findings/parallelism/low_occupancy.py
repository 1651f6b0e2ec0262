"""A resource of which each workgroup takes so much that too few threads share an EU."""

from bisect import bisect_right

from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.findings.parallelism.small_launch import is_narrow
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.bounds import group_limits
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.machines import MACHINES
from isatool.isa.machines.machine import Machine
from isatool.isa.model import Kind
from isatool.results.evidence.parallelism import LowOccupancy, OccupancyLimit

_LOW = 0.5
_WORTHWHILE = 0.15
_WORTHWHILE_FOR_REGISTERS = 0.25
"""Fewer registers mean a smaller tile or spills, whose cost the estimate does not have."""
_MADS_FOR_A_LOAD = 4


def low_occupancy(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    program, machine, launch = facts.program, facts.machine, facts.launch
    if not (machine and facts.model and program.simd_width):
        return None
    others = facts.other_side.resident_threads
    if facts.model.threads > _LOW * machine.threads and not others:
        return None
    threads, group_threads = facts.model.threads, -(-(launch.workgroup_lanes or 1) // program.simd_width)
    limits = group_limits(program, launch, machine) or {"registers": threads * machine.core_eus}
    limit = min(limits, key=limits.__getitem__)
    groups = max(limits.pop(limit), 1)
    if _has_room_for_all(facts, groups):
        return None
    if limit == "workgroup size":
        # Larger workgroups would take more of the other resources too.
        limits.pop("local memory", None)
        if is_narrow(facts):
            return None
    lifted = min(min(limits.values(), default=1 << 20) * group_threads // machine.core_eus, machine.threads)
    if limit == "registers":
        lifted = min(lifted, others or (threads if _holds_a_tile(facts) else 2 * threads))
    used, most = _amounts(facts, machine, limit, groups + 1, group_threads)
    if lifted <= threads or (limit != "workgroup size" and most <= 0):
        return None
    evidence = LowOccupancy(
        threads=threads,
        most_threads=machine.threads,
        possible_threads=lifted,
        workgroups=groups if launch.workgroup_lanes else None,
        limit=limit,
        used=used,
        next_step=most,
        core_bytes=machine.core_local_bytes if limit == "local memory" and _has_only_a_part(facts) else None,
    )
    least = _WORTHWHILE_FOR_REGISTERS if limit == "registers" and not others else _WORTHWHILE
    change = Change(resident_threads=lifted, workgroups=used / most if limit == "workgroup size" else 1)
    return worthwhile_cause(facts, evidence, (), change, least)


def _has_room_for_all(facts: Facts, groups: int) -> bool:
    """An emulation that dropped its profile still knows the grid."""
    checked = facts.emulated and facts.emulated.checked
    if facts.profile or not (checked and facts.launch_model) or checked.parameters:
        return False
    return checked.launched_workgroups <= groups * facts.launch_model.grid.cores


def _has_only_a_part(facts: Facts) -> bool:
    return facts.program.api in MACHINES[facts.program.generation or ""].by_api


def _holds_a_tile(facts: Facts) -> bool:
    """Such a loop spends registers on purpose, to use each loaded value many times."""
    mads = facts.hot_with_role(Role.MAD)
    loads = len(facts.hot_loads)
    is_matrix = any(facts.program.instructions[index].kind is Kind.MATRIX for index in mads)
    return is_matrix or len(mads) >= _MADS_FOR_A_LOAD * loads > 0


def _amounts(
    facts: Facts, machine: Machine, limit: OccupancyLimit, groups: int, group_threads: int
) -> tuple[int, int]:
    """Returns how much is used, and the most with which a core would hold that many workgroups."""
    program, launch = facts.program, facts.launch
    if limit == "local memory":
        fitting = bisect_right(machine.local_sizes, machine.core_local_bytes // groups)
        return launch.local_memory_bytes or 0, machine.local_sizes[fitting - 1] - machine.reserved_local_bytes
    if limit == "registers":
        threads = -(-groups * group_threads // machine.core_eus)
        most = machine.registers_for(threads, program.register_bytes) if threads <= machine.threads else 0
        return program.reported.registers or program.register_limit or 0, most
    threads = -(-machine.threads * machine.core_eus // (groups - 1))
    return launch.workgroup_lanes or 0, threads * (program.simd_width or 1)


RULE = Rule("low-occupancy", low_occupancy, origin="estimated")
