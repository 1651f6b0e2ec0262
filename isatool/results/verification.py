"""Whether the sides compute the same thing."""

from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from isatool.results.finding import SideName

Status = Literal["agrees", "differs", "unwritten", "unchanged", "not-finite", "out-of-bounds"]
Against = Literal["left", "numpy", "recorded", "original"]
"""`numpy` is an `expect` that is an expression, and `recorded` one that is a file.

`original` is the kernel that a variant is an edit of.
"""
REFERENCES = {
    "left": "the left side",
    "numpy": "numpy",
    "recorded": "the recorded output",
    "original": "the original",
}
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


class AcrossCases(Struct, kw_only=True):
    """What two independent sides were shown to have in common."""

    same_results: dict[str, str]
    """Maps an output of the left side to one of the right that came out the same."""
    equal_work: bool | None
    """True if every output has such a partner. None is "not known"."""
    message: str


class Verification(Struct, kw_only=True):
    checks: list[Check]
    doubts: list[Doubt] = field(default_factory=list)
    across: AcrossCases | None = None
    """It is set where the sides are two cases, each of which is checked against its own `expect`."""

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

    def without_values(self) -> "Verification":
        """Leaves out each element, index and error, since they can tell what the buffers held."""
        checks = [
            replace(each, first=None, max_error=None, atol=None, message=_without_values(each))
            for each in self.checks
        ]
        doubts = [
            replace(each, message=_DOUBTS[each.cause].format(side=each.side, output=each.output))
            if each.cause in _DOUBTS
            else each
            for each in self.doubts
        ]
        return replace(self, checks=checks, doubts=doubts)


# These replace the messages that quote a value, or an index that may have been read from a buffer.
_DOUBTS = {
    "constant": "What the {side} side wrote to {output} is all one value, or nearly, which proves nothing.",
    "out-of-bounds": "The {side} side goes outside an array, so its result may depend on the device.",
}


def _without_values(check: Check) -> str:
    if check.status == "differs":
        return (
            f"{check.failing:,} of the {check.elements:,} elements of {check.output} on the {check.side} "
            f"side differ from {REFERENCES[check.against or 'left']}. The values may be private, so they are "
            "left out here. `isatool time` shows them."
        )
    if check.status == "out-of-bounds":
        return f"The {check.side} side goes outside {check.output}. Check its bounds, and that array's size."
    return check.message
