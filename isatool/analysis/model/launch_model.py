"""What each region of a program asks of the GPU in one launch, as it is or with a change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from math import inf, log2
from statistics import fmean
from typing import NamedTuple

from isatool.analysis.flow.control_flow import ControlFlow, Region
from isatool.analysis.flow.loads import LoadUse
from isatool.analysis.model.bounds import PerLatency, resident_groups
from isatool.analysis.model.caches import Served, Sharing, served
from isatool.analysis.model.cost_model import CostModel
from isatool.analysis.model.messages import from_caches, scratch_traffic, with_traffic
from isatool.analysis.model.timeline import HIGH, LEVELS, simulate
from isatool.analysis.model.timing import FREE, Timing
from isatool.analysis.model.waves import Demand, Grid, drain_cycles, launch_cycles
from isatool.analysis.model.workload import NO_CHANGE, Change, Workload
from isatool.isa.machines import CHIPS
from isatool.isa.model import Access, Program, Space
from isatool.results.program import KnownLaunch

_PATHS_PER_DOUBLING = 2


class _Thread(NamedTuple):
    """The first three fields of a `Demand`."""

    alone: float
    waiting: float
    one_pass: float


class _Region(NamedTuple):
    """A region's own code, for one workgroup."""

    threads: list[_Thread]
    """At each latency."""
    pipes: dict[str, float]
    core: dict[str, float]


