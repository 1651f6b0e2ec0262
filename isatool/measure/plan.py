"""The inputs of a timing: a way to run each side, and the limits on sampling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from isatool.base.errors import InputError
from isatool.results.timing import Cache

LONGEST_SECONDS = 600.0


class Reading(NamedTuple):
    """The time that one whole batch took."""

    device_seconds: float
    host_seconds: float | None = None
    """The time from submitting the batch to seeing it finished, in the process that submitted it."""


Sampler = Callable[[int], Reading]
"""Runs that many dispatches, one after another. Between calls, the other side may use the device's cache."""


class Work(NamedTuple):
    """What one dispatch does, where it is known."""

    flops: float | None = None
    bytes: float | None = None


@dataclass(frozen=True, kw_only=True)
class Plan:
    max_seconds: float = 2.0
    """The time to spend, warm-up included. A slow kernel may overrun it: see `sampling.OVERRUN`."""
    margin: float = 0.005
    """Sides closer than this count as equal. The default lies midway between no difference and 1%."""
    cache: Cache = "warm"
    """With `cold`, the sampler empties the cache before each batch, so a batch is one dispatch."""
    max_batch: int = 1024
    seed: int | None = None
    """The seed of the random order of the sides. With None, one is drawn."""

    def __post_init__(self) -> None:
        if not 0 < self.max_seconds <= LONGEST_SECONDS:
            raise InputError(
                f"The time to spend must be above 0 and at most {LONGEST_SECONDS:g} seconds, "
                f"not {self.max_seconds:g}."
            )
        if not 0 < self.margin < 1:
            raise InputError(f"The margin must be above 0% and below 100%, not {self.margin * 100:g}%.")
        if self.max_batch < 1:
            raise InputError(f"A batch needs at least one dispatch, not {self.max_batch}.")
