"""The numbers behind an observation."""

from typing import Literal

from msgspec import Struct

from isatool.results.evidence.common import LoadGroup


class Observation(Struct, omit_defaults=True):
    """Something that the hot loop shows and that is no fault."""

    kind: Literal[
        "block-loads",
        "broadcast-block-loads",
        "block-load-read-after-gap",
        "broadcast-mads",
        "early-loads",
        "not-understood",
        "no-cost-model",
    ]
    loads: list[LoadGroup] = []
    count: int = 0
    """How many instructions it holds for."""
    total: int = 0
    """How many of their kind there are."""
    distance: tuple[int, int] | None = None
    """The fewest and most instructions between a load and its first use."""
