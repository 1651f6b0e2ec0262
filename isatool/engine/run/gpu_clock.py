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

    def timed(self, time_once: Callable[[], Timing]) -> Timing:
        """The governor looks back, so idle time before a timing can still lower the clock during it."""
        for _ in range(_MOST_TIMINGS):
            self.bring_up()
            timing = time_once()
            now, highest = self._megahertz() if self._is_told else (0, 0)
            if now >= _NEAR * self._full:
                break
        if now < _LOW * highest:
            timing.warnings.append(f"The GPU ran at {now:,} MHz, where it can reach {highest:,}.")
        return timing

    def bring_up(self) -> None:
        if not self._is_told:
            return
        now, highest = self._megahertz()
        self._full = self._full or highest
        if now < _NEAR * self._full:
            sample = self._runner.sampler(cold=False)
            runs = min(max(round(_BATCH_SECONDS / max(self._runner.run_seconds, 1e-6)), 1), _MOST_RUNS)
            reached = climb(lambda: sample(runs), lambda: self._megahertz()[0], self._full)
            # A GPU that its power or its owner holds lower is not waited for again.
            if reached < _NEAR * self._full and (reached >= _LOW * highest or reached == self._stalled_at):
                self._full = reached
            self._stalled_at = reached

    def _megahertz(self) -> tuple[int, int]:
        return self._runner.worker.call(nvml.core_megahertz, self._runner.device.uuid or "")


def climb(
    work: Callable[[], object],
    megahertz: Callable[[], int],
    full: int,
    clock: Callable[[], float] = time.monotonic,
) -> int:
    """Keeps the GPU busy until its clock is full or has stopped rising, and returns the highest seen."""
    started = risen = clock()
    reached = megahertz()
    while reached < _NEAR * full and clock() < min(risen + _SETTLED_SECONDS, started + _LONGEST_SECONDS):
        work()
        if (now := megahertz()) > reached:
            reached, risen = now, clock()
    return reached
