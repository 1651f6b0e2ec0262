"""Runs a side's launches in order, with as many of their workgroups as there is time for."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from importlib import import_module

import numpy as np

from isatool.case.arguments import ADDRESS_BYTES
from isatool.case.contents import Contents, initial_contents, poison
from isatool.case.model import Side
from isatool.case.steps import memory_at
from isatool.case.storage import Raw, encoded
from isatool.emulation.kernel import Launch, Loaded
from isatool.emulation.memory import Region
from isatool.emulation.run import cost_of, emulate, groups_within
from isatool.emulation.threads import Budget, NotEmulated
from isatool.engine.emulation.job import LOADERS, BoundSide, Job, vendor_of
from isatool.isa.model import Program
from isatool.results.profile import SMALL_SAMPLING_ERROR, Fault, Profile

_FIRST_SAMPLE_LANES = 512
# A launch that costs no more than this many times its first sample is run whole at once.
_NEARLY_WHOLE = 1.5
# Two samples whose totals are further apart than this do not stand for one launch.
_MOST_DISAGREEMENT = 1.25


class Stopped(Exception):
    """Emulation cannot go on. The message is a sentence that says why."""

    def __init__(
        self,
        reason: str,
        launch: int | None = None,
        instruction: int | None = None,
        faults: Sequence[Fault] = (),
    ) -> None:
        super().__init__(reason)
        self.launch, self.instruction, self.faults = launch, instruction, faults


@dataclass
class Run:
    regions: dict[str, Region]
    profiles: list[Profile] = field(default_factory=list)
    costs: list[float] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        return all(map(_is_whole, self.profiles))

    @property
    def communicates(self) -> bool:
        """True if a workgroup's results may depend on a workgroup that was not run."""
        has_atomics = any(region.had_atomics for region in self.regions.values())
        return not self.is_whole and (has_atomics or not all(map(_is_whole, self.profiles[:-1])))


