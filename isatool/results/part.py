"""A program as the cost model weighs it: the code outside its loops, and each loop's own code."""

from typing import Literal

from msgspec import Struct

Trips = Literal["counted", "short", "unknown"]
"""`counted` is read off the listing. `short` and `unknown` are guesses: the latter may be far out."""


class Part(Struct, kw_only=True, omit_defaults=True):
    """Parts are listed in program order, the code outside the loops first. No figure covers inner loops."""

    depth: int
    """0 for the code outside the loops."""
    passes: int
    trips: Trips
    step: int | None = None
    """Counted: what a pass adds to the loop's counter."""
    stride: str = ""
    """Where the passes are not counted: what advances the counter, such as `+4` or `2 shl`."""
    bound: str = ""
    """Where the passes are not counted: the operations and constants that make the loop's bound."""
    bound_inputs: str = ""
    """Where the arguments and loaded values behind that bound are read from."""
    resumes: bool = False
    """Whether it resumes a count or counts to a masked bound, as a remainder loop does."""
    immediates: int = 0
    """A checksum of its immediates, which tell apart loops that do the same work."""
    work: dict[str, float]
    """Counted: by unit, what one work-item does in one pass."""
    cycles_per_lane: tuple[float, float, float]
    """Estimated: one pass in the core, at low, middle and high memory latency."""
    memory: float = 0
    """Estimated: the cycles per lane that one pass takes at least, if its data misses the caches."""
    lines: tuple[int, int] | None = None


class LaunchCost(Struct, kw_only=True, omit_defaults=True):
    """A whole launch, with each instruction weighed by how often it ran in emulation."""

    lanes: int
    """The threads times their SIMD width."""
    cycles: tuple[float, float, float]
    """Estimated: the cycles of all EUs together, at low, middle and high memory latency."""
    memory: float = 0
    """Estimated: the least that they take if the data misses the caches."""
    work: dict[str, float]
    """Emulated: by unit, what all work-items do."""
    problem: int | None = None
    """A checksum of the case's array sizes and scalars. Launches with the same one do the same job."""
