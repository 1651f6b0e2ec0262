"""What the core asks of an ISA: how a launch starts, and what each instruction does."""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import NamedTuple, Protocol

from isatool.case.interface import KernelInterface
from isatool.case.steps import Dispatch
from isatool.emulation.memory import Memory, Region
from isatool.emulation.threads import Step, Threads
from isatool.emulation.traffic import MemoryShape
from isatool.isa.model import Program
from isatool.results.listing import Listing


class Geometry(NamedTuple):
    groups: tuple[int, int, int]
    threads_per_group: int
    lanes: int
    """The SIMD width. A workgroup's last thread may use fewer."""
    local_bytes: int
    """For each workgroup."""
    private_bytes: int
    """For each thread, all its lanes together."""
    memory_shape: MemoryShape
    chosen_size: tuple[int, int, int] | None = None
    """The workgroup size, if the launch leaves it to a driver whose choice is known."""

    @property
    def group_count(self) -> int:
        return prod(self.groups)

    @property
    def lanes_per_group(self) -> int:
        return self.threads_per_group * self.lanes


class Kernel(Protocol):
    """One launch of one program."""

    @property
    def program(self) -> Program: ...

    @property
    def geometry(self) -> Geometry: ...

    def start(self, threads: Threads, memory: Memory) -> Callable[[int], Step]:
        """Makes the registers of a batch, and returns what gives the step of an instruction, by its index.

        That is called when the instruction is first reached, so code that never runs need not be understood.
        """


class Launch(NamedTuple):
    """What an ISA is given to make a kernel of."""

    listing: Listing
    program: Program
    interface: KernelInterface
    dispatch: Dispatch


class Loaded(NamedTuple):
    """A side's launches, ready to run in order."""

    kernels: Sequence[Kernel]
    addresses: Mapping[str, int]
    """Where each of the case's allocations lies."""
    regions: Sequence[Region] = ()
    """The driver's own memory that the code reads, such as constant data."""