class LoadedSide:
    def __init__(self, job: Job, bound: BoundSide, programs: Sequence[Program]) -> None:
        self.side, self._effort = bound.side, job.effort
        load: Callable[..., Loaded] = import_module(LOADERS[vendor_of(job.listings[0])]).load
        launches = map(Launch, job.listings, programs, job.interfaces, bound.dispatches)
        try:
            self._loaded = load(list(launches), bound.side, job.deadline)
        except NotEmulated as error:
            raise Stopped(str(error)) from None

    def profiled(self) -> Run:
        """Nothing is checked, so a sample does not need large random fills to be the case's very own."""
        similar = initial_contents(self.side, repeating=True)
        return self._sized(similar, lambda: initial_contents(self.side), self._effort.sample, False)

    def checked(self, inputs: Contents, whole: float) -> Run:
        """Runs every workgroup if that costs up to `whole`, or if a sample would prove nothing."""
        return self._sized(inputs, lambda: inputs, whole, True)

    def repeated(self, run: Run, inputs: Contents, budget: Budget) -> Run:
        return self.run(inputs, None if run.is_whole else self._sizes, budget, counts_traffic=False)

    def _sized(self, inputs: Contents, exact: Callable[[], Contents], whole: float, is_checked: bool) -> Run:
        effort, kernels = self._effort, self._loaded.kernels
        self._sizes = [max(_FIRST_SAMPLE_LANES // each.geometry.lanes_per_group, 1) for each in kernels]
        if all(
            cost_of(each.geometry, each.geometry.group_count) <= _NEARLY_WHOLE * cost_of(each.geometry, most)
            for each, most in zip(kernels, self._sizes, strict=True)
        ):
            return self.run(exact(), None)
        try:
            first = self.run(inputs, self._sizes)
        except Stopped as stop:
            # A later launch may have needed what the sample of an earlier one left out.
            if not stop.launch:
                raise
            return self.run(exact(), None)
        rates = [
            cost / cost_of(kernel.geometry, profile.workgroups)
            for kernel, profile, cost in zip(kernels, first.profiles, first.costs, strict=True)
        ]
        total = sum(
            rate * cost_of(each.geometry, each.geometry.group_count)
            for each, rate in zip(kernels, rates, strict=True)
        )
        if total <= max(whole, effort.needed if is_checked and first.communicates else 0):
            return self.run(exact(), None)
        sample = self._enlarged(first, inputs, rates, effort.sample)
        if sample.profiles[self.side.listed].sampling_error <= SMALL_SAMPLING_ERROR:
            return sample
        if total <= effort.whole:
            return self.run(exact(), None)
        return self._enlarged(sample, inputs, rates, effort.whole)

    def _enlarged(self, first: Run, inputs: Contents, rates: list[float], cost: float) -> Run:
        kernels = self._loaded.kernels
        sizes = [
            groups_within(each.geometry, cost / len(kernels) / rate)
            for each, rate in zip(kernels, rates, strict=True)
        ]
        doubled = [2 * profile.workgroups for profile in first.profiles]
        if not first.communicates and all(size < least for size, least in zip(sizes, doubled, strict=True)):
            return first
        self._sizes = list(map(max, sizes, doubled))
        second = self.run(inputs, self._sizes)
        totals = sorted(sum(run.profiles[self.side.listed].executions) for run in (first, second))
        if second.communicates and totals[1] > _MOST_DISAGREEMENT * totals[0]:
            raise Stopped("Its workgroups depend on each other, and there is no time to run them all.")
        return second

    def run(
        self,
        inputs: Contents,
        sizes: Sequence[int] | None,
        budget: Budget | None = None,
        *,
        counts_traffic: bool = True,
    ) -> Run:
        loaded, budget = self._loaded, budget or Budget(self._effort.most)
        run = Run(_regions(self.side, inputs, loaded.addresses))
        # A kernel may write to the driver's memory, as to a program's global variables.
        regions = [*run.regions.values(), *map(copy, loaded.regions)]
        for index, kernel in enumerate(loaded.kernels):
            if not run.is_whole:
                _forget_what_is_unwritten([*run.regions.values()])
            spent, most = budget.spent, sizes[index] if sizes else None
            try:
                run.profiles.append(emulate(kernel, regions, budget, most, counts_traffic=counts_traffic))
            except NotEmulated as error:
                raise Stopped(
                    str(error), index, error.instruction, error.faults if run.is_whole else ()
                ) from None
            run.costs.append(budget.spent - spent)
        return run


def _is_whole(profile: Profile) -> bool:
    return profile.workgroups == profile.launched_workgroups


def _forget_what_is_unwritten(regions: Sequence[Region]) -> None:
    """Workgroups that were not run might have changed any byte of a buffer that their launch writes."""
    for region in regions:
        if region.had_atomics:
            region.written[:] = 0
        region.is_filled &= not region.data.flags.writeable


def _regions(side: Side, inputs: Contents, addresses: Mapping[str, int]) -> dict[str, Region]:
    """A fill is read-only, so that it is copied only if a kernel writes to it."""
    regions = {}
    for name, array in side.arrays.items():
        if array.view or name not in addresses:
            continue
        raw = encoded(inputs[name] if name in inputs else np.full(array.shape, poison(array, 0)), array.type)
        raw = raw.copy() if array.addresses else raw
        for span, address in addresses_in(side, name, addresses):
            raw[span] = address
        raw.flags.writeable = name not in inputs
        regions[name] = Region(name, addresses[name], raw, is_filled=name in inputs)
    return regions


def addresses_in(side: Side, allocation: str, addresses: Mapping[str, int]) -> list[tuple[slice, Raw]]:
    memories = ((offset, memory_at(side, each)) for offset, each in side.arrays[allocation].addresses)
    return [
        (
            slice(offset, offset + ADDRESS_BYTES),
            np.array([addresses[memory.allocation] + memory.offset], np.uint64).view(np.uint8),
        )
        for offset, memory in memories
        if memory.allocation in addresses
    ]
