"""The form of a machine model. Times are in cycles of the core clock.

A step is the share of an instruction that a pipe takes in at once: a 32-bit SIMD16 add is two steps
of 32 bytes. An EU is what a set of threads takes turns to issue on: NVIDIA's SM partition, or AMD's
SIMD. A core is the EUs that share local memory.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from isatool.isa.model import Access, Kind, RegisterFile, Space

USABLE_PER_MIB = 0.64 * 2**20
"""The bytes of a last cache that stay there from one walk through them to the next. It is an H100's share."""


class PipeCost(NamedTuple):
    """An instruction that runs inside the core."""

    pipe: str
    latency: int
    issue_per_step: int
    """How long its thread can issue nothing else."""
    busy_per_step: int
    """How long its thread cannot use the pipe again."""
    shared_per_step: float
    """How long no thread can use the pipe: the inverse of the peak rate."""
    issue: int = 0
    """Added to `issue_per_step`, once."""


class MessageCost(NamedTuple):
    """A message to a unit that the EUs of a core share."""

    unit: str
    latency: tuple[int, int, int]
    """Low, middle and high, to the first data."""
    bytes_per_cycle: float | None = None
    """One EU's share of the unit's peak rate. None for a message that moves no data."""
    issue: int = 2
    hold: int = 10
    """Until its payload registers may be written again."""
    busy: int = 0
    """How long its thread cannot use the unit again; the next two add to it."""
    busy_per_step: int = 0
    busy_per_register: int = 0
    latency_per_register: int = 0
    cycles: float = 0
    """For a message that moves no data: how long it keeps its core's unit busy."""
    lines_per_turn: float = 1
    """A turn is the time in which the unit could move a whole line, or fill each bank once."""
    latency_per_turn: float = 1
    """The turns by which each further one delays the data."""
    turns_per_collision: float = 1
    """It is 0 where an atomic's collisions are among its bank passes."""
    broadcasts: bool = False
    """Whether lanes that read one word share its way back."""


class BankRule(NamedTuple):
    """Two sources of a three-source instruction conflict if their register numbers agree under `mask`."""

    mask: int
    slots: tuple[int, ...]
    """The sources that are read in the same cycle."""
    reuses_last_read: bool
    """A register that the instruction before read in the same slot is not read again."""
    issue_per_step: int = 1
    shared_per_step: float = 0.5


class Cache(NamedTuple):
    """A level of the memory system, as one core sees it."""

    size: float
    """In bytes. The first level's is for one core, and the others' for the GPU."""
    latency: int
    bytes_per_cycle: float
    """The first level's is for one core to fetch from the next, and the others' are for the GPU."""
    lines_per_cycle: float = inf
    """A second limit, which binds where little of each line is moved."""
    writes: tuple[float, float] | None = None
    """The same two rates, where writing has its own."""
    overflow: float = 1.4
    """A launch whose data is this many times the size finds none of it left from the run before."""

    def missed(self, footprint: float) -> float:
        """Returns the share of misses when so many bytes are walked through again and again."""
        return min(max(footprint / self.size - 1, 0) / (self.overflow - 1), 1)

    def cycles(self, nbytes: float, lines: float, is_write: bool) -> float:
        rates = (is_write and self.writes) or (self.bytes_per_cycle, self.lines_per_cycle)
        return max(nbytes / rates[0], lines / rates[1])


