"""Brings a GPU's clock up before anything is timed.

With only Vulkan in use, an H100 falls to a sixth of its clock after about two idle seconds, as while results
are checked. It climbs back in steps of 0.2 s, each of which the warm-up would take for steady times.
"""

import time
from collections.abc import Callable

from isatool.apis import nvml
from isatool.compilers.targets import NVIDIA
from isatool.engine.run.runner import Runner
from isatool.results.timing import Timing

_SETTLED_SECONDS, _LONGEST_SECONDS = 0.5, 4.0
_BATCH_SECONDS, _MOST_RUNS = 0.01, 1024
_NEAR, _LOW = 0.97, 0.8
"""Shares of the clock. A busy GPU may stay between them for its power's sake."""
_MOST_TIMINGS = 3


class GpuClock:
    """Only NVIDIA's driver tells its clock. The others' are left to the warm-up."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._full, self._stalled_at = runner, 0, 0
        self._is_told = runner.device.vendor_id == NVIDIA and runner.device.uuid is not None
        self.note: str | None = None
        """It is set if the clock was low in the latest timing."""

    def timed(self, time_once: Callable[[], Timing]) -> Timing:
        """The governor looks back, so idle time before a timing can still lower the clock during it."""
        if not self._is_told:
            return time_once()
        for _ in range(_MOST_TIMINGS):
            before = self.bring_up()
            timing = time_once()
            after, highest = self._megahertz()
            if (least := min(before, after)) >= _NEAR * self._full:
                break
        is_low = least < _LOW * highest
        self.note = f"The GPU ran at {least:,} MHz, where it can reach {highest:,}." if is_low else None
        timing.warnings += filter(None, [self.note])
        return timing

    def bring_up(self) -> int:
        """Returns the clock in MHz, or 0 if it is not told."""
        now, highest = self._megahertz() if self._is_told else (0, 0)
        self._full = self._full or highest
        if now < _NEAR * self._full:
            sample = self._runner.sampler(cold=False)
            runs = min(max(round(_BATCH_SECONDS / max(self._runner.run_seconds, 1e-6)), 1), _MOST_RUNS)
            now = climb(lambda: sample(runs), lambda: self._megahertz()[0], self._full)
            # A GPU that its power or its owner holds lower is not waited for again.
            if now < _NEAR * self._full and (now >= _LOW * highest or now == self._stalled_at):
                self._full = now
            self._stalled_at = now
        return now

    def _megahertz(self) -> tuple[int, int]:
        return self._runner.worker.call(nvml.core_megahertz, self._runner.device.uuid or "")


def climb(
    work: Callable[[], object],
    megahertz: Callable[[], int],
    full: int,
    clock: Callable[[], float] = time.monotonic,
) -> int:
    """Keeps the GPU busy until its clock is full or has stopped rising, and returns that clock."""
    started = risen = clock()
    reached = megahertz()
    while reached < _NEAR * full and clock() < min(risen + _SETTLED_SECONDS, started + _LONGEST_SECONDS):
        work()
        before, reached = reached, megahertz()
        risen = clock() if reached > before else risen
    return reached
