"""Runs the sides in turns, and keeps every reading."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from isatool.base.errors import EnvironmentFailure
from isatool.measure.plan import Reading, Sampler
from isatool.results.finding import SideName

# The device's clock is not the host's: allow for a slightly different rate, and for a coarse tick.
_CLOCK_RATE_SLACK = 1.02
_CLOCK_TICK_SLACK = 20e-6


@dataclass
class Track:
    """One side's readings, as columns."""

    name: SideName
    sampler: Sampler
    at: list[float] = field(default_factory=list)
    dispatches: list[int] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    """For one dispatch."""
    overheads: list[float | None] = field(default_factory=list)
    """For the whole batch: the host's time less the device's."""


class Turns:
    """A round is one batch of each side, in an order drawn afresh. `ratio` rests on that draw."""

    def __init__(self, tracks: list[Track], seed: int, clock: Callable[[], float]) -> None:
        self.tracks = tracks
        self.batch = 1
        """The same for all sides, so that a batch's fixed cost weighs equally on them."""
        self._random = random.Random(seed)
        self._clock = clock
        self._start = clock()

    @property
    def elapsed(self) -> float:
        return self._clock() - self._start

    @property
    def rounds(self) -> int:
        return len(self.tracks[0].seconds)

    def take_round(self) -> None:
        for track in self._random.sample(self.tracks, len(self.tracks)):
            track.at.append(self.elapsed)
            device, host = self._run(track)
            track.dispatches.append(self.batch)
            track.seconds.append(device / self.batch)
            track.overheads.append(None if host is None else max(host - device, 0.0))

    def _run(self, track: Track) -> Reading:
        before = self._clock()
        reading = track.sampler(self.batch)
        wall = self._clock() - before if reading.host_seconds is None else reading.host_seconds
        if not 0 < reading.device_seconds <= wall * _CLOCK_RATE_SLACK + _CLOCK_TICK_SLACK:
            raise EnvironmentFailure(
                f"The {track.name} side's timestamps are impossible: the device says that a batch of "
                f"{self.batch} took {reading.device_seconds * 1e6:.6g} us, while {wall * 1e6:.6g} us passed "
                "on the host. No time from this driver can be trusted: try another driver or device."
            )
        return reading
