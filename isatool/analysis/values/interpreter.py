"""Runs a slice of a program down all its paths, in every world at once."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.values.induction import Induction
from isatool.analysis.values.layout import Layout
from isatool.analysis.values.paths import Path, State, forgetting, joined
from isatool.analysis.values.slicing import Live, Slice, backward_slice
from isatool.analysis.values.thread import Effect, Locator, Setting, Thread
from isatool.analysis.values.worlds import is_uniform
from isatool.emulation.threads import Array, Mask, Step
from isatool.isa.model import Footprint, Instruction

Pending = dict[int, list[Path]]
"""The paths that are on their way to each block."""

# The budget's unit is one instruction that is run. These are the costs of other work.
_BINDING, _SLICING, _REGISTER = 2, 1 / 40, 1 / 10
_CALLS = ("call", "calla", "s_swappc_b64", "s_call_b64")


class Seen(NamedTuple):
    addresses: Array
    lanes: int


@dataclass
class Observations:
    """Each is from the last time that its place was run, which stands for every pass of the loops around."""

    messages: dict[int, Seen] = field(default_factory=dict)
    first_addresses: dict[int, Array] = field(default_factory=dict)
    """In the first pass of the innermost loop."""
    passes: dict[Region, Array] = field(default_factory=dict)
    """How many passes lie between those two, in each world."""
    entries: dict[Region, Path] = field(default_factory=dict)
    lanes: dict[int, int] = field(default_factory=dict)
    """The lanes that may be active, from each of these instructions to the next or to its block's end."""
    settled: int = 0
    """What was seen before this instruction is final, also if the budget runs out."""


