"""What a message costs at its real addresses: its lines, its bank passes and its collisions."""

from isatool.analysis.model.caches import Served
from isatool.analysis.model.timing import Timing
from isatool.isa.machines.machine import Chip, Machine
from isatool.isa.model import Message, Space
from isatool.results.profile import Traffic

_WORD = 4
_UNMEASURED = (0.7, 1, 1.5)
"""How far a latency that is taken from a document may be out."""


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
    far, missed = (min(each / sectors, 1) for each in (served.from_l2, served.from_memory))
    mean = (1 - far) * chip.l1.latency + (far - missed) * chip.l2.latency + missed * chip.memory.latency
    scales = (1, 1, 1) if chip.hertz else _UNMEASURED
    low, middle, high = (round(timing.latency[0] - usual + mean * scale) for scale in scales)
    return timing._replace(latency=(low, middle, high))