class Chip(NamedTuple):
    """What differs between GPUs of one generation."""

    name: str
    cores: int
    l1: Cache
    l2: Cache
    """The last cache before memory, whatever the vendor calls it."""
    memory: Cache
    atomic_cycles: float = 2
    """Between two atomics at one address in global memory."""
    float_atomic_cycles: float = 2
    sector_atomic_cycles: float = 2
    """Between two atomics on sectors that one unit serves."""
    partial_write_cost: float = 1
    """The time to write a part of a sector to the last cache, over that for all of it."""
    turnover_cycles: float = 0
    """From the end of a workgroup to the start of the one that takes its place."""
    start_cycles: float = 0
    """Between the starts of two workgroups, on the whole GPU."""
    hertz: float | None = None
    """Set only if the constants were measured."""
    launch_seconds: Mapping[str, float] = {}
    """By API, what the timer shows for an empty launch."""
    has_matrix_units: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Machine:
    step_bytes: int
    pipes: Mapping[Kind, PipeCost]
    opcodes: Mapping[str, PipeCost]
    """Exceptions to `pipes`. A key may also name a form, as `imad.wide` does, or `f64`."""
    taken_branch: int = 0
    """What going round a loop adds to the cost of its branch."""
    issue_width: int
    """Instructions, of different threads, that an EU can start in one cycle."""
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
    """The most threads that share an EU."""
    eu_registers: int
    """What those threads' registers come out of. One that is wider than a step counts as several."""
    register_step: int = 1
    """How many of `eu_registers` a thread is given at a time."""
    core_eus: int
    core_local_bytes: int
    local_sizes: Sequence[int]
    """The amounts of local memory that a workgroup can be given, in rising order."""
    reserved_local_bytes: int = 0
    """What the driver adds to each workgroup's local memory."""
    scalar_pipe: PipeCost | None = None
    """Set where arithmetic that is done once for the thread runs beside that of the lanes."""
    chip: Chip
    """It stands for the generation where the GPU is not known."""
    line_bytes: int = 64
    sector_bytes: int = 64
    """The least that moves between caches."""
    local_banks: int = 16
    """Each is four bytes wide."""
    l1_holds_local: bool = False
    """Whether local memory is taken out of the first cache."""
    core_groups: int | None = None
    """The most workgroups on a core, where that can be the limit."""
    core_barriers: int | None = None
    """The most workgroups of several threads on a core, where each takes a barrier."""
    block_spaces: frozenset[Space] = frozenset(Space)
    """Those that have block loads."""
    packs_halves: bool = True
    """Whether half-precision arithmetic can have twice the rate of single."""
    narrower_frees_registers: bool = True
    """Whether each lane of a narrower thread gets more registers."""
    register_regions: bool = True
    """Whether an operand can start anywhere in a register. If not, a lane sees only its own part of each."""
    spills_whole_registers: bool = False
    """Whether a spill's address is made for all lanes at once, and a private array's lane by lane."""
    spill_address: tuple[int, ...] = ()
    """Otherwise, the vector registers that a spill's address names: the stack pointer, or none."""
    barrier_orders_global: bool = False
    """Whether a barrier needs no fence to order its workgroup's accesses to global memory."""
    shuffles: frozenset[str] = frozenset()
    """The opcodes that exchange any lanes, where a reduction has faster instructions of its own."""
    reduces_floats: bool = True
    reference: "Machine | None" = None
    """The costs that a compiler's own cycle count assumes, where it prints one."""
    by_api: Mapping[str, "Machine"] = field(default_factory=dict)
    """For an API whose driver sets a core up differently."""

    def threads_with(self, registers: int, register_bytes: int) -> int:
        """Returns how many threads fit an EU if each uses that many registers."""
        steps = -(-registers * self._width(register_bytes) // self.register_step)
        return max(min(self.threads, self.eu_registers // self.register_step // max(steps, 1)), 1)

    def registers_at_same_occupancy(self, used: int, register_bytes: int) -> int:
        """Returns how many registers a thread could have with no fewer threads on its EU."""
        return self.registers_for(self.threads_with(used, register_bytes), register_bytes)

    def registers_for(self, threads: int, register_bytes: int) -> int:
        """Returns the most registers that each of so many threads on an EU can have."""
        steps = self.eu_registers // self.register_step // threads
        return steps * self.register_step // self._width(register_bytes)

    def allocated_local_bytes(self, used: int) -> int:
        needed = used + self.reserved_local_bytes
        index = bisect_left(self.local_sizes, needed)
        return self.local_sizes[index] if index < len(self.local_sizes) else needed

    def message_cost(self, access: Access, space: Space) -> MessageCost:
        keys = ((access, space), (access, None), (None, space), (None, None))
        return next(self.messages[key] for key in keys if key in self.messages)

    def _width(self, register_bytes: int) -> int:
        return max(register_bytes // self.step_bytes, 1)
