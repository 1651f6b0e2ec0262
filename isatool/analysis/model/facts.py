"""All that the analyses know about one program, before any conclusion is drawn."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from isatool.analysis.flow.control_flow import ControlFlow, Region
from isatool.analysis.flow.counters import LoopCounter
from isatool.analysis.flow.dependences import Dependences
from isatool.analysis.flow.loads import LoadUse
from isatool.analysis.flow.roles import Role
from isatool.analysis.flow.slices import addressed_by
from isatool.analysis.idioms import Idioms
from isatool.analysis.model.bounds import PerLatency, RegionCost, is_worse, savings, with_memory
from isatool.analysis.model.cost_model import CostModel
from isatool.analysis.model.launch_model import LaunchModel
from isatool.analysis.model.other_side import UNKNOWN_SIDE, OtherSide
from isatool.analysis.model.timeline import HIGH, Step
from isatool.analysis.model.timing import Timing
from isatool.analysis.model.workload import Workload
from isatool.analysis.values.proven import Proven
from isatool.isa.machines.machine import Machine
from isatool.isa.model import Kind, Program, Space
from isatool.results.emulation import Emulated
from isatool.results.profile import Profile
from isatool.results.program import KnownLaunch, Width

_UNUSABLE_ONE_IN = 32
_MOST_THREADS_IN_A_WORKGROUP = 64
"""Intel's limit before Xe-HPG (Mesa's `max_cs_workgroup_threads`). Later parts allow at least as many."""


@dataclass(frozen=True, kw_only=True)
class Facts:
    """Instructions are named by their index in `program.instructions`."""

    program: Program
    launch: KnownLaunch
    whole: bool
    """True if every line is there and is understood."""
    machine: Machine | None
    flow: ControlFlow
    dependences: Dependences
    roles: list[Role]
    idioms: Idioms
    uniform: set[int]
    """Loads, and what their addresses come from, that data flow proves the same in all lanes."""
    loads: list[LoadUse]
    live: list[int] | None
    """Live registers at each instruction. None for a fragment."""
    model: CostModel | None
    """None for a fragment, or an unknown machine."""
    counters: dict[Region, LoopCounter]
    proven: Proven
    workload: Workload
    heat: Mapping[Region, float]
    """The weight of each region's own code: from the profile, or else from guessed trip counts."""
    unlikely_loops: Sequence[Region] = ()
    """With no profile: those that run only instead of the main loop. Each is taken to make one pass."""
    hot: Region
    cost: RegionCost | None
    """The cost of `hot`, with its data in the caches."""
    memory: float | None
    """Cycles per lane that memory takes to move the data of `hot`, if the caches do not hold it."""
    other_widths: Sequence[Width] = ()
    """Builds of the same kernel by the same compiler, each set against this one's heaviest loop."""
    tried_every_width: bool = False
    """True if the compiler chose this width, and any that is missing from `other_widths` did not compile."""
    other_side: OtherSide = UNKNOWN_SIDE
    emulated: Emulated | None = None
    launch_model: LaunchModel | None = None
    listed: "Facts | None" = None
    """With a profile: the same program without it."""
    skipped: frozenset[int] = frozenset()
    """Instructions that never ran. They cost nothing, do no work and have no findings."""

    @property
    def profile(self) -> Profile | None:
        return self.emulated.profile if self.emulated and self.workload.is_emulated else None

    def ran(self, indices: Iterable[int]) -> list[int]:
        return [index for index in indices if index not in self.skipped]

    @property
    def hot_indices(self) -> list[int]:
        return self.ran(self.hot.indices)

    @property
    def loads_that_ran(self) -> list[LoadUse]:
        return [load for load in self.loads if load.index not in self.skipped]

    @property
    def heaviest(self) -> Region:
        """The hot loop, unless a diff has chosen another."""
        return max(self.heat, key=self.heat.__getitem__)

    @property
    def memory_may_bind(self) -> bool:
        return self.cost is not None and (self.memory or 0) > self.cost.cycles_per_lane[HIGH]

    @property
    def lanes_filled(self) -> float:
        """The share of its threads' lanes that a workgroup fills."""
        lanes, width = self.launch.workgroup_lanes, self.program.simd_width
        return lanes / (-(-lanes // width) * width) if lanes and width else 1

    @property
    def max_live_registers(self) -> int | None:
        return max(self.live) if self.live and self.whole else None

    @property
    def hot_loads(self) -> list[LoadUse]:
        return [load for load in self.loads_that_ran if self.hot.start <= load.index < self.hot.stop]

    @property
    def hot_peak(self) -> int | None:
        """The most registers that are live in the hot loop."""
        return max(map(self.live.__getitem__, self.hot_indices), default=0) if self.live else None

    @cached_property
    def spills(self) -> list[int]:
        """The spills and fills that ran."""
        return self.ran(index for index, role in enumerate(self.roles) if role is Role.SPILL)

    @property
    def hot_spills(self) -> bool:
        """True if the hot loop spills. Then registers have run out, even if few of them are live."""
        return any(index in self.hot.indices for index in self.spills)

    @property
    def spare_registers(self) -> int | None:
        """The registers that the hot loop could use beyond its peak, less a few lost to fragmentation."""
        limit, peak = self.program.register_limit, self.hot_peak
        if not limit or peak is None:
            return None
        return 0 if self.hot_spills else max(limit - limit // _UNUSABLE_ONE_IN - peak, 0)

    @property
    def narrower_width(self) -> int | None:
        """The next SIMD width down, if it can run, frees registers and is not known to cost more."""
        machine, width = self.machine, (self.program.simd_width or 0) // 2
        # The narrowest thread is one step of 32-bit lanes.
        if not machine or not machine.narrower_frees_registers or width < machine.step_bytes // 4:
            return None
        most_threads = min(machine.threads * machine.core_eus, _MOST_THREADS_IN_A_WORKGROUP)
        if (self.launch.workgroup_lanes or 0) > width * most_threads:
            return None
        built = next((each for each in self.other_widths if each.simd_width == width), None)
        return None if (is_worse(built.ratio) if built else self.tried_every_width) else width

    def memory_cycles(self, indices: Sequence[int]) -> float:
        return self.launch_model.memory_cycles(indices) if self.launch_model else 0

    @cached_property
    def gathers(self) -> set[int]:
        """The messages whose lanes go where their own loaded data says."""
        loads = (load.index for load in self.loads if self._differs_by_lane(load))
        addresses = self.proven.addresses
        return {
            index
            for index in addressed_by(self.dependences, loads)
            if index not in addresses or addresses[index].lanes is None
        }

    def _differs_by_lane(self, load: LoadUse) -> bool:
        if load.uniform or load.broadcast or self.roles[load.index] is Role.SPILL:
            return False
        if load.block:
            return load.space is not Space.CONSTANT
        traffic, message = (
            self.workload.traffic.get(load.index),
            self.program.instructions[load.index].message,
        )
        return not (
            traffic and message and traffic.bytes <= traffic.requests * (message.bytes_per_address or 0)
        )

    def entries(self, loop: Region) -> float:
        """Returns how often the loop is entered, or more where a test just before it may skip it."""
        blocks, executions = self.flow.blocks, self.workload.executions
        before = (blocks[number] for block in self.flow.blocks_in(loop) for number in block.predecessors)
        outside = [each for each in before if each.start not in loop.indices and each.depth < loop.depth]
        if not outside:
            # It follows another loop at once, and so is entered as often as the code around both runs.
            around = self.flow.parents[loop]
            return executions[around.start] if around else self.workload.threads
        return max(executions[each.stop - 1] for each in outside) or 1

    def passes(self, loop: Region) -> float:
        """Returns the mean number of passes for each entry."""
        own = self.flow.own_indices[loop]
        return max(map(self.workload.executions.__getitem__, own), default=0) / (self.entries(loop) or 1)

    def knows_passes(self, loop: Region) -> bool:
        return self.workload.is_emulated or loop in self.proven.trip_counts

    @cached_property
    def uses_matrix_units(self) -> bool:
        executions = zip(self.program.instructions, self.workload.executions, strict=True)
        return any(count for each, count in executions if each.kind is Kind.MATRIX)

    def hot_with_role(self, role: Role) -> list[int]:
        return [index for index in self.hot_indices if self.roles[index] is role]

    def lines(self, indices: Iterable[int]) -> list[int]:
        return sorted({self.program.instructions[index].line for index in indices})

    def line_span(self, region: Region) -> tuple[int, int]:
        instructions = self.program.instructions
        return instructions[region.start].line, instructions[region.stop - 1].last_line

    def cost_of(self, region: Region) -> RegionCost | None:
        """Returns None if any line of the region is missing or not understood."""
        body = self.program.instructions[region.start : region.stop]
        if self.model is None or not body or any(each.after_gap for each in body[region.depth > 0 :]):
            return None
        return self.cost_with(region)

    def cost_with(
        self, region: Region, timings: list[Timing] | None = None, steps: list[Step] | None = None
    ) -> RegionCost:
        """Costs what ran of a region, with other timings or in another order."""
        assert self.model is not None
        return self.model.cost(region, timings, steps, self.skipped)

    def win(self, cycles: PerLatency | None) -> PerLatency | None:
        """Returns the share of the hot loop's time that is saved if the core takes only `cycles`."""
        if self.cost is None or cycles is None:
            return None
        return savings(with_memory(self.cost.cycles_per_lane, self.memory), with_memory(cycles, self.memory))

    def cost_if(self, changes: Mapping[int, Timing]) -> RegionCost:
        """Costs the hot loop with other timings for some instructions."""
        assert self.model is not None
        return self.cost_with(self.hot, self.model.timings_with(changes))

    def cycles_if(self, changes: Mapping[int, Timing]) -> PerLatency | None:
        return self.cost_if(changes).cycles_per_lane if self.cost else None
