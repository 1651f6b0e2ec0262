"""Branches and barriers, with a program counter for each lane.

A warp runs one set of lanes until they end or wait. Lanes that have parted meet only at BSYNC, WARPSYNC
or a barrier, also where they pass the same instructions before it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from isatool.emulation.nvidia.registers import LANES, Registers
from isatool.emulation.nvidia.syntax import Form, Typed, is_predicate
from isatool.emulation.nvidia.warp import ballot
from isatool.emulation.threads import Array, Mask, NotEmulated, Step
from isatool.isa.model import Instruction

_INSTRUCTION_BYTES = 16
_UNITS_PER_SWITCH = 8
_NOWHERE = 2**31 - 1
# What lanes may wait at, beside the convergence barriers B0 to B15.
_WARP, _WORKGROUP = "warp", "workgroup"


class Control:
    def __init__(self, registers: Registers, lanes: Mask) -> None:
        self._registers, self._threads = registers, registers.threads
        self._alive = ballot(lanes)
        self._next = np.full(lanes.shape, _NOWHERE, np.int32)
        """Where each lane that is set aside goes on."""
        self._split = np.zeros(lanes.shape, np.uint32)
        """The lanes that go on with it, if they are at the same place."""
        self._is_split = np.zeros(len(lanes), bool)
        """Whether a warp has lanes that are set aside."""
        self._members = {_WORKGROUP: ~self._split}
        """The lanes that each lane waits for at each barrier."""
        self._waiting: dict[str, Array] = {}
        self._votes = np.zeros((2, 3, len(lanes)), np.int64)
        """For the last two reducing barriers of each warp: the phase, the ayes and the noes."""
        self._reduction = ""
        self._threads.set_lanes(lanes)

    def step(self, form: Form, instruction: Instruction) -> Step | None:
        """Returns None for an instruction of another kind."""
        if form.name in ("BRA", "CALL"):
            if len(instruction.targets) != 1:
                raise NotEmulated("It calls a function that is not in the listing.")
            return self._branch(form, instruction.targets[0])
        binders: dict[str, Callable[[Form], Step]] = {
            "RET": self._indirect_branch,
            "BRX": self._indirect_branch,
            "EXIT": self._exit,
            "BSSY": self._set_barrier,
            "BREAK": self._leave_barrier,
            "BMOV": self._move_barrier,
            "BSYNC": self._converge,
            "WARPSYNC": self._converge,
            "BAR": self._barrier,
            "B2R": self._barrier_result,
        }
        if form.name not in binders:
            return None
        form.allow("RECONVERGENT", "RELIABLE")
        return binders[form.name](form)

    def _taking(self, form: Form) -> Callable[[], Mask]:
        """The guard and a predicate as first operand must both hold."""
        words = [word for word in (form.guard, *form.operands[:1]) if word and is_predicate(word)]
        tests = [self._registers.reader(Typed(word, "p")) for word in words]

        def taking() -> Mask:
            lanes = self._threads.active
            for test in tests:
                lanes = lanes & test()
            return lanes

        return taking

    def _branch(self, form: Form, target: int) -> Step:
        threads, taking = self._threads, self._taking(form)
        form.allow(*(("REL", "NOINC") if form.name == "CALL" else ("U",)))
        if kind := form.take(("DIV", "CONV")):
            mask = self._registers.reader(
                Typed(form.operands[-2] if len(form.operands) > 1 else "~URZ", "u4")
            )

            def if_diverged() -> None:
                has_diverged = ballot(threads.active) != mask() & self._alive
                self._part(taking() & (has_diverged == (kind == "DIV")), target)

            return if_diverged
        return lambda: self._part(taking(), target)

    def _part(self, taken: Mask, target: int) -> None:
        threads = self._threads
        count = np.count_nonzero(taken)
        if count == np.count_nonzero(threads.active):
            threads.jump(target)
        elif count:
            staying = threads.active & ~taken
            leaves, stays = ballot(taken)[:, 0] != 0, ballot(staying)[:, 0] != 0
            if (splits := leaves & stays).any():
                # The lanes that are further behind go first, which keeps the warps of a batch together.
                is_back = target <= threads.at
                aside = (staying if is_back else taken) & splits[:, None]
                self._set_aside(aside, threads.at + 1 if is_back else target)
                self._is_split |= splits
                threads.set_lanes(threads.active & ~aside)
                leaves &= ~splits | is_back
            threads.jump(target, leaves)

    def _indirect_branch(self, form: Form) -> Step:
        threads, taking = self._threads, self._taking(form)
        register = self._registers.reader(Typed(form.operands[form.has_predicate(0)], "i4"))
        if form.name == "RET":
            form.need(["REL"])
            form.allow("NODEC")
        # A return address counts from the kernel's start, and a jump table from the next instruction.
        base = 0 if form.name == "RET" else (threads.at + 1) * _INSTRUCTION_BYTES + form.number(-1)

        def step() -> None:
            targets = np.where(taking(), (register() + base) // _INSTRUCTION_BYTES, threads.at + 1)
            self._set_aside(threads.active, targets)
            self._switch(threads.running)

        return step

    def _exit(self, form: Form) -> Step:
        threads, taking = self._threads, self._taking(form)

        def step() -> None:
            if (ending := taking()).any():
                self._alive &= ~ballot(ending)
                left = threads.active & ~ending
                done = threads.running & (ballot(left)[:, 0] == 0)
                threads.set_lanes(np.where(done[:, None], threads.lanes, left))
                if (done & self._is_split).any():
                    self._switch(done)
                elif done.any():
                    threads.end(done)

        return step

    def _barrier_register(self, name: str) -> Array:
        if name not in self._members:
            self._members[name] = self._threads.undefined(4 * LANES).view(np.uint32)
        return self._members[name]

    def _set_barrier(self, form: Form) -> Step:
        threads, taking = self._threads, self._taking(form)
        members = self._barrier_register(form.operands[form.has_predicate(0)])
        return lambda: np.copyto(members, ballot(taking()), where=threads.active)

    def _leave_barrier(self, form: Form) -> Step:
        taking, members = self._taking(form), self._barrier_register(form.operands[-1])
        return lambda: np.bitwise_and(members, ~ballot(taking()), out=members)

    def _move_barrier(self, form: Form) -> Step:
        form.need(["32"])
        threads, (result, source), clears = self._threads, form.operands, form.has("CLEAR")
        if form.guard or not any(word[0] == "B" and word[1:].isdecimal() for word in form.operands):
            raise form.unknown()
        members = self._barrier_register(result if result[0] == "B" else source)
        if result[0] == "B":
            read = self._registers.reader(Typed(source, "u4"))
            return lambda: np.copyto(members, read(), where=threads.active)
        write = self._registers.writer(Typed(result, "u4"))

        def save() -> None:
            write(members, threads.active)
            members[threads.active & clears] = 0

        return save

    def _converge(self, form: Form) -> Step:
        threads, name, mask = self._threads, _WARP, None
        if form.guard or form.has_predicate(0):
            raise form.unknown()
        if form.name == "BSYNC":
            name = form.operands[0]
        else:
            form.allow("COLLECTIVE", "EXCLUSIVE")
            mask = self._registers.reader(Typed("~RZ" if form.has("ALL") else form.operands[0], "u4"))
        members = self._barrier_register(name)

        def step() -> None:
            if (split := threads.running & self._is_split).any():
                if mask:
                    np.copyto(members, mask(), where=threads.active)
                self._wait_at(name, split)

        return step

    def _set_aside(self, lanes: Mask, target: int | Array) -> None:
        np.copyto(self._next, target, "unsafe", lanes)
        np.copyto(self._split, ballot(lanes), where=lanes)

    def _wait_at(self, name: str, warps: Mask) -> None:
        lanes = self._threads.active & warps[:, None]
        np.copyto(self._next, self._threads.at + 1, where=lanes)
        self._waiting[name] = self._waiting.get(name, 0) | ballot(lanes)
        self._switch(warps)

    def _switch(self, warps: Mask) -> None:
        """Picks the lanes with which each of these warps goes on. None of its lanes is active."""
        threads, blocked, at_barrier = self._threads, np.zeros_like(self._alive), None
        for name, waiting in list(self._waiting.items()):
            members = self._members[name]
            if (freed := ballot(members & (self._alive & ~waiting) == 0) & waiting * warps[:, None]).any():
                np.copyto(self._split, members & freed, where=_lanes_of(freed))
                waiting ^= freed
                at_barrier = freed[:, 0] != 0 if name == _WORKGROUP else at_barrier
                if not waiting.any():
                    del self._waiting[name]
            blocked |= waiting
        ready = np.where(_lanes_of(blocked), _NOWHERE, self._next) if self._waiting else self._next
        first = np.arange(threads.count), ready.argmin(axis=1)
        target = ready[first]
        is_over = warps & (target == _NOWHERE)
        if (is_over & (self._alive[:, 0] != 0)).any():
            raise NotEmulated("Lanes of a warp wait for others that never come.")
        going = warps & ~is_over
        chosen = (ready == target[:, None]) & _lanes_of((self._split[first] * going)[:, None])
        np.copyto(self._next, _NOWHERE, where=chosen)
        self._is_split = np.where(warps, ballot(chosen)[:, 0] != self._alive[:, 0], self._is_split)
        threads.set_lanes(np.where(going[:, None], chosen, threads.lanes))
        threads.budget.spend(_UNITS_PER_SWITCH * threads.unit)
        threads.jump(target, going & (target != threads.at + 1))
        if is_over.any():
            threads.end(is_over)
        if at_barrier is not None:
            threads.arrive(at_barrier)
            threads.wait(at_barrier)

    def _barrier(self, form: Form) -> Step:
        threads, taking = self._threads, self._taking(form)
        form.allow("DEFER_BLOCKING")
        reduction = form.need(("POPC", "AND", "OR")) if form.need(("SYNC", "RED")) == "RED" else ""
        if len(form.operands) != 1 + bool(reduction):
            raise NotEmulated("Barriers for a part of a workgroup are not emulated.")
        vote = self._registers.reader(Typed(form.operands[-1], "p")) if reduction else None

        def step() -> None:
            warps = threads.running
            if form.guard:
                warps = ballot(taking())[:, 0] != 0
                if (taking() != threads.active)[warps].any():
                    raise NotEmulated("Only some lanes of a warp reach a barrier.")
            split = warps & self._is_split
            if vote:
                if split.any():
                    raise NotEmulated("Only some lanes of a warp reach a barrier.")
                self._reduction, rows = reduction, np.flatnonzero(warps)
                ayes, phase = (vote() & threads.active).sum(axis=1), threads.phase + 1
                counts = np.stack([phase, ayes, threads.active.sum(axis=1) - ayes], axis=1)
                self._votes[phase[rows] % 2, :, rows] = counts[rows]
            whole = None if not form.guard and not split.any() else warps & ~split
            threads.arrive(whole)
            threads.wait(whole)
            if split.any():
                self._wait_at(_WORKGROUP, split)

        return step

    def _barrier_result(self, form: Form) -> Step:
        form.need(["RESULT"])
        threads, enabled = self._threads, self._registers.enabled(form)
        writers = [self._registers.writer(each) for each in map(Typed, form.operands, ("u4", "p"))]

        def by_group(values: Array) -> Any:
            return values.reshape(-1, threads.per_group)

        def step() -> None:
            phase = by_group(threads.phase * threads.running).max(axis=1).repeat(threads.per_group)
            stamp, *counts = self._votes[phase % 2, :, np.arange(threads.count)].T
            ayes, noes = (
                by_group(each * (stamp == phase)).sum(axis=1).repeat(threads.per_group)[:, None]
                for each in counts
            )
            mask = enabled()
            for write, value in zip(
                writers, (ayes, noes == 0 if self._reduction == "AND" else ayes > 0), strict=False
            ):
                write(value, mask)

        return step


def _lanes_of(bits: Array) -> Mask:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool).reshape(-1, LANES)