class Interpreter:
    def __init__(self, setting: Setting, thread: Thread) -> None:
        self.instructions, self.worlds = setting.program.instructions, setting.worlds
        self.layout = Layout(setting.flow)
        self.seen = Observations()
        self._thread, self._budget = thread, setting.budget
        self._all_lanes = setting.workgroup.lanes
        self._effects = list(map(thread.effect, range(len(self.instructions))))
        self._clobbers = _clobbers(self.instructions, self._effects)
        self._steps: dict[int, Step] = {}
        self._held: State = {}
        """The arrays whose values the thread's registers have now."""
        self._width = cache(lambda register: thread.get(register).shape[1])
        self.branches: dict[int, Footprint] = {
            index: self._effects[index].reads
            for index, each in enumerate(self.instructions)
            if each.targets or (each.opcode == "exit" and each.predicated)
        }

    def plan(
        self, branches: Mapping[int, Footprint], locators: Mapping[int, Locator], within: range
    ) -> "Plan":
        roots = {**branches, **{index: each.reads for index, each in locators.items()}}
        # What an instruction has written is live before the next.
        for index, mask in self._thread.mask_changes.items() if locators else ():
            roots[index + 1] = roots.get(index + 1, ()) + mask
        blocks = self.layout.blocks[within.start : within.stop]
        found = backward_slice(
            blocks, self._effects, roots, lambda size: self._budget.spend(size * _SLICING), within.start
        )
        return Plan(self.layout, self._effects, within, found, branches, locators)

    def run(self, plan: "Plan") -> None:
        state = {}
        for register in plan.live_in(0):
            known = self._thread.initial(register)
            state[register] = self._unknown(register) if known is None else known
        self.run_once(plan, None, {0: [Path(state, self._all_lanes)]}, is_final=True)
        self.seen.settled = len(self.instructions)

    def run_once(self, plan: "Plan", loop: Region | None, pending: Pending, is_final: bool) -> Pending:
        """Runs a pass, and returns the paths that leave it. Only a final one runs inner loops."""
        for item in self.layout.items[loop]:
            number = item if isinstance(item, int) else self.layout.heads[item]
            paths = pending.pop(number, [])
            if loop is None:
                self.seen.settled = self.layout.blocks[item].start if isinstance(item, int) else item.start
            inside = [item] if isinstance(item, int) else self.layout.numbers[item]
            if number in self.layout.irregular or (not paths and self.layout.irregular.intersection(inside)):
                state = {register: self._unknown(register) for register in plan.live_in(number)}
                path = Path(state, self._all_lanes, frozenset([(-1, number), (-1, -1)]))
            elif paths:
                others = (path for waiting in pending.values() for path in waiting)
                self._budget.spend(_REGISTER * (len(paths) - 1) * (len(plan.live_in(number)) + len(pending)))
                path = joined(paths, plan.live_in(number), others, self.worlds)
            else:
                continue
            if isinstance(item, int):
                leaving = self._run_block(plan, item, path, is_final)
            else:
                leaving = self._run_loop(plan, item, path) if is_final else self._skip_loop(plan, item, path)
            for target, each in leaving:
                pending.setdefault(target, []).append(each)
        return pending

    def run_pass(
        self, plan: "Plan", loop: Region, entry: Path, is_final: bool
    ) -> tuple[Path | None, Pending]:
        """Returns the path back to the head, if there is one, and those out of the loop."""
        head, inside = self.layout.heads[loop], self.layout.numbers[loop]
        leaving = self.run_once(plan, loop, {head: [entry]}, is_final)
        back = leaving.pop(head, None)
        exits = {target: paths for target, paths in leaving.items() if target not in inside}
        others = (path for paths in exits.values() for path in paths)
        return joined(back, plan.live_in(head), others, self.worlds) if back else None, exits

    def _run_loop(self, plan: "Plan", loop: Region, entry: Path) -> Iterator[tuple[int, Path]]:
        written, head = plan.written_in(loop), self.layout.heads[loop]
        self.seen.entries[loop] = entry
        back, _ = self.run_pass(plan, loop, entry, is_final=False)
        carried = {register: mask for register, mask in plan.live_in(head).items() if register in written}
        # If the first pass is the only one, every guess is the first state.
        induction = Induction(entry.state, (back or entry).state, carried, self.worlds)
        while True:
            guess = induction.guess()
            self._budget.spend(len(carried) + _BINDING)
            back, exits = self.run_pass(plan, loop, entry._replace(state=guess), is_final=True)
            if back is None or induction.holds(guess, back.state):
                break
        self.seen.passes[loop] = induction.passes
        ends = [path for paths in exits.values() for path in paths] + ([back] if back else [])
        diverges = any(path.splits - entry.splits for path in ends)
        for target, paths in exits.items():
            for path in paths:
                if diverges:
                    # Lanes leave in different passes, each with the values of its own last one.
                    state = dict(path.state)
                    for register in written.intersection(plan.live_in(target)):
                        before = entry.state.get(register, ~state[register])
                        state[register] = forgetting(state[register], before, self.worlds)
                    marks = {(-2 - head, target)} if len(exits) > 1 else set()
                    path = Path(state, path.lanes, entry.splits | marks)
                yield target, path

    def _skip_loop(self, plan: "Plan", loop: Region, entry: Path) -> Iterator[tuple[int, Path]]:
        inside, kept = self.layout.numbers[loop], entry.state.keys() - plan.written_in(loop)
        for target in {each for number in inside for each in self.layout.blocks[number].successors}:
            if target not in inside:
                live = plan.live_in(target)
                state = {each: entry.state[each] if each in kept else self._unknown(each) for each in live}
                yield target, entry._replace(state=state)

    def _run_block(self, plan: "Plan", number: int, path: Path, is_final: bool) -> Iterator[tuple[int, Path]]:
        thread, held, block = self._thread, self._held, self.layout.blocks[number]
        work, written, live_out = plan.work(number)
        state, lanes, splits = path
        self._budget.spend(len(work) + _REGISTER * len(live_out))
        for register in plan.live_in(number) if work else ():
            if held.get(register) is not state[register]:
                thread.put(register, state[register])
                held[register] = state[register]
        if is_final:
            self.seen.lanes[block.start] = lanes
        taken: Mask | None = None
        for index, is_needed in work:
            if index in plan.locators:
                self._note_message(index, plan.locators[index], lanes, is_final)
            elif index in plan.branches:
                taken = thread.taken(index)
                if not self.instructions[index].targets:
                    lanes &= self._all_lanes if taken is None else self._ever(~taken)
                    taken = None
                    if is_final and index + 1 < block.stop:
                        self.seen.lanes[index + 1] = lanes
            if is_needed:
                self._step(index, plan)
                if index in thread.mask_changes and plan.locators:
                    lanes = self._ever(thread.active()) & self._all_lanes or lanes
                    if is_final and index + 1 < block.stop:
                        self.seen.lanes[index + 1] = lanes
        for register in written:
            held.pop(register, None)
            if register in live_out:
                held[register] = thread.get(register)
        state = {each: held[each] if each in written else state[each] for each in live_out}
        return self._leave(number, Path(state, lanes, splits), taken)

    def _leave(self, number: int, path: Path, taken: Mask | None) -> Iterator[tuple[int, Path]]:
        block, (state, lanes, splits) = self.layout.blocks[number], path
        targets = self.instructions[block.stop - 1].targets
        is_split = taken is not None and not self._agree(taken, lanes)
        is_split |= len(targets) > 1
        for successor in block.successors:
            start, going = self.layout.blocks[successor].start, lanes
            if taken is not None and not (start in targets and start == block.stop):
                going &= self._ever(taken if start in targets else ~taken)
            if going:
                yield successor, Path(state, going, splits | {(number, successor)} if is_split else splits)

    def _note_message(self, index: int, locator: Locator, lanes: int, is_final: bool) -> None:
        if not is_final:
            self.seen.first_addresses[index] = locator.addresses()
            return
        enabled = self._thread.enabled(index)
        self.seen.messages[index] = Seen(
            locator.addresses(), lanes if enabled is None else lanes & self._ever(enabled)
        )

    def _step(self, index: int, plan: "Plan") -> None:
        if index in self._clobbers:
            for register, _ in self._effects[index].writes:
                if register in plan.registers:
                    self._budget.spend(_REGISTER)
                    self._thread.put(register, self._unknown(register))
            return
        if index not in self._steps:
            self._budget.spend(_BINDING)
            self._steps[index] = self._thread.step(index)
        self._steps[index]()

    def _unknown(self, register: int) -> Array:
        return self.worlds.unknown(self._width(register))

    def _ever(self, flags: Mask) -> int:
        ever = np.logical_or.reduce(flags, axis=0)
        if len(ever) == 1:
            return self._all_lanes * bool(ever[0])
        return int.from_bytes(np.packbits(ever, bitorder="little").tobytes(), "little")

    def _agree(self, taken: Mask, lanes: int) -> bool:
        if taken.shape[1] > 1 and lanes + 1 != 1 << taken.shape[1]:
            taken = taken[:, lanes_in(lanes, taken.shape[1])]
        return is_uniform(taken)


