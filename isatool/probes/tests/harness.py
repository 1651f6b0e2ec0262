"""The worker's side of a probe run: the memory that tests share, data checks, and sampling."""

import mmap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from time import perf_counter
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isatool.base.errors import Unsupported
from isatool.base.registry import Api
from isatool.measure.plan import Plan, Reading, Sampler
from isatool.measure.timing import time_sides
from isatool.probes.backends import PROBE_APIS
from isatool.probes.backends.protocol import (
    Allocation,
    Bytes,
    CopyCommand,
    HasTransferQueue,
    LaunchCommand,
    ProbeCommand,
    ProbeKernel,
    Prober,
)
from isatool.results.peer import PeerRoute
from isatool.results.probe import Status
from isatool.results.probe_setup import MemoryKind, Setup
from isatool.results.timing import DeviceKind, Interval, SideTiming

Clock = Literal["host", "device"] | None

POISON = 0xA5
_MARGIN = 0.01
_SECONDS_PER_UNIT = {"us": 1e-6, "ns": 1e-9}
_COMPARED_AT_ONCE = 1 << 18
"""This many bytes keep the comparison's result in the CPU's cache."""


class ProbeValue(NamedTuple):
    value: float
    interval: Interval | None
    samples: int
    note: str | None = None
    route: PeerRoute | None = None


class WrongData(Exception):
    """A test copied or computed wrong data."""


