"""Runs one launch, batch by batch, so that memory does not grow with the number of workgroups."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from math import inf

import numpy as np

from isatool.emulation.kernel import Geometry, Kernel
from isatool.emulation.memory import Memory, Region
from isatool.emulation.sampling import batches, sampling_error
from isatool.emulation.threads import LANES_PER_UNIT, Budget, NotEmulated, Threads, twins_among
from isatool.emulation.traffic import TrafficCounter
from isatool.isa.model import Instruction
from isatool.results.profile import Fault, Profile, Traffic

# With more lanes at once, the registers leave the processor's cache.
_BATCH_LANES = 1 << 14
_BATCH_BYTES = 32 << 20


def emulate(
    kernel: Kernel,
    regions: Sequence[Region],
    budget: Budget,
    most_groups: int | None = None,
    *,
    counts_traffic: bool = True,
) -> Profile:
    """Changes the regions as the launch does, or raises NotEmulated.

    A launch of more than `most_groups` workgroups is sampled. The edges of its grid may take up to 27.
    """
    geometry, instructions = kernel.geometry, kernel.program.instructions
    counts = np.zeros((len(instructions), geometry.lanes + 2), np.int64)
    traffic = TrafficCounter(geometry.memory_shape, geometry.private_bytes) if counts_traffic else None
    faults, ran, longest = dict[tuple[str, int], Fault](), 0, 0
    is_sampled, sample = geometry.group_count > (most_groups or geometry.group_count), []
    # Lanes that take no part compute on noise.
    with np.errstate(all="ignore"):
        for groups, weights in batches(geometry.groups, most_groups, _groups_per_batch(geometry)):
            threads = Threads(groups, weights, geometry.threads_per_group, geometry.lanes, budget)
            memory = Memory(threads, regions, geometry.local_bytes, geometry.private_bytes, traffic, faults)
            try:
                counts += threads.run(len(instructions), kernel.start(threads, memory))
            except NotEmulated as error:
                error.faults = tuple(faults.values())
                raise
            ran, longest = ran + len(groups), max(longest, int(threads.lengths.max()))
            if is_sampled:
                sample.append((threads.lengths[: len(groups)], weights))
    return Profile(
        workgroups=ran,
        launched_workgroups=geometry.group_count,
        sampling_error=sampling_error(*np.concatenate(sample, axis=1)) if sample else 0.0,
        executions=counts[:, 0].tolist(),
        active_lanes=list(map(_active_lanes, instructions, counts[:, :-1].tolist())),
        traffic=_rebased(traffic.totals(), regions) if traffic else [],
        group_executions=counts[:, -1].tolist(),
        longest_group=round(longest * geometry.group_count / max(int(counts[:, -1].sum()), 1), 3),
        chosen_size=geometry.chosen_size,
        faults=list(faults.values()),
    )


def _rebased(traffic: list[Traffic], regions: Sequence[Region]) -> list[Traffic]:
    """Gives spans as if the regions lay end to end, since a driver's addresses differ from run to run."""
    starts = accumulate((each.data.size for each in regions), initial=0)
    placed = sorted(
        (each.address, each.data.size, start) for each, start in zip(regions, starts, strict=False)
    )

    def position(address: int) -> int:
        base, size, start = placed[max(bisect_right(placed, (address, inf)) - 1, 0)]
        return start + min(max(address - base, 0), size - 1)

    for each in traffic:
        if each.span and placed:
            first, last = sorted((position(each.span[0]), position(each.span[1] - 1)))
            each.span = first, last + 1
    return traffic


def cost_of(geometry: Geometry, groups: int) -> float:
    """Returns what one instruction costs of a budget, when that many workgroups run it."""
    count = -(-groups // _groups_per_batch(geometry))
    twins = count * twins_among(min(groups, _groups_per_batch(geometry)), geometry.lanes_per_group)
    return count + (groups + twins) * geometry.lanes_per_group / LANES_PER_UNIT


def groups_within(geometry: Geometry, cost: float) -> int:
    """Returns the most workgroups whose `cost_of` is within the cost."""
    return bisect_right(range(1, geometry.group_count + 1), cost, key=partial(cost_of, geometry))


def _groups_per_batch(geometry: Geometry) -> int:
    nbytes = geometry.local_bytes + geometry.threads_per_group * geometry.private_bytes
    return max(min(_BATCH_LANES // geometry.lanes_per_group, _BATCH_BYTES // max(nbytes, 1)), 1)


def _active_lanes(instruction: Instruction, counts: list[int]) -> int:
    if instruction.all_lanes:
        return counts[0] * instruction.width
    return sum(counts[1 + instruction.lane_offset :][: instruction.width])
