"""The result of checking kernels against limits and a baseline."""

from typing import Literal

from msgspec import Struct, field

from isatool.base.errors import CheckFailed
from isatool.results.encoding import Result
from isatool.results.limits import Breach, Limits
from isatool.results.row import ComparedRow


class CheckRow(ComparedRow, kw_only=True):
    verdict: Literal["passed", "failed", "new", "missing"]
    """`new` keeps the stated limits, and is not in the baseline. `missing` is only in the baseline."""
    breaches: list[Breach] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Changes from the baseline that break no limit."""
    command: list[str] | None = None
    """The command that prints the listing of a kernel that failed."""


class CheckSummary(Struct, kw_only=True):
    kernels: int
    failed: int
    """Missing kernels count as failed."""
    options: list[str]
    """The build options of every row, as a command line takes them."""
    limits: Limits
    baseline: str | None
    """The file that the kernels were checked against."""
    saved: str | None
    """The baseline that this run wrote."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The other files in the folders, each with the reason why it was not checked."""


class CheckRun(Result, kw_only=True, tag_field="kind", tag="check"):
    rows: list[CheckRow]
    summary: CheckSummary
    folder: str | None = None

    def raise_if_failed(self) -> None:
        if self.summary.failed:
            raise CheckFailed(
                f"{self.summary.failed:,} of {self.summary.kernels:,} kernels failed the check."
            )
