"""What is known about one program. Each figure sits under the name of its origin.

`reported` is the compiler's word, `counted` is read off the listing, `emulated` and its totals in
`executed` come from running the listing, and `estimated` comes from the machine model. An unknown value is
None, never 0. Lines count from 1. The analysis leaves the fields that hold sentences empty, and
`report.prose` fills them in from the others.
"""

from math import prod
from typing import Literal

from msgspec import Struct, field

from isatool.results.emulation import Emulated
from isatool.results.encoding import Brief
from isatool.results.evidence.common import Blame
from isatool.results.evidence.observation import Observation
from isatool.results.finding import Finding, Range
from isatool.results.reason import Guess
from isatool.results.source_line import NoSourceLines

Bound = Literal["issue", "send_traffic", "latency", "memory"]
Scope = Literal["loop", "program", "excerpt"]
Event = Literal[
    "load", "block load", "prefetch", "store", "atomic", "spill", "fill", "barrier", "message", "mad",
    "matrix op", "wait", "gap",
]  # fmt: skip
"""A `wait` is for a load that is used at once, and a `gap` stands for lines that are left out."""


class KnownLaunch(Struct, kw_only=True, frozen=True):
    """What is known of how a program is launched. Each field is None where it is not known."""

    workgroup_size: tuple[int, int, int] | None = None
    local_memory_bytes: int | None = None
    """For one workgroup."""
    workgroups: int | None = None
    gpu: str | None = None
    """The name of a device or a target."""

    @property
    def workgroup_lanes(self) -> int | None:
        return prod(self.workgroup_size or [0]) or None


UNKNOWN_LAUNCH = KnownLaunch()


class Width(Struct, kw_only=True):
    """The same kernel, compiled with another SIMD width required."""

    simd_width: int
    scheduler: str | None
    spills: int | None
    max_live_registers: int | None
    ratio: Range | None
    """Estimated: its hot loop's cost over that of the width the compiler chose, at equal work."""
    lone_thread_win: Range | None = None
    """Estimated, if it escapes a fallback scheduler: the share of a lone thread's time that it saves."""


class Reported(Struct, kw_only=True):
    instructions: int | None = None
    sends: int | None = None
    cycles: int | None = None
    spills: int | None = None
    fills: int | None = None
    scheduler: str | None = None
    schedulers_passed_over: list[str] | None = None
    """The modes that the compiler tries before `scheduler`, in its order."""
    spill_bytes: int | None = None
    registers: int | None = None
    bank_conflicts: int | None = None


class Counted(Struct, kw_only=True):
    instructions: int | None = None
    sends: int | None = None
    mads: int | None = None


class Executed(Struct, kw_only=True):
    """Emulated: totals of the whole launch. Those of a kind of memory that it does not use are None."""

    instructions: int
    """An instruction counts once for each thread that runs it."""
    lane_use: float | None
    """The share of those instructions' lanes that were active, from 0 to 1."""
    hot_loop_iterations: float | None
    """The mean for one thread."""
    cache_lines: int | None
    """Of global memory. A line counts once for each request that touches it."""
    bank_conflicts: int | None
    """The passes of local memory beyond those that its requests need at least."""


class Mix(Struct, kw_only=True):
    """Counted: a loop's instructions by role. The fields add up to its length, less what never ran."""

    mads: int
    matrix_ops: int = 0
    other_arithmetic: int
    address_arithmetic: int
    moves: int
    sends: int
    spills: int
    spill_setup: int = 0
    """Instructions that only prepare the addresses and descriptors of spills and fills."""
    waits: int
    control: int


class Load(Struct, kw_only=True):
    line: int
    description: str = ""
    """In plain words: `per-lane local-memory read of 8 registers`."""
    space: str
    block: bool
    registers: int | None
    first_use: int | None
    """The line of the first instruction that reads the data."""
    distance: int | None
    """Counted: instructions of real work between the load and its first use. 0 is waited on at once."""
    uniform: bool | None
    """True only on proof that every lane reads the same address."""
    stall: Range | None
    """Estimated: cycles that one thread waits for this load. Known only in the hot loop."""


class Loop(Struct, kw_only=True):
    first_line: int
    last_line: int
    depth: int
    """1 for an outermost loop."""
    innermost: bool
    instructions: int


class Timeline(Brief, kw_only=True):
    """Estimated: one steady-state pass of one thread at middle latency, in issue order."""

    lines: list[int]
    issue: list[int]
    """The cycle at which each instruction issues."""
    stall: list[int]
    """Cycles spent waiting just before that."""
    stalled_on: list[int | None]
    """The line of the send that it waited for."""
    done: list[int]
    """The cycle at which its result is ready."""
    cycles: int


