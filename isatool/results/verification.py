"""Whether the sides compute the same thing."""

from typing import Literal

from msgspec import Struct

from isatool.results.finding import SideName

Status = Literal["agrees", "differs", "unwritten", "unchanged", "not-finite"]


class Element(Struct, kw_only=True):
    index: list[int]
    value: str
    """As text, because JSON has no NaN or infinity and few readers keep 64-bit integers."""
    reference: str | None


class Check(Struct, kw_only=True):
    """One side's output against a reference, or on its own when it fails without one."""

    output: str
    side: SideName
    against: Literal["left", "numpy"] | None
    status: Status
    elements: int
    failing: int
    first: Element | None = None
    """The first that fails, in memory order."""
    max_error: float | None = None
    """Measured: the largest absolute difference among the finite elements."""
    rtol: float | None = None
    atol: float | None = None
    message: str


class Verification(Struct, kw_only=True):
    checks: list[Check]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status != "agrees"]

    @property
    def passed(self) -> bool | None:
        """None when there was nothing to compare."""
        return not self.failures if self.checks else None
