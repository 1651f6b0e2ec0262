"""The neutral model: what each instruction reads, writes and waits on, in no vendor's spelling.

A dialect fills it in; what it costs is the machine model's business. Parsers share operands and
messages between instructions, so nothing here is changed after parsing.
"""

from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from isatool.results.program import UNKNOWN_LAUNCH, KnownLaunch, Reported
from isatool.results.source_line import NoSourceLines, SourceLine


class RegisterFile(IntEnum):
    """A register is one int: its file's base plus its number."""

    GENERAL = 0
    ACCUMULATOR = 1024
    FLAG = 2048
    ADDRESS = 3072
    SCALAR = 4096
    """One value for the whole thread: Xe3's s0, NVIDIA's uniform registers."""
    SPECIAL = 5120


@cache
def file_of(register: int) -> RegisterFile:
    return RegisterFile(register & -1024)


Footprint = tuple[tuple[int, int], ...]
"""Pairs of a register and a mask of its bytes, with each register at most once."""


class Kind(Enum):
    MAD = auto()
    """Any fused multiply-add."""
    MATRIX = auto()
    ARITHMETIC = auto()
    MATH = auto()
    """Transcendentals and division, on their own slow pipe."""
    MOVE = auto()
    SEND = auto()
    """A message in any spelling, the end of thread and fences included."""
    BRANCH = auto()
    WAIT = auto()
    """Does nothing but wait, or nothing at all."""


class Access(Enum):
    LOAD = "load"
    STORE = "store"
    ATOMIC = "atomic"
    FENCE = "fence"
    BARRIER = "barrier"
    END_OF_THREAD = "end of thread"
    OTHER = "message"


class Space(Enum):
    GLOBAL = "global"
    LOCAL = "local"
    CONSTANT = "constant"
    SCRATCH = "scratch"
    IMAGE = "image"
    SAMPLER = "sampler"
    NONE = "none"
    UNKNOWN = "unknown"


class Message(NamedTuple):
    """A decoded send. None stands for what the text does not tell."""

    access: Access
    space: Space
    unit: str
    """The hardware's own name for the path: `dataport`, `lsc`, `sampler`, `gateway`."""
    block: bool
    """One address for the whole thread, in place of one for each lane."""
    lanes: int | None
    bytes_per_address: int | None
    registers_sent: int | None
    registers_returned: int | None
    surface: str | None = None
    """Which buffer, where the descriptor tells."""
    offset: int | None = None
    """An immediate byte offset in the descriptor, such as a spill slot's."""
    is_coherent: bool = False
    """True if it is marked to see other cores' writes, as a volatile access is."""


class Operand(Struct, frozen=True, gc=False):
    """A Struct, which is made and read faster than a named tuple."""

    text: str
    footprint: Footprint
    """Empty for an immediate or a null register."""
    type: str
    """`f32`, `f16`, `bf16`, `f64`, `s32`, `u16` and so on; empty when not known."""
    broadcast: bool = False
    """A register source of which every lane reads the same element."""
    immediate: str | None = None
    """The value, spelled the same in every dialect."""
    per_lane_immediate: bool = False
    """A packed vector, which gives each lane its own value."""
    indirect: bool = False
    """Addressed at run time: the footprint holds the address register.

    The data may be anywhere, unless the footprint also holds general registers, which then bound it.
    """
    modifier: str = ""
    paired: bool = False
    """Each lane reads two halves, in an instruction that is no wider for it."""


class Sync(NamedTuple):
    """Scoreboard marks, as the compiler wrote them."""

    sets: int | None = None
    """The token that is held until this instruction's result has arrived."""
    sets_on_read: int | None = None
    """A second token, held until its sources are read, where the hardware uses two."""
    waits_for_results: tuple[int, ...] = ()
    waits_for_sources: tuple[int, ...] = ()
    distance: int | None = None
    """Waits for the in-order instruction this many places back."""
    distance_pipe: str = ""


class Instruction(Struct, eq=False, gc=False):
    """A Struct, because it is made several times faster than a dataclass. It is never part of a cycle."""

    line: int
    last_line: int
    text: str
    """On one line, without log prefix or quote marks."""
    opcode: str
    """The same for the same operation in every dialect of one ISA: `mad`, `send`, `math.sqrt`."""
    kind: Kind
    width: int
    destination: Operand | None
    sources: tuple[Operand, ...]
    """For a send, the address payload comes first and the data second. For a mad: addend, factor, factor.

    A mac lists only its factors, because its addend is the accumulator.
    """
    reads: Footprint
    """All that it reads, flags and implicit accumulators included."""
    writes: Footprint
    sync: Sync
    message: Message | None = None
    lane_offset: int = 0
    all_lanes: bool = False
    """Runs whatever the execution mask says."""
    predicated: bool = False
    """A flag decides whether it takes effect, so its destination may keep old data."""
    condition: str = ""
    """The comparison or saturation applied: `lt`, `sat`."""
    targets: tuple[int, ...] = ()
    """For a branch: indices of the instructions that it may jump to."""
    falls_through: bool = True
    after_gap: bool = False
    """Lines before this one are left out or not understood. Nothing is concluded across that."""
    form: str = ""
    """A variant of the opcode that has another cost, such as `wide`."""
    stall: int | None = None
    """The cycles until the next instruction may issue, where the compiler counts them for the hardware."""
    source_line: int | None = None
    """The line of the kernel's own file, where the compiler says. In inlined code it may be the call's."""
    origin: SourceLine | None = None
    """The line that it was compiled from, which may be in an included file."""

    @property
    def code(self) -> str:
        """Returns the text without its comment."""
        return self.text.partition("//")[0].strip()

    def copy_at(self, line: int, last_line: int, text: str) -> "Instruction":
        """Returns the same operation at another line. Copying is several times faster than making one."""
        copy: Instruction = self.__copy__()  # type: ignore[attr-defined]
        copy.line, copy.last_line, copy.text = line, last_line, text
        return copy


@dataclass(slots=True, eq=False)
class Program:
    """One variant of one kernel."""

    name: str | None
    dialect: str
    instructions: list[Instruction]
    simd_width: int | None
    generation: str | None
    """A key of the machine models: `gen9`, `gen11`, `gen12`, `xe-hpg`, `xe-hpc`, `xe2`, `xe3`, `sm_90`."""
    register_bytes: int
    register_limit: int | None
    fragment: bool
    """An excerpt: it has no header, is cut short, or has lines left out."""
    reported: Reported = field(default_factory=Reported)
    unparsed_lines: list[int] = field(default_factory=list)
    stated_launch: KnownLaunch = UNKNOWN_LAUNCH
    """What the text itself says of the launch. The analysis uses the launch that it is given."""
    tokens: int | None = None
    """How many scoreboard tokens a thread has, where the header says."""
    api: str | None = None
    """Known from its build, since no listing says."""
    no_source_lines: NoSourceLines | None = None
    """Its build's reason, if no instruction has an origin."""
    is_robust: bool = False
    """True if it is known to be built with Vulkan's robust buffer access."""
    generation_inferred: bool = False
    """Neither a header nor the caller named the generation: it is read off the instructions."""
