"""What the other side of a diff shows to be possible, which one listing alone cannot."""

from typing import NamedTuple


class OtherSide(NamedTuple):
    """A figure is set only where the other side does the same job markedly better."""

    uses_matrix_units: bool = False
    barriers: float | None = None
    """The share of this side's executed barriers that it needs."""
    has_fewer_lines: bool = False
    has_fewer_conflicts: bool = False
    has_wider_messages: bool = False
    launches_more_threads: bool = False
    resident_threads: int | None = None


UNKNOWN_SIDE = OtherSide()
