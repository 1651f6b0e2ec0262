"""Whether the sides compute the same thing."""

from typing import Literal

from msgspec import Struct, field

from isatool.results.finding import SideName

Status = Literal["agrees", "differs", "unwritten", "unchanged", "not-finite", "out-of-bounds"]
Against = Literal["left", "numpy", "recorded"]
"""`numpy` is an `expect` that is an expression, and `recorded` one that is a file."""
DoubtCause = Literal[
    "unsupported",
    "subgroup-size",
    "loop-cap",
    "race",
    "out-of-bounds",
    "no-reference",
    "constant",
    "not-finite",
    "unchanged",
    "imprecise",
]


class Element(Struct, kw_only=True):
    index: list[int]
    value: str
    """It is text, because JSON has no NaN or infinity and few readers keep 64-bit integers."""
    reference: str | None


class Check(Struct, kw_only=True):
    """One side's output against a reference, or on its own when it fails without one."""

    output: str
    side: SideName
    against: Against | None
    status: Status
    elements: int
    failing: int
    allowed: int = 0
    """Elements beyond `rtol` and `atol` that pass, since built-in functions or rounding were measured to move
    them as far."""
    first: Element | None = None
    """The first failing element, in memory order."""
    max_error: float | None = None
    """Measured: the largest absolute difference among the finite elements."""
    rtol: float | None = None
    atol: float | None = None
    message: str


class Doubt(Struct, kw_only=True):
    """Why a run can show neither that a side is right nor that it is wrong."""

    side: SideName
    cause: DoubtCause
    output: str | None = None
    """None if it concerns all that the side computed."""
    message: str


class Verification(Struct, kw_only=True):
    checks: list[Check]
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status != "agrees"]

    @property
    def passed(self) -> bool | None:
        """None is "not verified": nothing failed, but a wrong kernel might not have been caught."""
        if self.failures:
            return False
        return True if self.checks and not self.doubts else None

    @property
    def reason(self) -> str | None:
        """Says why the verdict is not "agree", or None if it is."""
        if self.passed:
            return None
        causes: list[Check | Doubt] = [*self.failures, *self.doubts]
        return causes[0].message if causes else "No output was compared."

    def of_side(self, side: SideName) -> "Verification":
        """Keeps what concerns one side, where the other is only its reference."""
        return Verification(
            checks=[check for check in self.checks if check.side == side or check.against == "left"],
            doubts=[doubt for doubt in self.doubts if doubt.side == side],
        )