class LaunchModel:
    def __init__(
        self,
        program: Program,
        launch: KnownLaunch,
        flow: ControlFlow,
        model: CostModel,
        workload: Workload,
        streamed: Mapping[int, float],
        gathers: Set[int],
        loads: Sequence[LoadUse],
    ) -> None:
        """`streamed` has the bytes that a lane's message is guessed to move if the caches miss.

        `gathers` are the messages whose addresses come from loaded data.
        """
        self._program, self._flow, self._model, self._workload = program, flow, model, workload
        self._machine = machine = model.machine
        self._first_uses = {load.first_use for load in loads}
        self.chip = CHIPS.get(launch.gpu or "", machine.chip)
        self._width = width = program.simd_width or 1
        workgroups = workload.workgroups or launch.workgroups
        group_threads = -(-(launch.workgroup_lanes or width) // width)
        if workload.is_emulated and workgroups:
            group_threads = max(round(workload.threads / workgroups), 1)
        self._per_group = group_threads / workload.threads
        """Turns a count of the workload into one workgroup's."""
        self._messages = {
            index: each.message
            for index, each in enumerate(program.instructions)
            if each.message and workload.executions[index]
        }
        self.grid = Grid(
            workgroups,
            self.chip.cores,
            machine.core_eus,
            group_threads,
            resident_groups(program, launch, machine) or model.threads * machine.core_eus / group_threads,
            any(each.access is Access.BARRIER for each in self._messages.values()),
            workload.longest_group,
        )
        self._shared_units = {each.unit for each in machine.messages.values()}
        self._stores = {index for index, each in self._messages.items() if each.access is not Access.LOAD}
        self._traffic = {
            **scratch_traffic(program, self._messages, workload, group_threads),
            **workload.traffic,
        }
        self._served = self._served_by_caches(launch, gathers)
        self._streamed = {
            index: size
            for index, size in streamed.items()
            if index in self._messages and index not in self._served
        }
        self.timings = list(model.plain)
        for index in self._traffic:
            self.timings[index] = self._timing(index, NO_CHANGE)

    @cached_property
    def cycles(self) -> PerLatency:
        """The launch's time at each latency, and then with what has no known footprint in memory."""
        return self.cycles_with(NO_CHANGE)

    def cycles_with(self, change: Change) -> PerLatency:
        grid = self.grid
        if change.resident_threads:
            grid = grid._replace(resident_groups=change.resident_threads * grid.core_eus / grid.group_threads)
        if change.kept and grid.has_barriers:
            barriers = (index for index, each in self._messages.items() if each.access is Access.BARRIER)
            grid = grid._replace(has_barriers=any(change.kept.get(index, 1) for index in barriers))
        ends = [[*each.values()] for each in self._demands(change)]
        if not grid.workgroups:
            return tuple(launch_cycles(each, grid) for each in ends)
        if change.fills_gpu:
            endless = grid._replace(workgroups=None)
            waves = [grid.workgroups / grid.cores * launch_cycles(each, endless) for each in ends]
        else:
            starts = grid.workgroups * change.workgroups * self.chip.start_cycles
            waves = [max(launch_cycles(each, grid), starts) for each in ends]
        return tuple(
            cycles + drain_cycles(each, grid) + self._fixed_cycles
            for cycles, each in zip(waves, ends, strict=True)
        )

    def region_cycles(self, level: int) -> dict[Region, float]:
        """Returns the time of each region's own code, if it were a launch by itself."""
        demands = self._demands(NO_CHANGE)[level]
        return {region: launch_cycles([each], self.grid) for region, each in demands.items()}

    def pass_cycles(self) -> dict[Region, PerLatency]:
        """Returns the cycles per lane of one pass of each region's own code, if the GPU is full."""
        grid, executions = self.grid._replace(workgroups=None), self._workload.executions
        ends, found = self._demands(NO_CHANGE), {}
        for region, indices in self._flow.own_indices.items():
            passes = executions[indices[0]] if region.depth else self._workload.threads
            lanes = passes * self._per_group * self._width / grid.core_eus
            found[region] = tuple(launch_cycles([ends[each][region]], grid) / (lanes or 1) for each in LEVELS)
        return found

    def memory_cycles(self, indices: Sequence[int]) -> float:
        """Returns the cycles per lane that memory takes for one run of each instruction. They may repeat."""
        executions, sector = self._workload.executions, self._machine.sector_bytes
        known = (
            self._served[index].from_memory / executions[index] for index in indices if index in self._served
        )
        moved = sum(known) * sector / self._width + sum(self._streamed.get(index, 0) for index in indices)
        return moved * self.chip.cores * self._machine.core_eus / self.chip.memory.bytes_per_cycle

    @property
    def _fixed_cycles(self) -> float:
        """The first workgroups replace none, so what the model charges them for that is taken off."""
        seconds = self.chip.launch_seconds
        if not (seconds and self.chip.hertz):
            return -self.chip.turnover_cycles
        return (
            seconds.get(self._program.api or "", min(seconds.values())) * self.chip.hertz
            - self.chip.turnover_cycles
        )

    def _served_by_caches(self, launch: KnownLaunch, gathers: Set[int]) -> dict[int, Served]:
        grid, machine = self.grid, self._machine
        on_core = min(grid.resident_groups, -(-grid.workgroups // grid.cores) if grid.workgroups else inf)
        local = on_core * machine.allocated_local_bytes(launch.local_memory_bytes or 0)
        l1_bytes = max(self.chip.l1.size - local, 0) if machine.l1_holds_local else self.chip.l1.size
        traffic = {index: each for index, each in self._traffic.items() if index in self._messages}
        resident = min(on_core * grid.cores, grid.workgroups or inf)
        sharing = Sharing(l1_bytes, on_core, resident)
        return served(traffic, self._stores, gathers, machine, self.chip, sharing)

    def _timing(self, index: int, change: Change) -> Timing:
        timing, message = self._model.plain[index], self._messages.get(index)
        if not message:
            return timing
        workload, machine = self._workload, self._machine
        traffic = change.traffic.get(index) or self._traffic[index]
        timing = with_traffic(timing, message, traffic, workload.executions[index], machine)
        if index in self._served and message.access is Access.LOAD:
            usual = machine.message_cost(message.access, message.space).latency[0]
            return from_caches(timing, usual, self._served[index], self._traffic[index].sectors, self.chip)
        return timing

    @cached_property
    def _regions(self) -> dict[Region, _Region]:
        return {region: self._region(region, self.timings, {}) for region in self._flow.own_indices}

    def _demands(self, change: Change) -> list[dict[Region, Demand]]:
        """Returns each region's demand at each end of the range."""
        timings, regions = self.timings, dict(self._regions)
        if changed := {index: self._timing(index, change) for index in change.traffic} | {**change.timings}:
            timings = [changed.get(index, each) for index, each in enumerate(timings)]
        for region in {self._region_of[index] for index in (*change.kept, *changed)}:
            regions[region] = self._region(region, timings, change.kept)
        ends: list[dict[Region, Demand]] = [{} for _ in range(len(LEVELS) + 1)]
        far, streamed = self._beyond_the_core(change, timings)
        for region, (threads, pipes, core) in regions.items():
            gpu = far[region]
            core = core | {unit: gpu.pop(unit, 0) for unit in ("fetch", "write")}
            for end, level in enumerate((*LEVELS, HIGH)):
                alone, waiting, one_pass = threads[level]
                saved = alone * (1 - change.pace[region][level]) if region in change.pace else 0
                if end > HIGH:
                    gpu = gpu | {"memory": gpu.get("memory", 0) + streamed[region]}
                waiting = min(max(waiting - saved, 0), alone - saved)
                ends[end][region] = Demand(alone - saved, waiting, one_pass, pipes, core, gpu)
        return ends

    @cached_property
    def _region_of(self) -> dict[int, Region]:
        return {index: region for region, indices in self._flow.own_indices.items() for index in indices}

    def _beyond_the_core(
        self, change: Change, timings: Sequence[Timing]
    ) -> tuple[dict[Region, dict[str, float]], dict[Region, float]]:
        """Returns a workgroup's cycles in each unit past the first cache, and those guessed for memory."""
        chip, workload, sector = self.chip, self._workload, self._machine.sector_bytes * self._per_group
        units: dict[Region, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        streamed: dict[Region, float] = defaultdict(float)
        kept = {index: change.kept.get(index, 1) * (timings[index] is not FREE) for index in self._messages}
        for index, size in self._streamed.items():
            moved = size * self._width * workload.executions[index] * self._per_group
            streamed[self._region_of[index]] += moved / chip.memory.bytes_per_cycle
        left = {
            index: (change.traffic.get(index) or self._traffic[index]).sectors * kept[index]
            for index in self._served
        }
        # A load that is removed leaves its misses to the others, as long as they load as many sectors.
        loads = [index for index in left if index not in self._stores]
        missing = sum(self._served[index].from_l2 for index in loads)
        still_missing = min(sum(map(left.__getitem__, loads)) / missing, 1) if missing else 0
        for index, (from_l2, from_memory, memory_lines, _, is_filled) in self._served.items():
            is_store, traffic = index in self._stores, change.traffic.get(index) or self._traffic[index]
            from_l2 = left[index] if is_store else from_l2 * still_missing
            nbytes, lines = (
                from_l2 * sector,
                from_l2 * self._per_group * traffic.lines / (traffic.sectors or 1),
            )
            own = units[self._region_of[index]]
            is_partial = is_store and 2 * traffic.bytes <= traffic.sectors * self._machine.sector_bytes
            charged = nbytes * (chip.partial_write_cost if is_partial and not is_filled else 1)
            own["write" if is_store else "fetch"] += chip.l1.cycles(charged, lines, is_store)
            own["l2 write" if is_store else "l2"] += chip.l2.cycles(charged, lines, is_store)
            far = (
                min(from_memory * sector, nbytes * (1 + is_store)),
                min(memory_lines * self._per_group, lines),
            )
            own["memory"] += chip.memory.cycles(*far, is_store)
        for index, message in self._messages.items():
            atomic = change.traffic.get(index) or self._traffic.get(index)
            if message.access is Access.ATOMIC and atomic and atomic.space == "global":
                updates = atomic.busiest or atomic.collisions
                repeats = min(atomic.collisions, updates)
                turns = repeats * chip.atomic_cycles + (updates - repeats) * chip.sector_atomic_cycles
                cycles = max(turns, atomic.busiest_float * chip.float_atomic_cycles)
                units[self._region_of[index]]["atomic"] += cycles * kept[index] * self._per_group
        return units, streamed

    def _region(self, region: Region, timings: Sequence[Timing], kept: Mapping[int, float]) -> _Region:
        workload, machine = self._workload, self._machine
        pipes: dict[str, float] = defaultdict(float)
        core: dict[str, float] = defaultdict(float)
        critical: dict[int, float] = {}
        for index in self._flow.own_indices[region]:
            timing, share = timings[index], kept.get(index, 1)
            if not (count := workload.executions[index] * share * self._per_group) or timing is FREE:
                continue
            pipes["issue"] += count / machine.issue_width
            if timing.unit in self._shared_units:
                core[timing.unit] += count * timing.shared / machine.core_eus
            else:
                pipes[timing.unit] += count * timing.shared
            critical[index] = count / self.grid.group_threads
            if workload.group_executions:
                critical[index] = workload.group_executions[index] * share / (workload.workgroups or 1)
        paths, scheduled = list(_paths(critical)), self._as_scheduled(timings, critical)
        varies = any(timings[index].latency[0] != timings[index].latency[HIGH] for index in critical)
        # Where arithmetic is removed, what takes its place still waits for the same loads.
        removed = {
            index: FREE
            for index in self._flow.own_indices[region]
            if index in self._first_uses and kept.get(index, 1) < 1 and index not in self._messages
        }
        runs = [(removed | {index: scheduled[index] for index in path}, passes) for path, passes in paths]
        threads = [self._thread(runs, level, region) for level in (LEVELS if varies else [HIGH])]
        return _Region(threads if varies else threads * len(LEVELS), dict(pipes), dict(core))

    def _as_scheduled(self, timings: Sequence[Timing], indices: Iterable[int]) -> dict[int, Timing]:
        """Where the compiler counts the stalls, they are all that arithmetic waits for."""
        scheduled = {}
        for index in indices:
            timing, instruction = timings[index], self._program.instructions[index]
            if instruction.stall:
                issue = max(instruction.stall, timing.issue if timing.is_message else 0)
                is_awaited = instruction.sync.sets is not None or timing.is_message
                low, middle, high = (max(each - issue, 0) * is_awaited for each in timing.latency)
                timing = timing._replace(issue=issue, latency=(low, middle, high))
            scheduled[index] = timing
        return scheduled

    def _thread(self, paths: list[tuple[dict[int, Timing], float]], level: int, region: Region) -> _Thread:
        """Each path has its instructions' timings, and its passes."""
        alone = waiting = one_pass = 0.0
        for timings, passes in paths:
            steps = [self._model.steps[index] for index in sorted(timings)]
            run = simulate(steps, timings, level, repeats=region.depth > 0, renamed=False)
            waits = zip(run.stall, run.stalled_on, strict=True)
            alone += passes * run.cycles
            waiting += passes * sum(stall for stall, cause in waits if stall and cause in self._far)
            one_pass = one_pass or min(passes, 1) * run.cycles
        if region.depth:
            return _Thread(
                alone + self._machine.taken_branch * sum(each for _, each in paths), waiting, one_pass
            )
        turnover = self.chip.turnover_cycles
        return _Thread(alone + turnover, waiting + turnover, one_pass + turnover)

    @cached_property
    def _far(self) -> set[int | None]:
        return {index for index, each in self._messages.items() if each.space is not Space.LOCAL}


def _paths(executions: Mapping[int, float]) -> Iterator[tuple[list[int], float]]:
    """Splits code into straight paths, each with its passes, that add up to the executions.

    The first path has all that ran, and each later one drops the rarest instructions. Counts that are
    close share their mean, so that there are few paths.
    """
    bands: dict[int, list[int]] = defaultdict(list)
    for index, count in executions.items():
        if count:
            bands[round(_PATHS_PER_DOUBLING * log2(count))].append(index)
    done = 0.0
    for band in sorted(bands):
        mean = fmean(executions[index] for index in bands[band])
        yield sorted(index for each in bands if each >= band for index in bands[each]), mean - done
        done = mean
