"""Branches. As in the hardware, a channel that leaves the thread's path waits at an instruction of its own.

A branch has up to two labels. The second, UIP, is where its channels go. The first, JIP, is where the thread
goes when none is left: the nearest place at which some may be waiting.
"""

from collections.abc import Callable, Mapping

import numpy as np

from isatool.emulation.intel.decoding import Decoded, Register, read_operand
from isatool.emulation.intel.registers import Registers
from isatool.emulation.threads import Array, Mask, NotEmulated, Step

_NOT_WAITING = -1
_DIVERGENT = ("if", "else", "endif", "while", "break", "cont", "halt", "goto", "join")
_IDLE = ("nop", "allrd", "allwr", "fence", "flush")


class ControlFlow:
    MNEMONICS = frozenset((*_DIVERGENT, "jmpi", "call", "ret", "sync", "nop"))

    def __init__(self, registers: Registers, labels: Mapping[str, int]) -> None:
        self._registers, self._threads, self._labels = registers, registers.threads, labels
        self._waiting = np.full(self._threads.lanes.shape, _NOT_WAITING, np.int32)
        self._awaited: set[int] = set()
        """The instructions at which a channel may be waiting."""
        self._depth = np.zeros(self._threads.count, np.int64)
        self._entered: dict[int, Array] = {}
        """For each function, the depth of calls at which each thread is inside it, or 0."""

    def bind(self, instruction: Decoded, index: int) -> Step:
        name, after = instruction.mnemonic, index + 1
        if name == "nop" or (name == "sync" and instruction.suffix in _IDLE):
            return lambda: None
        if (name, instruction.suffix) == ("sync", "bar"):
            return self._barrier(instruction)
        if name == "sync" or instruction.suffix not in ("", "b"):
            raise NotEmulated(f"This form of {name} is not known.")
        if name == "ret":
            return self._return(instruction, after)
        if name == "call":
            return self._call(instruction, after)
        near, far = self._label(instruction.operands[0]), self._label(instruction.operands[-1])
        if name == "jmpi":
            return self._jump(instruction, near)
        taken = self._taken(instruction, inverted=name == "if")
        if name in ("endif", "join"):
            return lambda: self._go_on(self._woken(self._threads.active, index), after, near)
        if name == "while":
            return self._loop(taken, index, near)
        if name == "goto" and far <= index:
            return self._loop(taken, index, far)
        if name == "if" and not instruction.suffix:
            far = near
        # The UIP of a break is the loop's `while`.
        return self._leave(taken, far + (name == "break"), after, near)

    def _barrier(self, instruction: Decoded) -> Step:
        """On Gen12, Mesa predicates a barrier that stands under a condition which it cannot prove uniform."""
        if not instruction.predicate:
            return self._threads.wait
        holds = self._registers.predicate(instruction.predicate, instruction.offset, instruction.width)
        return lambda: self._threads.wait(np.logical_or.reduce(holds(), axis=1))

    def _leave(self, taken: Callable[[], Mask], target: int, after: int, otherwise: int) -> Step:
        def step() -> None:
            leaving = taken()
            self._wait(leaving, target)
            self._go_on(self._threads.active ^ leaving, after, otherwise)

        return step

    def _loop(self, taken: Callable[[], Mask], index: int, head: int) -> Step:
        def step() -> None:
            if index in self._awaited:
                self._threads.set_lanes(self._woken(self._threads.active, index))
            staying = taken()
            if staying is not self._threads.active:
                self._wait(self._threads.active ^ staying, index + 1)
            self._go_on(staying, head, index + 1)

        return step

    def _jump(self, instruction: Decoded, target: int) -> Step:
        threads = self._threads
        if not instruction.predicate:
            return lambda: threads.jump(target)
        holds = self._registers.predicate(instruction.predicate, instruction.offset, 1)
        return lambda: threads.jump(target, holds()[:, 0])

    def _call(self, instruction: Decoded, after: int) -> Step:
        """The return address is the index of an instruction, since the code cannot read its own address."""
        threads, link, target = self._threads, self._link(instruction), self._label(instruction.operands[-1])
        taken = self._taken(instruction)
        is_uniform = instruction.no_mask and instruction.width == 1 and not instruction.predicate
        entered = self._entered.setdefault(target, np.zeros_like(self._depth))

        def step() -> None:
            calling = taken()
            calls = threads.running if is_uniform else np.logical_or.reduce(calling, axis=1)
            # A second call would wake the channels that wait in the first.
            if entered[calls].any():
                raise NotEmulated("Recursion is not emulated.")
            self._depth += calls
            entered[calls] = self._depth[calls]
            link[calls, 0], link[calls, 1] = after, (calling @ (1 << np.arange(calling.shape[1])))[calls]
            self._wait(threads.active ^ calling, after)
            threads.set_lanes(np.where(calls[:, None], calling, self._woken(calling, after, ~calls)))
            threads.jump(target, calls)

        return step

    def _return(self, instruction: Decoded, after: int) -> Step:
        threads, link, taken = self._threads, self._link(instruction), self._taken(instruction)

        def step() -> None:
            returning, targets = taken(), link[:, 0].astype(np.int64)
            np.copyto(self._waiting, targets[:, None], where=returning)
            self._awaited.update(targets[threads.running].tolist())
            called = link[:, 1:] >> np.arange(returning.shape[1]) & 1 == 1
            returns = threads.running & (~called | (self._waiting == targets[:, None])).all(axis=1)
            lanes = self._woken(threads.active ^ returning, after, ~returns)
            for target in set(targets[returns].tolist()):
                lanes = self._woken(lanes, target, returns & (targets == target))
            threads.set_lanes(lanes)
            threads.jump(targets, returns)
            self._depth -= returns
            for entered in self._entered.values():
                entered[entered > self._depth] = 0

        return step

    def _link(self, instruction: Decoded) -> Array:
        operand, registers = read_operand(instruction.operands[0]), self._registers
        if not isinstance(operand, Register) or operand.file != "r":
            raise NotEmulated(f"This form of {instruction.mnemonic} is not known.")
        return registers.view("r", operand.number * registers.register_bytes + 4 * operand.sub, np.uint32, 2)

    def _taken(self, instruction: Decoded, inverted: bool = False) -> Callable[[], Mask]:
        """Gives the active channels that branch. One channel's flag decides for all if the width is 1."""
        threads, lanes = self._threads, self._threads.lanes.shape[1]
        if instruction.offset or 1 < instruction.width < lanes:
            raise NotEmulated("A branch of only some of a thread's channels is not known.")
        if not (predicate := instruction.predicate):
            return (lambda: np.zeros_like(threads.active)) if inverted else lambda: threads.active
        predicate = predicate._replace(inverted=predicate.inverted != inverted)
        holds = self._registers.predicate(predicate, 0, instruction.width)
        return lambda: threads.active & holds()[:, :lanes]

    def _wait(self, lanes: Mask, target: int) -> None:
        if np.count_nonzero(lanes):
            self._waiting[lanes] = target
            self._awaited.add(target)

    def _woken(self, lanes: Mask, index: int, arriving: Mask | None = None) -> Mask:
        """Adds the channels that wait at an instruction, in the running threads or the arriving ones."""
        if index not in self._awaited:
            return lanes
        threads, woken = self._threads, self._waiting == index
        if arriving is None and threads.all_running:
            self._awaited.remove(index)
        else:
            count = np.count_nonzero(woken)
            woken &= (threads.running if arriving is None else threads.running & arriving)[:, None]
            if np.count_nonzero(woken) == count:
                self._awaited.remove(index)
        self._waiting[woken] = _NOT_WAITING
        result: Mask = lanes | woken
        return result

    def _go_on(self, lanes: Mask, target: int, otherwise: int) -> None:
        """Sends the threads that have channels for `target` there, and the rest to `otherwise`."""
        threads = self._threads
        lanes, after = self._woken(lanes, target), threads.at + 1
        if threads.all_active and np.count_nonzero(lanes) == lanes.size:
            if target != after:
                threads.jump(target)
            return
        has_lanes = np.logical_or.reduce(lanes, axis=1)
        threads.set_lanes(self._woken(lanes, otherwise, ~has_lanes))
        if target != after:
            threads.jump(target, has_lanes)
        if otherwise != after:
            threads.jump(otherwise, ~has_lanes)

    def _label(self, name: str) -> int:
        if name not in self._labels:
            raise NotEmulated("A branch to a computed address is not known.")
        return self._labels[name]
