"""What a message costs at its real addresses: its lines, its bank passes and its collisions."""

from collections.abc import Mapping

from isatool.analysis.model.caches import Served
from isatool.analysis.model.timing import Timing
from isatool.analysis.model.workload import Workload
from isatool.isa.machines import MACHINES
from isatool.isa.machines.machine import Chip, Machine
from isatool.isa.model import Access, Message, Program, Space
from isatool.results.profile import Traffic

_WORD = 4
_UNMEASURED = (0.7, 1, 1.5)
"""How far a latency that is taken from a document may be out."""


def scratch_traffic(
    program: Program, messages: Mapping[int, Message], workload: Workload, group_threads: int
) -> dict[int, Traffic]:
    """Where nothing was emulated, each store to scratch memory is taken to have a slot of its own."""
    if workload.is_emulated:
        return {}
    machine = MACHINES[program.generation or ""]
    sizes = {
        index: (each.bytes_per_address or _WORD)
        * (1 if each.block else each.lanes or program.simd_width or 1)
        for index, each in messages.items()
        if each.space is Space.SCRATCH
    }
    stores = {index for index in sizes if messages[index].access is not Access.LOAD}
    held = group_threads * sum(map(sizes.__getitem__, stores))
    traffic = {}
    for index, size in sizes.items():
        count, sectors = round(workload.executions[index]), -(-size // machine.sector_bytes)
        traffic[index] = Traffic(
            instruction=index,
            space="private",
            requests=count,
            bytes=count * size,
            lines=count * -(-size // machine.line_bytes),
            sectors=count * sectors,
            extent=held,
            new_sectors=count * sectors,
        )
    return traffic


def with_traffic(
    timing: Timing, message: Message, traffic: Traffic, executions: float, machine: Machine
) -> Timing:
    """The unit serves a line or a pass at a time, and the data is ready once the last has been served."""
    is_local = traffic.space == "local"
    cost = machine.message_cost(message.access, Space.LOCAL if is_local else message.space)
    if not (cost.bytes_per_cycle and executions and traffic.requests):
        return timing
    if is_local:
        turns = traffic.passes + traffic.collisions * cost.turns_per_collision
    else:
        # Each line has a word for each bank, so a remedy that leaves fewer lines leaves as few passes.
        turns = max(traffic.lines / cost.lines_per_turn, min(traffic.passes, traffic.lines))
    turn = (machine.local_banks * _WORD if is_local else machine.line_bytes) / cost.bytes_per_cycle
    returning = 0 if cost.broadcasts and turns else timing.shared * traffic.requests
    further = max(turns - traffic.requests, 0) * turn / machine.core_eus / executions
    wait = max(round(further * cost.latency_per_turn) - (timing.latency[0] - cost.latency[0]), 0)
    low, middle, high = (each + wait for each in timing.latency)
    return timing._replace(shared=max(returning, turns * turn) / executions, latency=(low, middle, high))


def from_caches(timing: Timing, usual: int, served: Served, sectors: int, chip: Chip) -> Timing:
    """Replaces the `usual` low latency of global memory with the mean of the caches that serve it."""
    far, missed = (min(each / sectors, 1) for each in (served.from_l2 + served.awaited, served.from_memory))
    mean = (1 - far) * chip.l1.latency + (far - missed) * chip.l2.latency + missed * chip.memory.latency
    scales = (1, 1, 1) if chip.hertz else _UNMEASURED
    low, middle, high = (round(timing.latency[0] - usual + mean * scale) for scale in scales)
    return timing._replace(latency=(low, middle, high))
