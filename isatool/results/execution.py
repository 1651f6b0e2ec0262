"""What running a case showed."""

from msgspec import field

from isatool.base.errors import CheckFailed, EnvironmentFailure
from isatool.results.device import Device, Proof
from isatool.results.encoding import Result
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.results.timing import Timing
from isatool.results.verification import Verification


class Execution(Result, kw_only=True):
    case: str
    parameters: dict[str, int | float]
    """The values that it ran with, which on a CPU are the case's smaller ones."""
    devices: dict[SideName, Device]
    proof: Proof | None
    """How the sides are known to share a device."""
    verified: bool | None = None
    """None is "not verified": `verification` has the doubts, or `error` says why a side did not finish."""
    verified_on: str | None = None
    verification: Verification | None = None
    timing: Timing | None = None
    """None when the results differ: a wrong kernel's speed means nothing."""
    unfair: list[str] = field(default_factory=list)
    """Differences between the sides, other than the compiler, that can move their times."""
    notes: list[str] = field(default_factory=list)
    listings: dict[SideName, Listing] = field(default_factory=dict)
    """The listings of the builds that ran."""
    error: str | None = None
    """The crash or time-out that cut the run short."""

    def raise_if_failed(self) -> None:
        """Raises for a crash or a wrong result. Call it after the result has been shown or saved."""
        if self.error is not None:
            raise EnvironmentFailure(self.error)
        if self.verification is not None and self.verification.failures:
            raise CheckFailed(self.verification.failures[0].message)
