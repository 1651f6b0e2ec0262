"""What the analysis asks of an ISA: one thread's registers in every world, and each instruction's effect."""

from collections.abc import Callable, Hashable, Mapping
from math import prod
from typing import NamedTuple, Protocol

import numpy as np

from isatool.analysis.flow.control_flow import ControlFlow
from isatool.analysis.flow.dependences import Dependences
from isatool.analysis.values.worlds import WORLDS, Worlds
from isatool.emulation.threads import Array, Budget, Mask, Step, Threads
from isatool.isa.model import Footprint, Instruction, Program

_MOST_IN_A_WORKGROUP = 1024


class Effect(NamedTuple):
    reads: Footprint
    writes: Footprint
    is_certain: bool
    """False if the bytes that it writes may keep their values."""


class Locator(NamedTuple):
    reads: Footprint
    addresses: Callable[[], Array]
    """Gives the low 32 bits of each lane's address."""
    buffer: Hashable = None
    has_halves: bool = False


class Thread(Protocol):
    """Every lane computes every instruction, and so holds the value that it would have if it were active."""

    @property
    def mask_changes(self) -> Mapping[int, Footprint]:
        """The instructions that set the active lanes with no branch, and the registers that hold those."""

    def active(self) -> Mask:
        """Returns the lanes that are active after such an instruction."""

    def get(self, register: int) -> Array:
        """Returns words that will not change. A flag of one bit is the top bit of its word."""

    def put(self, register: int, words: Array) -> None: ...

    def initial(self, register: int) -> Array | None:
        """Returns what the register starts with, or None if nothing is known of that."""

    def effect(self, index: int) -> Effect: ...

    def step(self, index: int) -> Step:
        """An instruction that is not understood has unknown results."""

    def locator(self, index: int) -> Locator | None:
        """Returns None if the message's addresses cannot be told."""

    def taken(self, index: int) -> Mask | None:
        """Returns the lanes that take a branch or exit, or None if all go the same, unknown way."""

    def enabled(self, index: int) -> Mask | None:
        """Returns the lanes that a message's predicate leaves, or None if it has none."""


def stated_effect(instruction: Instruction) -> Effect:
    return Effect(instruction.reads, instruction.writes, not instruction.predicated)


class Workgroup:
    """Each world is one of a workgroup's threads. If its size is not known, a thread lies within one row."""

    def __init__(self, size: tuple[int, int, int] | None, lanes: int, worlds: Worlds) -> None:
        self.size, self.is_assumed = size, False
        self.lanes = (1 << min(prod(size or [lanes]), lanes)) - 1
        """A bit for each lane that a thread may start with."""
        threads = -(-prod(size or [_MOST_IN_A_WORKGROUP]) // lanes)
        # The step is odd, so that the worlds have every bit of the rank in a workgroup of more threads.
        self.rank = (np.arange(WORLDS, dtype=np.uint32)[:, None] * (1 + 2 * (threads > WORLDS))) % threads
        places = self.rank * lanes + np.arange(lanes, dtype=np.uint32)
        self._ids: tuple[Array, ...]
        if size:
            self._ids = places % size[0], places // size[0] % size[1], places // prod(size[:2]) % size[2]
        else:
            self._ids = places, *(worlds.unknown().repeat(lanes, 1) % _MOST_IN_A_WORKGROUP for _ in "yz")

    def local_ids(self, axis: int) -> Array:
        self.is_assumed = self.size is None
        return self._ids[axis]


class Setting(NamedTuple):
    program: Program
    flow: ControlFlow
    dependences: Dependences
    workgroup: Workgroup
    worlds: Worlds
    budget: Budget


class WorldThreads(Threads):
    """Lets the emulator's registers hold worlds where they would hold threads."""

    def __init__(self, lanes: int) -> None:
        super().__init__(np.zeros((WORLDS - 1, 3), int), np.zeros(WORLDS - 1), 1, lanes, Budget(0))

    def undefined(self, nbytes: int, per_row: int = 1) -> Array:
        return np.zeros((WORLDS, nbytes), np.uint8)


def as_words(flags: Mask) -> Array:
    return flags.astype(np.uint32) << 31
