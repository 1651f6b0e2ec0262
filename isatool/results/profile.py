"""What a program did when it was emulated. Counts are for the whole launch, also where it was sampled."""

from typing import Literal

from msgspec import Struct

MemorySpace = Literal["global", "local", "private"]
SMALL_SAMPLING_ERROR = 0.02
"""A sample with more is enlarged, and what remains is told to the user."""


class Traffic(Struct, kw_only=True):
    """Emulated: one instruction's accesses to one space. A request is one execution by one thread."""

    instruction: int
    """An index, as in `executions`."""
    space: MemorySpace
    requests: int = 0
    """Those with at least one lane that accesses memory."""
    lanes: int = 0
    bytes: int = 0
    """An address that several lanes of a request share counts once."""
    lines: int = 0
    """Cache lines. Local memory has none of these or the next two."""
    fewest_lines: int = 0
    """The lines that would hold the same bytes, if each request's were adjacent."""
    sectors: int = 0
    alignment: int = 0
    """The largest power of two, up to a line, that divides every address. It is 0 if it is not known."""
    spacing: int = 0
    """Likewise, for the distances between the lanes of a request."""
    passes: int = 0
    """A bank serves one word in each pass. Local memory has these, and a first cache that has its banks."""
    fewest_passes: int = 0
    """The passes that the same requests would take with no bank conflict."""
    collisions: int = 0
    """Lanes of an atomic whose address an earlier lane of the same request has too."""
    busiest: int = 0
    """For a global atomic: the updates of a sector, by any thread, that meet in its busiest 512 bytes."""
    busiest_float: int = 0
    """For a global atomic on floats: the lanes that meet at its busiest address."""
    span: tuple[int, int] | None = None
    """The first byte in global memory and the end of the last, with all buffers laid end to end."""
    extent: int = 0
    """For private memory: how far into a workgroup's the accesses reach."""
    new_sectors: int = 0
    """The `sectors` that the workgroup had not loaded before, or for a store had not stored."""
    reused: dict[int, int] = {}
    """The other `sectors`, by the bytes of cache that the workgroup needs to keep them, as a power of two."""


class Fault(Struct, kw_only=True, frozen=True):
    """Only an instruction's first fault of each kind is kept."""

    kind: Literal["out-of-bounds", "local-race", "undefined-store"]
    instruction: int
    space: MemorySpace
    writes: bool
    workgroup: tuple[int, int, int]
    buffer: str | None = None
    """The nearest one, for an address outside them all."""
    offset: int | None = None
    """In bytes, from the start of the buffer or the space."""
    other_instruction: int | None = None
    """The earlier access of a race."""


class Profile(Struct, kw_only=True):
    workgroups: int
    """How many were run."""
    launched_workgroups: int
    sampling_error: float = 0.0
    """The share by which a sample's totals may be off, where its workgroups differ in their work."""
    executions: list[int]
    """For each instruction, how often a thread ran it."""
    active_lanes: list[int]
    """For each instruction, the lanes that its execution masks had in all. A predicate takes none away."""
    traffic: list[Traffic]
    group_executions: list[int] = []
    """For each instruction, how often a workgroup ran it. Threads that run it in step count once."""
    longest_group: float = 1
    """How many times the mean number of instructions the longest workgroup runs."""
    chosen_size: tuple[int, int, int] | None = None
    """The workgroup size, if the launch leaves it to a driver whose choice is known."""
    faults: list[Fault]
