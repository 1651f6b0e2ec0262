"""What a message costs at its real addresses: its lines, its bank passes and its collisions."""

from isatool.analysis.model.caches import Served
from isatool.analysis.model.timing import Timing
from isatool.isa.machines.machine import Chip, Machine
from isatool.isa.model import Access, Message, Space
from isatool.results.profile import Traffic

_WORD = 4
_UNMEASURED = (0.7, 1, 1.5)
"""How far a latency that is taken from a document may be out."""


def with_traffic(
    timing: Timing, message: Message, traffic: Traffic, executions: float, machine: Machine
) -> Timing:
    """The unit serves a line or a pass at a time, and the data is ready once the last has been served."""
    space = Space.LOCAL if traffic.space == "local" else message.space
    rate = machine.message_cost(message.access, space).bytes_per_cycle
    if not (rate and executions and traffic.requests):
        return timing
    turns: float
    if traffic.space == "local":
        turns, fewest, size = traffic.passes, traffic.fewest_passes, machine.local_banks * _WORD
    else:
        turns, fewest, size = traffic.lines, traffic.fewest_lines, machine.line_bytes
    if message.access is Access.ATOMIC and traffic.space == "local":
        turns = max(turns, traffic.lanes * traffic.requests / max(traffic.lanes - traffic.collisions, 1))
    shared = max(timing.shared * traffic.requests, turns * size / rate) / executions
    wait = round(max(turns - fewest, 0) * size / rate / machine.core_eus / executions)
    low, middle, high = (each + wait for each in timing.latency)
    return timing._replace(shared=shared, busy=timing.busy + wait, latency=(low, middle, high))


def from_caches(timing: Timing, usual: int, served: Served, sectors: int, chip: Chip) -> Timing:
    """Replaces the `usual` low latency of global memory with the mean of the caches that serve it."""
    far, missed = (min(each / sectors, 1) for each in served)
    mean = (1 - far) * chip.l1.latency + (far - missed) * chip.l2.latency + missed * chip.memory.latency
    scales = (1, 1, 1) if chip.hertz else _UNMEASURED
    low, middle, high = (round(timing.latency[0] - usual + mean * scale) for scale in scales)
    return timing._replace(latency=(low, middle, high))
