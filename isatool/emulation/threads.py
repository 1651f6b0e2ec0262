"""Schedules a batch of hardware threads, and counts what they execute.

Each thread is a row of every array. All rows compute each instruction, and only the running ones keep the
result. The threads that are furthest behind run first, so those that have parted meet again.

What a program has not written is noise. The last rows are twins of some workgroups, with every bit of
that noise inverted. Where a twin does something else than its original, an undefined value has mattered.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isatool.results.profile import Fault

Array = NDArray[Any]
Mask = NDArray[np.bool_]
Step = Callable[[], object]

_NEVER = 2**31 - 1
# An instruction on this many lanes costs about twice what it does on one.
LANES_PER_UNIT = 1024
# The first and the last workgroup of a batch have twins, and so do as many more as fit in these lanes.
_TWIN_LANES = 256
# A prime, so that no two rows of noise are alike.
_NOISE_BYTES = 1_048_573


class NotEmulated(Exception):
    """The message is a sentence that says why. The core fills in the instruction's index."""

    instruction: int | None = None
    faults: tuple[Fault, ...] = ()
    """Those that came before it, one of which may be its cause."""


@dataclass
class Budget:
    """Limits the work, in units of one instruction on few lanes. A clock would make results vary."""

    units: float
    spent: float = 0

    def spend(self, units: float) -> None:
        self.spent += units
        if self.spent > self.units:
            raise NotEmulated("It runs more instructions than emulation has time for.")


