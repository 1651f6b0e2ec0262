"""Times a variant against the original, or against the case's other side, in interleaved pairs."""

import dataclasses

from isatool.engine.run.allocation import place_buffers
from isatool.engine.run.bench import SHORT_RUN_SECONDS, Bench
from isatool.engine.run.runner import Runner
from isatool.measure.plan import LONGEST_SECONDS, Plan, Sampler
from isatool.measure.screening import screen
from isatool.measure.timing import time_sides
from isatool.results.finding import SideName
from isatool.results.timing import Timing

_CHOOSING_SECONDS = 0.15
_BRIEF_SECONDS = 0.3
# Twelve rounds of both sides, after a warm-up. With less, a slow kernel could never be shown to gain.
_RUNS_FOR_AN_INTERVAL = 50


class Timer:
    """Variants run on the original's own buffers, so no luck in their placement can favour one."""

    def __init__(self, bench: Bench, side: SideName | None, plan: Plan) -> None:
        """Times the verified bench briefly. With no `side`, it takes the slower."""
        first = bench.time(dataclasses.replace(plan, max_seconds=_CHOOSING_SECONDS))
        self.side = side or max(bench.outcomes, key=lambda name: getattr(first, name).seconds)
        self.other = next((bench.runners[name] for name in bench.outcomes if name != self.side), None)
        self.is_placed = True
        """Clear it when the buffers have been made anew."""
        self._original, self._on_gpu = bench.runners[self.side], not bench.placement.on_cpu
        self.gpu_clock = bench.gpu_clock
        self._batch: int = getattr(first, self.side).batch
        self._seconds: float = getattr(first, self.side).seconds
        needed = min(_RUNS_FOR_AN_INTERVAL * self._seconds, LONGEST_SECONDS)
        self._plan = dataclasses.replace(plan, max_seconds=max(plan.max_seconds, needed))
        self._brief_plan = dataclasses.replace(plan, max_seconds=max(_BRIEF_SECONDS, needed))

    @property
    def sample_seconds(self) -> float:
        """Returns how long one sample of the original takes."""
        return self._seconds * self._batch

    def screened(self, variant: Runner, to_beat: float) -> float:
        self.gpu_clock.bring_up()
        return screen(self._sampler(self._original), self._sampler(variant), self._batch, to_beat)

    def timed(self, left: Runner, right: Runner) -> Timing:
        """Only a timing against the original can prove a patch, so the others are brief."""
        return self.gpu_clock.timed(lambda: self._timed_once(left, right))

    def _timed_once(self, left: Runner, right: Runner) -> Timing:
        device = self._original.device
        if self._on_gpu and not self.is_placed:
            place_buffers(self._original, self._plan.cache == "cold")
            self.is_placed = True
        return time_sides(
            self._sampler(left),
            self._sampler(right),
            device=device.name,
            device_kind=device.kind,
            same_device=True,
            plan=self._plan if left is self._original else self._brief_plan,
        )

    def _sampler(self, runner: Runner) -> Sampler:
        """Each run of a variant follows the same copies as one of the original."""
        if runner is not self.other:
            runner.inputs, runner.in_place = self._original.inputs, self._original.in_place
            runner.write_only = self._original.write_only
        cold = self._plan.cache == "cold"
        return runner.sampler(cold, lead_in=not cold and self._seconds < SHORT_RUN_SECONDS)
