"""Why a ratio is missing, and what one rests on. `report.prose` has a sentence for each kind."""

from typing import Literal

from msgspec import Struct

from isatool.results.finding import SideName

ReasonKind = Literal[
    # Why there is no ratio.
    "different-gpus",
    "different-inferred-gpus",
    "excerpt",
    "two-excerpts",
    "no-cost-model",
    "not-understood",
    "hot-loop-not-understood",
    "baseline-lacks-loops",
    "baseline-of-other-model",
    "takes-no-time",
    "hot-loop-unmatched",
    "no-countable-work",
    "work-out-of-proportion",
    "unequal-work",
    "unequal-stores",
    "unequal-loads",
    "unknown-launch",
    "less-work",
    # How a loop differs between the sides.
    "loop-stores-differ",
    "loop-unmatched",
    "loop-on-one-side",
    "trip-count-differs",
    "trip-count-on-one-side",
    "counter-differs",
    "bound-computation-differs",
    "bound-input-differs",
    "counter-shows-other-work",
    # What a ratio assumes.
    "results-agree",
    "guessed-trip-counts",
    "uncertain-trip-counts",
    "larger-tile",
    "lines-left-out",
    "guessed-hot-loop",
    # When a ratio is at its greatest.
    "many-iterations",
    "few-iterations",
]


class Guess(Struct):
    """The trip count that is assumed for a loop whose listing does not show one."""

    iterations: float
    lines: tuple[int, int] | None
    """None for a loop from a baseline, which keeps no line numbers."""


class Reason(Struct, omit_defaults=True):
    """Each kind sets only the fields that it needs."""

    kind: ReasonKind
    side: SideName | None = None
    lines: tuple[int, int] | None = None
    """The first and last line of the loop that is meant."""
    loop: int | None = None
    """That loop's number, counted from 1."""
    amount: float | None = None
    """A trip count on `side`, or the factor by which its work differs."""
    other_amount: float | None = None
    """The trip count on the other side."""
    generations: tuple[str | None, str | None] | None = None
    work: dict[str, tuple[float, float]] = {}
    """By unit, what one work-item does in one iteration on the left and on the right."""
    guesses: list[Guess] = []
    because: list["Reason"] = []