class WhatIf(Struct, kw_only=True):
    id: str
    """`rescheduled`, `block-loads`, or both joined by `+`."""
    description: str = ""
    cycles_per_lane: Range
    win: Range
    """The share of the loop's time that it would save, from 0 to 1."""
    max_live_registers: int
    timeline: Timeline
    tried_lines: tuple[int, int] | None = None
    """The part of a very long loop that stood in for all of it."""


class HotLoop(Brief, kw_only=True):
    first_line: int
    last_line: int
    is_loop: bool
    """False where the whole program stands in: it has no loop, or the code outside its loops weighs more."""
    mix: Mix
    cycles_per_lane: float
    """One pass at middle latency, divided by the SIMD width. Never below the binding bound."""
    cycles_per_lane_range: Range
    bounds: dict[Bound, Range]
    """In cycles per lane. `memory` runs from 0, with all data in a cache, to the time at peak bandwidth."""
    binding: Bound
    binding_holds: bool
    """Whether the same bound binds at every latency, and with the data in memory."""
    threads: int
    """The occupancy: threads per EU, warps per SM partition, or waves per SIMD."""
    knows_workgroup: bool = True
    """If not, `threads` assumes that workgroups and local memory set no limit."""
    max_live_registers: int
    timeline: Timeline
    what_if: list[WhatIf]
    blame: Blame | None = None
    """Why loads are waited for, if they are and the answer holds at both ends of the latency range."""
    loads_in_flight: int | None = None
    """Counted: the most loads that are issued, and not yet used, at one time."""
    assumption: str | None = None
    """`guesses` in a sentence."""
    guesses: list[Guess] = field(default_factory=list)
    alternatives: list[tuple[int, int]] = field(default_factory=list)
    """The lines of loops that run only instead of the main one, and are taken to be for rare cases."""
    """The trip counts by which this is the hot loop, heaviest loop first. Empty if no guess decides that."""
    matches_other_side: bool = False
    """True if a diff took this loop, and not the heaviest, since it matches the other side's hot loop."""


class ProgramEstimates(Struct, kw_only=True):
    """A row of a batch command keeps these too."""

    cycles: int | None = None
    """One thread's time with each loop level weighted by 10, as Mesa defines it."""
    max_live_registers: int | None = None
    register_limit: int | None = None
    seconds: float | None = None
    """The whole launch, as the timer would show it. None unless the device's constants were measured."""


class Estimated(ProgramEstimates, kw_only=True):
    hot_loop: HotLoop | None
    """None for a fragment: it gets patterns, not ratios."""


class Block(Struct, kw_only=True):
    first_line: int
    last_line: int
    successors: list[int]
    """Indices into the program's blocks."""
    loop_depth: int


class Phase(Struct):
    """Events in the order of their issue, each with how many come in a row."""

    events: list[tuple[Event, int]]
    repeats: int = 1


class Schedule(Struct, kw_only=True):
    """Counted: the order of the hot loop's messages and mads."""

    phases: list[Phase]
    interleaved: bool = False
    """True if the order is too irregular to tell. Then the one phase has the totals."""
    loads_used_at_once: int = 0


class ProgramResult(Brief, kw_only=True):
    name: str | None
    dialect: str
    simd_width: int | None
    generation: str | None
    fragment: bool
    """An excerpt: it has no header, or lines are left out."""
    reported: Reported
    counted: Counted
    estimated: Estimated
    unparsed_lines: list[int]
    findings: list[Finding]
    pattern: str = ""
    """`schedule` in one line."""
    observations: list[str] = field(default_factory=list)
    """`observed` in sentences."""
    loads: list[Load]
    loops: list[Loop]
    blocks: list[Block]
    lines: list[int]
    """The first line of every instruction."""
    live_registers: list[int] | None
    """Estimated, for each of `lines`."""
    file: str | None = None
    """The listing that line numbers refer to: as the user named it, or inside the run folder."""
    launch: KnownLaunch | None = None
    """The launch that was analysed. None, like the next two, in a run that 0.2.0 saved."""
    scope: Scope | None = None
    """What the findings, the schedule and the observations are about."""
    schedule: Schedule | None = None
    observed: list[Observation] = field(default_factory=list)
    api: str | None = None
    """None for a listing that comes with no build."""
    emulated: Emulated | None = None
    """None where there was no case to run, or the ISA has no emulator."""
    executed: Executed | None = None
    """The totals of `emulated`, if it has a profile."""
    no_source_lines: NoSourceLines | None = None
    """Why no instruction is tied to a source line. None if some are."""