def twins_among(groups: int, lanes_per_group: int) -> int:
    return min(groups, max(_TWIN_LANES // lanes_per_group, 2))


class Threads:
    def __init__(self, groups: Array, weights: Array, per_group: int, width: int, budget: Budget) -> None:
        """`groups` has each workgroup's x, y and z, and `weights` how many of the launch's it stands for."""
        self.per_group, self.budget = per_group, budget
        twinned = np.linspace(0, len(groups) - 1, twins_among(len(groups), per_group * width), dtype=int)
        self.count = (len(groups) + len(twinned)) * per_group
        self.originals = len(groups) * per_group
        """The rows from this one on are twins."""
        self.twinned = (twinned[:, None] * per_group + np.arange(per_group)).ravel()
        """The row of each twin's original."""
        self.group = np.concatenate([groups, groups[twinned]]).repeat(per_group, axis=0)
        """Each thread's workgroup, as x, y and z."""
        self.slot, self.rank = np.divmod(np.arange(self.count), per_group)
        """The workgroup's place in the batch, and the thread's in the workgroup."""
        self.weights = np.append(weights, 0 * twinned).repeat(per_group).astype(np.float64)
        self.lengths = np.zeros(self.count // per_group, np.int64)
        """How many instructions each workgroup has run. Threads that run one in step count once."""
        self.at = 0
        """The index of the instruction that is running. Before the run, it is that of the first."""
        self.running: Mask = np.ones(self.count, bool)
        self.lanes: Mask = np.ones((self.count, width), bool)
        """Each thread's execution mask. Change it only through `set_lanes`."""
        self.active = self.lanes
        """The lanes of the running threads. This is a new array whenever it changes."""
        self.all_running = self.all_active = True
        self.phase = np.zeros(self.count, np.int64)
        """How many barriers each thread has waited at."""
        self.barriers_await_ended = False
        """An ISA sets this if its barrier needs every thread of the workgroup, even one that has ended."""
        self._arrivals, self._awaited = np.zeros((2, self.count), np.int64)
        self._next = np.zeros(self.count, np.int64)
        """Where each thread that is not running goes on."""
        self._running_count = self._alive_count = self.count
        self._first = self._stop = 0
        """The running threads came straight from the first, and are looked at again before the second."""
        self._target: int | None = None
        self._nearest_waiting = _NEVER
        self._passes: Counter[tuple[int, int]] = Counter()
        """Stretches of instructions that ran with the present masks."""
        self._changes = np.zeros((0, 0), np.int64)
        self.unit = 1 + self.count * width / LANES_PER_UNIT
        """What one instruction costs of the budget."""

    def undefined(self, nbytes: int, per_row: int = 1) -> Array:
        """Returns noise: a row of bytes for each thread, or one for each `per_row` threads."""
        shape = self.count // per_row, nbytes
        rows = np.resize(_noise()[: prod(shape)], shape)
        rows[self.originals // per_row :] = ~rows[self.twinned[::per_row] // per_row]
        return rows

    def differs_in_twins(self, values: Array) -> bool:
        originals: Array = values.take(self.twinned, axis=0)
        return originals.tobytes() != values[self.originals :].tobytes()

    def require_defined(self, values: Array, what: str) -> None:
        """`values` has a row for each thread, with all that does not matter cleared."""
        if self.differs_in_twins(values):
            raise NotEmulated(f"{what} depends on a value that nothing has written.")

    def set_lanes(self, lanes: Mask) -> None:
        """Gives the running threads new execution masks, from the next instruction on."""
        lanes = lanes if self.all_running else np.where(self.running[:, None], lanes, self.lanes)
        if lanes.tobytes() != self.lanes.tobytes():
            self.require_defined(lanes, "A branch")
            self._count(self.at + 1 if self._changes.size else 0)
            self.lanes = lanes.copy()
            self._activate()

    def jump(self, target: int | Array, where: Mask | None = None) -> None:
        """Sends the running threads, or those of them in `where`, to an index, or each to its own."""
        taken = self.running if where is None else where & self.running
        if not (count := np.count_nonzero(taken)):
            return
        self._stop = 0
        if count == self._running_count and isinstance(target, int):
            self._target = target
            return
        self._park()
        np.copyto(self._next, target, where=taken)

    def end(self, where: Mask | None = None) -> None:
        self._park()
        self._next[self.running if where is None else where & self.running] = _NEVER

    def arrive(self, where: Mask | None = None) -> None:
        """Signals the workgroup's barrier."""
        self._arrivals += self.running if where is None else where & self.running

    def wait(self, where: Mask | None = None) -> None:
        """Holds the threads until all of their workgroup have arrived as often."""
        waiting = self.running if where is None else where & self.running
        self.phase += waiting
        awaited = self.count if self.barriers_await_ended else self._alive_count
        if self._running_count != awaited or where is not None:
            np.copyto(self._awaited, self._arrivals, where=waiting)
            self._park()

    def run(self, length: int, step_of: Callable[[int], Step]) -> Array:
        """Returns a row for each instruction: its executions, how often each lane was active, and how often
        a workgroup ran it.
        """
        steps: list[Step | None] = [None] * length
        self._changes = np.zeros((length + 1, self.lanes.shape[1] + 2), np.int64)
        at = self._first = self.at
        self._stop = length
        try:
            while at != _NEVER:
                if not 0 <= at < length:
                    raise NotEmulated("It runs on past the end of the listing.")
                while True:
                    self.at = at
                    if (step := steps[at]) is None:
                        step = steps[at] = step_of(at)
                    step()
                    at += 1
                    if at >= self._stop:
                        break
                at = self._first = self._take_turns(at)
                self._stop = min(self._nearest_waiting, length)
        except NotEmulated as error:
            error.instruction = self.at
            raise
        return self._changes.cumsum(axis=0)[:-1]

    def _park(self) -> None:
        """Notes where the running threads go on, so that those which run next are chosen anew."""
        if self._nearest_waiting >= 0:
            self._next[self.running] = self.at + 1 if self._target is None else self._target
        self._stop, self._nearest_waiting = 0, -1

    def _take_turns(self, after: int) -> int:
        """Returns the index at which the running threads, who may be others now, go on."""
        at = after if self._target is None else self._target
        self._close(after)
        if at < self._nearest_waiting:
            self._target = None
            return at
        self._park()
        self._target = None
        self.require_defined(self._next, "A branch")
        alive = self._next != _NEVER
        arrivals = self._arrivals if self.barriers_await_ended else np.where(alive, self._arrivals, _NEVER)
        arrived = arrivals.reshape(-1, self.per_group).min(axis=1)
        ready = np.where(self._awaited <= arrived.repeat(self.per_group), self._next, _NEVER)
        at, self._alive_count = int(ready.min()), int(np.count_nonzero(alive))
        if at == _NEVER and self._alive_count:
            self.at = int(self._next.min()) - 1
            raise NotEmulated("Its threads wait at a barrier that others never reach.")
        running = ready == at
        self._nearest_waiting = int(ready.min(where=~running, initial=_NEVER))
        if at == _NEVER or running.tobytes() != self.running.tobytes():
            self._count(after)
            self.running, self._running_count = running, int(np.count_nonzero(running))
            self.all_running = self._running_count == self.count
            self._activate()
        self.budget.spend(2 * self.unit)
        return at

    def _activate(self) -> None:
        self.active = self.lanes if self.all_running else self.lanes & self.running[:, None]
        self.all_active = self.all_running and bool(self.active.all())

    def _close(self, stop: int) -> None:
        if stop > self._first:
            self._passes[self._first, stop] += 1
            self.budget.spend((stop - self._first) * self.unit)
            self._first = stop

    def _count(self, stop: int) -> None:
        """Counts all that ran with the masks that are about to change."""
        self._close(stop)
        if self._passes:
            groups = self.running.reshape(-1, self.per_group).any(axis=1)
            once, length = np.empty(self._changes.shape[1], np.int64), 0
            once[0], once[1:-1] = self.weights @ self.running, self.weights @ self.active
            once[-1] = self.weights[:: self.per_group] @ groups
            for (first, after), passes in self._passes.items():
                self._changes[first] += passes * once
                self._changes[after] -= passes * once
                length += passes * (after - first)
            self.lengths += length * groups
            self._passes.clear()


@cache
def _noise() -> Array:
    return np.frombuffer(np.random.default_rng(0).bytes(_NOISE_BYTES), np.uint8)
