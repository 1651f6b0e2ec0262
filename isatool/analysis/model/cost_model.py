"""One program on its machine: the cost of any region, as it is or with some timings changed."""

from collections.abc import Mapping, Set
from copy import copy
from dataclasses import replace
from itertools import pairwise

from isatool.analysis.flow.control_flow import ControlFlow, Region
from isatool.analysis.model.bounds import RegionCost, region_cost
from isatool.analysis.model.timeline import MIDDLE, Step, scoreboard_steps, simulate
from isatool.analysis.model.timing import FREE, CostTable, Timing, bank_conflicts
from isatool.isa.machines.machine import Machine
from isatool.isa.model import Program

_LOOP_WEIGHT = 10


class CostModel:
    def __init__(
        self, program: Program, flow: ControlFlow, machine: Machine, lanes: int, threads: int
    ) -> None:
        has_own_tokens = machine.tokens and program.tokens
        self.machine = replace(machine, tokens=program.tokens) if has_own_tokens else machine
        self.table = CostTable(program)
        self.conflicts = bank_conflicts(program.instructions, machine.banks)
        self.timings = self.table.on(machine, self.conflicts)
        self.timings[flow.padding :] = [FREE] * (len(self.timings) - flow.padding)
        self.plain = self.timings
        """The timings that take no account of addresses."""
        self._blocks = flow.blocks
        self._instructions = program.instructions
        self.steps = scoreboard_steps(program.instructions, exclusive_tokens=machine.tokens is not None)
        self.threads = threads
        self._lanes = lanes

    def with_timings(self, timings: list[Timing]) -> "CostModel":
        changed = copy(self)
        changed.timings = timings
        return changed

    def timings_with(self, changes: Mapping[int, Timing]) -> list[Timing]:
        timings = list(self.timings)
        for index, timing in changes.items():
            timings[index] = timing
        return timings

    def as_block_load(self, index: int, registers: int) -> Timing:
        """The data still comes from the cache that it came from."""
        block = self.table.as_block_load(index, registers, self.machine)
        ends = zip(block.latency, self.timings[index].latency, self.plain[index].latency, strict=True)
        low, middle, high = (new + real - plain for new, real, plain in ends)
        return block._replace(latency=(low, middle, high))

    def cost(
        self,
        region: Region,
        timings: list[Timing] | None = None,
        steps: list[Step] | None = None,
        skipped: Set[int] = frozenset(),
    ) -> RegionCost:
        """The instructions in `skipped` are left out."""
        timings = timings or self.timings
        steps = self.steps[region.start : region.stop] if steps is None else steps
        if skipped:
            timings = [FREE if index in skipped else each for index, each in enumerate(timings)]
            steps = [step for step in steps if step.instruction not in skipped]
        return region_cost(
            region,
            steps,
            timings,
            issue_width=self.machine.issue_width,
            threads=self.threads,
            lanes=self._lanes,
        )

    def weighted_cycles(self) -> int:
        """Returns one thread's time through the listing, with each loop level weighted by 10."""
        machine = self.machine.reference or self.machine
        timings = self.table.on(machine, bank_conflicts(self._instructions, machine.banks))
        run = simulate(self.steps, timings, MIDDLE, repeats=False)
        entered = [run.issue[block.start] - run.stall[block.start] for block in self._blocks]
        spans = pairwise([*entered, run.cycles])
        return sum(
            int(_LOOP_WEIGHT**block.depth) * (end - start)
            for block, (start, end) in zip(self._blocks, spans, strict=True)
        )
