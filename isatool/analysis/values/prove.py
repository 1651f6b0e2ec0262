"""Proves what it can of a listing's addresses, active lanes and trip counts, by random interpretation."""

from collections.abc import Hashable
from contextlib import suppress
from importlib import import_module

import numpy as np

from isatool.analysis.flow.control_flow import ControlFlow
from isatool.analysis.flow.dependences import Dependences
from isatool.analysis.values.interpreter import Interpreter, Observations, lanes_in
from isatool.analysis.values.proven import Address, Proven
from isatool.analysis.values.thread import Locator, Setting, Thread, Workgroup
from isatool.analysis.values.trips import trip_count
from isatool.analysis.values.worlds import Worlds, distances, is_constant
from isatool.emulation.threads import Array, Budget, NotEmulated
from isatool.isa.model import Access, Program, Space
from isatool.results.program import KnownLaunch

_MODULES = {"mesa": "intel", "iga": "intel", "sass": "nvidia", "amdgcn": "amd"}
_ACCESSES = (Access.LOAD, Access.STORE, Access.ATOMIC)
_SPACES = (Space.GLOBAL, Space.LOCAL, Space.CONSTANT, Space.UNKNOWN)
_MOST_WORK = 20_000
"""In instructions run. What is not reached by then is not proven."""
_FEWEST_SPREAD_LANES = 4


def prove(program: Program, launch: KnownLaunch, flow: ControlFlow, dependences: Dependences) -> Proven:
    """The program must be whole: a jump that is cut off could bring any values."""
    if program.dialect not in _MODULES or not program.simd_width:
        return Proven()
    worlds = Worlds()
    workgroup = Workgroup(launch.workgroup_size, program.simd_width, worlds)
    module = import_module(f"{__package__}.{_MODULES[program.dialect]}")
    setting = Setting(program, flow, dependences, workgroup, worlds, Budget(_MOST_WORK))
    try:
        thread: Thread = module.THREAD(setting)
    except NotEmulated:
        return Proven()
    interpreter = Interpreter(setting, thread)
    locators = {
        index: locator
        for index, each in enumerate(program.instructions)
        if each.message and each.message.access in _ACCESSES and each.message.space in _SPACES
        if (locator := thread.locator(index))
    }
    seen, trip_counts = interpreter.seen, {}
    with np.errstate(all="ignore"):
        with suppress(NotEmulated):
            interpreter.run(interpreter.plan(interpreter.branches, locators, range(len(flow.blocks))))
        with suppress(NotEmulated):
            for loop in [each for each in seen.entries if each.start < seen.settled]:
                if count := trip_count(interpreter, loop):
                    trip_counts[loop] = count
    return Proven(
        addresses=_addresses(program, flow, seen, locators),
        active_lanes=_active_lanes(flow, seen, workgroup.lanes.bit_count()),
        trip_counts=trip_counts,
        sides={loop: dict(entry.splits) for loop, entry in seen.entries.items()},
        assumes_whole_rows=workgroup.is_assumed,
    )


def _active_lanes(flow: ControlFlow, seen: Observations, width: int) -> dict[int, int]:
    found = {}
    for block in flow.blocks:
        count = 0
        for index in range(block.start, min(block.stop, seen.settled)):
            count = seen.lanes[index].bit_count() if index in seen.lanes else count
            if 0 < count < width:
                found[index] = count
    return found


def _addresses(
    program: Program, flow: ControlFlow, seen: Observations, locators: dict[int, Locator]
) -> dict[int, Address]:
    found: dict[int, Address] = {}
    origins: dict[Hashable, tuple[int, int]] = {}
    for block in flow.blocks:
        for index in range(block.start, min(block.stop, seen.settled)):
            if index not in seen.messages:
                continue
            instruction, (addresses, mask) = program.instructions[index], seen.messages[index]
            assert instruction.message
            lanes = lanes_in(mask >> instruction.lane_offset, addresses.shape[1])
            if instruction.all_lanes or instruction.message.block:
                lanes = list(range(addresses.shape[1]))
            if not lanes:
                continue
            start = int(addresses[0, 0])
            key = instruction.message.space, locators[index].buffer, (addresses - addresses[0, 0]).tobytes()
            base, origin = origins.setdefault(key, (index, start))
            step: int | None = 0
            if block.loop:
                step = _step(seen.first_addresses.get(index), addresses, seen.passes[block.loop])
            apart = distances(addresses[:, lanes])
            is_known = is_constant(apart)
            found[index] = Address(
                base,
                _signed(start - origin),
                tuple(apart[0].tolist()) if is_known else None,
                step,
                spread_lanes=0 if is_known else _spread_lanes(apart),
                has_halves=locators[index].has_halves,
            )
    return found


def _step(first: Array | None, later: Array, passes: Array) -> int | None:
    """In the last world, one pass lies between the two."""
    if first is None:
        return None
    moved = later - first
    return None if np.any(moved != passes * moved[-1, 0]) else _signed(int(moved[-1, 0]))


def _spread_lanes(apart: Array) -> int:
    is_even = np.all(apart == apart[:, 1:2] * np.arange(apart.shape[1], dtype=np.int32), axis=0)
    count = int(np.append(is_even, False).argmin())
    # An unknown number has a new value in most worlds, and a choice between a few strides does not.
    is_unknown = len(set(apart[:, 1].tolist())) > len(apart) // 2
    return count if is_unknown and count >= _FEWEST_SPREAD_LANES else 0


def _signed(word: int) -> int:
    return (word + 2**31) % 2**32 - 2**31