class Harness:
    def __init__(self, prober: Prober, kind: DeviceKind) -> None:
        self.prober = prober
        self.on_cpu = kind == "cpu"
        self.max_seconds = 0.0
        """The time to spend on sampling one figure. It is set before each test."""
        self._memories: dict[tuple[MemoryKind, str], Allocation] = {}
        self._random: Bytes = np.empty(0, np.uint8)

    @contextmanager
    def on_transfer_queue(self) -> Iterator["Harness"]:
        assert isinstance(self.prober, HasTransferQueue)
        with self.prober.transfer_queue() as prober:
            other = copy(self)
            other.prober, other._memories = prober, {}
            yield other

    def memory(self, kind: MemoryKind, nbytes: int, slot: str) -> Allocation:
        """Returns at least `nbytes`. Later tests reuse it, since pinning and first touches are slow."""
        held = self._memories.get((kind, slot))
        if held and (held.nbytes == nbytes if kind == "image" else held.nbytes >= nbytes):
            return held
        if held and kind != "pageable":
            self.prober.free(self._memories.pop((kind, slot)))
        if kind == "pageable":
            pages = mmap.mmap(-1, nbytes, mmap.MAP_PRIVATE | mmap.MAP_POPULATE)
            fresh = Allocation(kind, nbytes, host=np.frombuffer(pages, np.uint8))
        else:
            fresh = self.prober.allocate(kind, nbytes)
        self._memories[kind, slot] = fresh
        return fresh

    def random_bytes(self, nbytes: int) -> Bytes:
        """Returns the same random bytes at every call. They must not be changed."""
        if len(self._random) < nbytes:
            self._random = np.random.SFC64(0).random_raw(-(-nbytes // 8)).view(np.uint8)
        return self._random[:nbytes]

    def write(self, memory: Allocation, data: Bytes) -> None:
        with self.writing(memory, len(data)) as view:
            view[:] = data

    def poison(self, memory: Allocation, nbytes: int) -> None:
        """Overwrites the memory, so that an earlier test's data cannot pass for this one's."""
        with self.writing(memory, nbytes) as view:
            view.fill(POISON)

    def read(self, memory: Allocation, nbytes: int) -> Bytes:
        """The result is valid until the next write or read."""
        if memory.host is not None:
            return memory.host[:nbytes]
        staging = self._staging(nbytes)
        assert staging.host is not None
        # The staging buffer may hold the very data that is expected, from writing it.
        staging.host[:nbytes:512] = POISON
        self.run(CopyCommand(staging, memory, nbytes))
        return staging.host[:nbytes]

    def expect(self, memory: Allocation, data: Bytes) -> None:
        require_equal(self.read(memory, len(data)), data)

    def run(self, command: ProbeCommand) -> Reading:
        with self.prober.sampler(command) as sampler:
            return sampler(1)

    def scaled(self, launch_of: Callable[[int], LaunchCommand], least: int, most: int) -> int:
        """Returns the amount of work that makes a launch's fixed costs negligible."""
        wanted, amount = (0.002 if self.on_cpu else 0.004), least
        while True:
            with self.prober.sampler(launch_of(amount)) as sampler:
                seconds = max(min(sampler(1).device_seconds for _ in range(2)), 1e-6)
            if amount == most or seconds >= wanted * 0.7:
                return amount
            amount = min(most, int(amount * min(wanted / seconds, 32)) + 1)

    def rate(self, work: ProbeCommand | Sampler, amount: float, clock: Clock) -> ProbeValue:
        """Measures 10^9 units a second, where one run does `amount` units."""
        side = self._time(work, clock, Plan().max_batch)
        low, high = side.seconds_ci or (0, 0)
        interval = (amount / high / 1e9, amount / low / 1e9) if side.seconds_ci else None
        return ProbeValue(amount / side.seconds / 1e9, interval, _samples(side))

    def duration(
        self, work: ProbeCommand | Sampler, unit: str, clock: Clock, steps: int = 1, max_batch: int = 1024
    ) -> ProbeValue:
        """Measures the time of one of a run's `steps`, with at most `max_batch` runs in a sample."""
        side, scale = self._time(work, clock, max_batch), _SECONDS_PER_UNIT[unit] * steps
        interval = (side.seconds_ci[0] / scale, side.seconds_ci[1] / scale) if side.seconds_ci else None
        return ProbeValue(side.seconds / scale, interval, _samples(side))

    def _staging(self, nbytes: int) -> Allocation:
        try:
            return self.memory("pinned", nbytes, "staging")
        except Unsupported:
            return self.memory("pageable", nbytes, "staging")

    def _time(self, work: ProbeCommand | Sampler, clock: Clock, max_batch: int) -> SideTiming:
        if not callable(work):
            with self.prober.sampler(work) as sampler:
                return self._time(sampler, clock, max_batch)
        plan = Plan(max_seconds=self.max_seconds, margin=_MARGIN, max_batch=max_batch)
        sampler = _on_host_clock(work) if clock == "host" else work
        kind: DeviceKind = "cpu" if self.on_cpu else "gpu"

        def timed() -> SideTiming:
            side = time_sides(sampler, None, device="", device_kind=kind, same_device=None, plan=plan).left
            assert side is not None
            return side

        first = timed()
        # A device whose clocks were still ramping up is timed again.
        return timed() if first.drifted and not self.on_cpu else first

    @contextmanager
    def writing(self, memory: Allocation, nbytes: int) -> Iterator[Bytes]:
        """Yields bytes to fill, and copies them to the memory when the block ends."""
        source = memory if memory.host is not None else self._staging(nbytes)
        assert source.host is not None
        yield source.host[:nbytes]
        if source is not memory:
            self.run(CopyCommand(memory, source, nbytes))


def summed(step: Callable[[], float]) -> Sampler:
    """Makes a sampler from a step that returns its own host time, and so may do untimed work too."""

    def run(times: int) -> Reading:
        seconds = sum(step() for _ in range(times))
        return Reading(seconds, seconds)

    return run


def seconds_of(action: Callable[[], object]) -> float:
    started = perf_counter()
    action()
    return perf_counter() - started


def require_equal(found: NDArray[np.generic], expected: NDArray[np.generic]) -> None:
    """Raises WrongData at the first difference. It compares in chunks along the first axis."""
    step = max(1, _COMPARED_AT_ONCE // found[:1].nbytes)
    for start in range(0, len(found), step):
        ours, theirs = found[start : start + step], expected[start : start + step]
        if not np.array_equal(ours, theirs):
            at = int(np.argmax(ours != theirs))
            place = start * found[:1].nbytes + at * found.itemsize
            raise WrongData(f"At byte {place:,} there is {ours.flat[at]:#x}, and not {theirs.flat[at]:#x}.")


def _on_host_clock(sampler: Sampler) -> Sampler:
    def run(times: int) -> Reading:
        seconds = sampler(times).host_seconds
        assert seconds is not None
        return Reading(seconds, seconds)

    return run


def _samples(side: SideTiming) -> int:
    return len(side.samples.seconds) - side.samples.warm_up


TestOutcome = ProbeValue | tuple[Status, str]

_harness: Harness
_code: dict[ProbeKernel, Any] = {}


def open_harness(api: Api, position: int, kind: DeviceKind) -> int:
    """Returns the size of the device's largest buffer."""
    global _harness
    _harness = Harness(PROBE_APIS[api].load().open_prober(position, _code), kind)
    return _harness.prober.largest_buffer


def run_test(
    run: Callable[[Harness, Setup], ProbeValue],
    setup: Setup,
    code: dict[ProbeKernel, Any],
    max_seconds: float,
) -> TestOutcome:
    _code.update(code)
    _harness.max_seconds = max_seconds
    try:
        return run(_harness, setup)
    except Unsupported as refusal:
        return "unsupported", str(refusal)
    except WrongData as difference:
        return "wrong", str(difference)