class Plan:
    """What to run of some blocks, so as to know their branches and addresses."""

    def __init__(
        self,
        layout: Layout,
        effects: list[Effect],
        within: range,
        found: Slice,
        branches: Mapping[int, Footprint],
        locators: Mapping[int, Locator],
    ) -> None:
        self.branches, self.locators = branches, locators
        self._layout, self._within, self._slice = layout, within, found
        self._work: list[list[tuple[int, bool]]] = []
        self._written: list[set[int]] = []
        self.registers: set[int] = set()
        """All that are ever live."""
        for number, indices in zip(within, found.needed, strict=True):
            block, needed = layout.blocks[number], set(indices)
            every = range(block.start, block.stop)
            self._work.append(
                [(at, at in needed) for at in every if at in needed or at in branches or at in locators]
            )
            self._written.append({register for index in indices for register, _ in effects[index].writes})
            self.registers.update(register for index in indices for register, _ in effects[index].reads)
        self.registers.update(*found.live_out)
        self.registers.update(register for reads in branches.values() for register, _ in reads)
        self.registers.update(register for each in locators.values() for register, _ in each.reads)

    def live_in(self, number: int) -> Live:
        return self._slice.live_in[number - self._within.start] if number in self._within else {}

    def work(self, number: int) -> tuple[list[tuple[int, bool]], set[int], Live]:
        """Returns a block's instructions, each with whether to run it, what they write and what is live."""
        at = number - self._within.start
        return self._work[at], self._written[at], self._slice.live_out[at]

    def written_in(self, loop: Region) -> set[int]:
        return set().union(*(self.work(number)[1] for number in self._layout.numbers[loop]))


def lanes_in(mask: int, count: int) -> list[int]:
    return [lane for lane in range(count) if mask >> lane & 1]


def _clobbers(instructions: list[Instruction], effects: list[Effect]) -> set[int]:
    """Finds the calls and indirect writes, and widens their effects to all that they may change."""
    found = {
        index
        for index, each in enumerate(instructions)
        if each.opcode in _CALLS or (each.destination and each.destination.indirect)
    }

    def whole(used: Iterable[Footprint]) -> Footprint:
        return tuple(dict.fromkeys((register for each in used for register, _ in each), -1).items())

    # A closure that called itself would be a cycle, and keep every program until the collector's rare runs.
    all_that_is_read = cache(lambda: whole(each.reads for each in instructions))

    @cache
    def written_from(start: int) -> Footprint:
        """A function is followed by its parts that lie out of line, and by other functions."""
        stop = next((at for at in range(start, len(instructions)) if instructions[at].opcode == "ret"), None)
        body = instructions[start:stop]
        is_leaf = start and stop and all(start <= to <= stop for each in body for to in each.targets)
        if not (is_leaf and found.isdisjoint(range(start, stop or 0))):
            return all_that_is_read()
        return whole(each.writes for each in body)

    for index in found:
        effects[index] = Effect((), written_from(min(instructions[index].targets, default=0)), False)
    return found
