"""The form of a machine model. Times are in cycles of the core clock.

A step is the share of an instruction that a pipe takes in at once: a 32-bit SIMD16 add is two steps
of 32 bytes. A port is what a set of threads takes turns to issue on.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from isatool.isa.model import Access, Kind, RegisterFile, Space


class PipeCost(NamedTuple):
    """An instruction that runs inside the core."""

    pipe: str
    latency: int
    issue_per_step: int
    """How long its thread can issue nothing else."""
    busy_per_step: int
    """How long its thread cannot use the pipe again."""
    port_per_step: float
    """How long no thread can use the pipe: the inverse of the peak rate."""
    issue: int = 0
    """Added to `issue_per_step`, once."""


class MessageCost(NamedTuple):
    """A message to a unit that the ports of a core share."""

    unit: str
    latency: tuple[int, int, int]
    """Low, middle and high, to the first data."""
    bytes_per_cycle: float | None = None
    """One port's share of the unit's peak rate. None for a message that moves no data."""
    issue: int = 2
    hold: int = 10
    """Until its payload registers may be written again."""
    busy: int = 0
    """How long its thread cannot use the unit again; the next two add to it."""
    busy_per_step: int = 0
    busy_per_register: int = 0
    latency_per_register: int = 0


class BankRule(NamedTuple):
    """Two sources of a three-source instruction conflict if their register numbers agree under `mask`."""

    mask: int
    slots: tuple[int, ...]
    """The sources that are read in the same cycle."""
    reuses_last_read: bool
    """A register that the instruction before read in the same slot is not read again."""
    issue_per_step: int = 1
    port_per_step: float = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Machine:
    step_bytes: int
    pipes: Mapping[Kind, PipeCost]
    opcodes: Mapping[str, PipeCost]
    """Exceptions to `pipes`."""
    issue_width: int
    """Instructions, of different threads, that a port can start in one cycle."""
    integer_pipe: str | None
    """Set where integer arithmetic runs beside floating point."""
    result_latency: Mapping[RegisterFile, int]
    """For a result that goes only to such a register."""
    messages: Mapping[tuple[Access | None, Space | None], MessageCost]
    """None matches anything. Both fields are tried first, then the access, the space, and neither."""
    banks: BankRule | None
    tokens: int | None
    """How many messages a thread can have in flight, where each needs a token of its own."""
    threads: int
    """The most that share a port."""
    port_registers: int
    """What those threads' registers come out of. One that is wider than a step counts as several."""
    core_ports: int
    core_local_bytes: int
    scalar_pipe: PipeCost | None = None
    """Set where arithmetic that is done once for the thread runs beside that of the lanes."""
    memory_bytes_per_cycle: float | None = None
    """One port's share of the memory's peak bandwidth."""
    core_groups: int | None = None
    """The most workgroups on a core, where that can be the limit."""
    block_spaces: frozenset[Space] = frozenset(Space)
    """Those that have block loads."""
    narrower_frees_registers: bool = True
    """Whether each lane of a narrower thread gets more registers."""
    register_regions: bool = True
    """Whether an operand can start anywhere in a register. If not, a lane sees only its own part of each."""
    spills_whole_registers: bool = False
    """Whether a spill's address is made for all lanes at once, and a private array's lane by lane."""
    require_width: str = ""
    """How an application asks for `{width}` lanes."""
    reference: "Machine | None" = None
    """The costs that a compiler's own cycle count assumes, where it prints one."""

    def registers_of(self, register_bytes: int) -> int:
        return self.port_registers // max(register_bytes // self.step_bytes, 1)

    def registers_at_same_occupancy(self, used: int, step: int, register_bytes: int) -> int:
        """How many a thread could have with no fewer threads, where they are handed out `step` at a time."""
        steps = self.registers_of(register_bytes) // step
        threads = min(self.threads, steps // max(-(-used // step), 1))
        return steps // max(threads, 1) * step

    def message_cost(self, access: Access, space: Space) -> MessageCost:
        keys = ((access, space), (access, None), (None, space), (None, None))
        return next(self.messages[key] for key in keys if key in self.messages)
