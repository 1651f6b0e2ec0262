"""Measured kernel times, and what they say about two sides. Times are in seconds for one dispatch."""

from typing import Literal

from msgspec import Struct

Verdict = Literal["same", "faster", "slower", "inconclusive"]
_TIGHT_INTERVAL = 1.05
DeviceKind = Literal["gpu", "cpu"]
Cache = Literal["warm", "cold"]
Stop = Literal["precision", "time", "samples"]
Interval = tuple[float, float]


class Samples(Struct, kw_only=True):
    """Every batch of one side in the order taken, as columns. Outliers are kept."""

    at: list[float]
    """When the batch started, on the host's clock, from the start of the timing."""
    dispatches: list[int]
    seconds: list[float]
    """The device's time for the batch, divided by its dispatches."""
    warm_up: int
    """How many of the first samples were warm-up, and enter no figure."""


class Mode(Struct, kw_only=True):
    """A cluster of samples well apart from the larger one."""

    seconds: float
    share: float


class TimeFigures(Struct, kw_only=True):
    """A row of a batch command keeps these too."""

    seconds: float
    """The median. With two sides, both medians are moved evenly so that their quotient is `ratio`."""
    seconds_ci: Interval | None = None
    """None when there were too few samples. Unlike the ratio's, it is not protected from drift."""
    gflops: float | None = None
    gbytes_per_second: float | None = None


class SideTiming(TimeFigures, kw_only=True):
    median: float
    fastest: float
    mean: float
    """The mean of all samples, outliers included."""
    noise: float | None
    """The spread of one sample, as a share of the time: a robust standard deviation."""
    outliers: int
    second_mode: Mode | None
    drift: float | None
    """How much longer the last third of the samples took than the first, as a share."""
    drifted: bool
    """True if the drift is beyond both the noise and 2%."""
    throttled: bool
    """True if the side settled at a clearly slower pace than one that it had held before."""
    batch: int
    """The number of dispatches in one sample."""
    launch_overhead: float | None
    """The host's time from submitting a batch to seeing it finished, less the device's time."""
    samples: Samples


class Timing(Struct, kw_only=True):
    device: str
    device_kind: DeviceKind
    same_device: bool | None
    """True only on proof. None with one side."""
    matches_listing: bool = False
    """True if the listings shown are those of the builds that were timed."""
    ratio: float | None
    """Right time over left time. None with one side."""
    ratio_ci: Interval | None
    """None with one side, or when there were too few samples."""
    verdict: Verdict | None
    """The right side is judged against the left. None with one side, and on a CPU device."""
    confidence: float
    margin: float
    """Sides closer than this share count as the same."""
    cache: Cache
    left: SideTiming | None
    right: SideTiming | None
    rounds: int
    """The number of samples of each side that enter the figures."""
    stopped_by: Stop
    steady: bool | None
    """True if the times had settled when the warm-up ended. None with too few samples to tell."""
    sampling_seconds: float
    """The host time that sampling took, warm-up included."""
    seed: int
    """The seed of the order in which the sides took turns."""
    warnings: list[str]
    """Sentences for the user: drift, throttling, two modes, why there is no verdict."""

    @property
    def listed_ratio(self) -> float | None:
        """The ratio, if a GPU gave a clear one for the very builds that are listed."""
        is_tight = self.ratio_ci is not None and self.ratio_ci[1] < _TIGHT_INTERVAL * self.ratio_ci[0]
        is_known = self.verdict is not None and (self.verdict != "inconclusive" or is_tight)
        return self.ratio if self.matches_listing and is_known else None
