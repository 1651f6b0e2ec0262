"""How long a GPU takes to run workgroups, as many at a time as its cores hold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

from isatool.analysis.model.bounds import between_finishes


@dataclass(slots=True)
class Demand:
    """What some code asks for one workgroup, in cycles."""

    alone: float = 0
    """Its longest thread's time, with the GPU to itself."""
    waiting: float = 0
    """The part of that which is spent on global memory and at barriers."""
    one_pass: float = 0
    """That thread's time, if each instruction ran only once."""
    pipes: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """How long it would keep each pipe of one EU busy."""
    core: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """How long it keeps each unit of its core busy."""
    gpu: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """How long it keeps busy what all cores share."""


class Grid(NamedTuple):
    workgroups: int | None
    """None for an endless launch, whose time is that between two workgroups on a core."""
    cores: int
    core_eus: int
    group_threads: int
    resident_groups: float
    has_barriers: bool
    longest_group: float


def total(demands: Sequence[Demand]) -> Demand:
    summed = Demand()
    for each in demands:
        summed.alone += each.alone
        summed.waiting += each.waiting
        summed.one_pass += each.one_pass
        for ours, theirs in ((summed.pipes, each.pipes), (summed.core, each.core), (summed.gpu, each.gpu)):
            for unit, cycles in theirs.items():
                ours[unit] += cycles
    return summed


def launch_cycles(regions: Sequence[Demand], grid: Grid) -> float:
    """The first workgroups go through the regions in step. Later ones drift apart, and so overlap them."""
    whole, resident = total(regions), grid.resident_groups
    if grid.workgroups is None:
        return _wave(whole, grid, resident, resident * grid.cores) / resident
    per_core, cores = _spread(grid.workgroups, grid)
    waves, tail = divmod(max(per_core - resident, 0), resident)
    cycles = _first_wave(regions, grid, grid.workgroups)
    if waves:
        cycles += waves * _wave(whole, grid, resident, resident * cores)
    if tail:
        cycles += _wave(whole, grid, tail, tail * cores)
    longest = grid.longest_group * _wave(whole, grid, 1, 1, is_first=True)
    return max(cycles, longest)


def drain_cycles(regions: Sequence[Demand], grid: Grid) -> float:
    """Returns what the launch's two ends add, where too few workgroups run to keep the units busy.

    As in any pipeline, that is one workgroup's time alone, less what the waves already charge for
    waiting, and for a first wave that goes in step.
    """
    if grid.workgroups is None:
        return 0
    whole = total(regions)
    alone = _wave(whole, grid, 1, 1, is_first=True)
    together = _first_wave([whole], grid, grid.workgroups)
    in_step = _first_wave(regions, grid, grid.workgroups)
    return max(alone * (1 - alone / together) - max(in_step - together, 0), 0) if together else 0


def _spread(workgroups: int, grid: Grid) -> tuple[int, float]:
    """Returns the busiest core's workgroups, and how many such cores the launch amounts to."""
    per_core = ceil(workgroups / grid.cores)
    return per_core, workgroups / per_core


def _first_wave(regions: Sequence[Demand], grid: Grid, workgroups: int) -> float:
    per_core, cores = _spread(workgroups, grid)
    on_core = min(per_core, grid.resident_groups)
    return sum(_wave(each, grid, on_core, on_core * cores, is_first=True) for each in regions)


def _wave(demand: Demand, grid: Grid, on_core: float, on_gpu: float, is_first: bool = False) -> float:
    """Returns the time in which that many workgroups run side by side."""
    threads = on_core * grid.group_threads / grid.core_eus
    threads = ceil(threads) if is_first else threads
    in_core = [
        max(demand.pipes.values(), default=0) * threads / grid.group_threads,
        *(each * on_core for each in demand.core.values()),
    ]
    busy = [*in_core, *(each * on_gpu for each in demand.gpu.values())]
    if not grid.has_barriers or threads <= on_core:
        return _together(busy, demand.alone, threads)
    # A workgroup's threads wait for memory at the same time, so only other workgroups can hide that.
    working = [each / on_core for each in in_core]
    alone = demand.waiting + _together(working, demand.alone - demand.waiting, threads / on_core)
    return max(_together(busy, alone, on_core), _together(busy, demand.alone, threads))


def _together(busy: Sequence[float], alone: float, customers: float) -> float:
    """Returns the time in which customers keep units that busy, if each takes `alone` by itself."""
    customers = max(customers, 1)
    most, *others = sorted((each / customers for each in busy), reverse=True)
    # Where one customer keeps several units busy at once, the lesser ones are partly hidden.
    room, asked = max(alone - most, 0), sum(others)
    others = [each * min(room / asked, 1) for each in others if each]
    return customers * between_finishes([most, *others], alone, customers)
