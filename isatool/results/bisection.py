"""Where, in a list of toolchains, a condition starts or stops to hold."""

from typing import Literal

from msgspec import Struct, field

from isatool.results.encoding import Result
from isatool.results.limits import Breach
from isatool.results.row import ComparedRow

CANNOT_TELL = 125
"""The exit code at which `git bisect run` skips a commit."""

Answer = Literal["yes", "no", "unknown", "untried"]


class BisectRow(ComparedRow, kw_only=True):
    answer: Answer
    """Whether the condition holds."""
    evidence: list[Breach] = field(default_factory=list)


class Turn(Struct, kw_only=True):
    direction: Literal["comes", "goes"]
    last_before: str
    first: str
    """The first toolchain that is known to have the new answer."""
    undecided: list[str]
    """The toolchains between the two that could not be tested. The change may lie at any of them."""


class BisectSummary(Struct, kw_only=True):
    name: str
    options: list[str]
    """The build options of every row, as a command line takes them."""
    condition: str
    outcome: Literal["found", "unchanged", "unknown", "good", "bad"]
    """`good` and `bad` are for one build, as `git bisect run` asks."""
    first: str | None
    """The first toolchain with the change that was looked for, if that is certain."""
    turns: list[Turn]
    reference: str | None
    command: list[str] | None
    """The command that shows what changed in the code."""


class Bisection(Result, kw_only=True, tag_field="kind", tag="bisect"):
    rows: list[BisectRow]
    summary: BisectSummary
    folder: str | None = None

    @property
    def exit_code(self) -> int:
        return {"found": 0, "good": 0, "unchanged": 1, "bad": 1, "unknown": CANNOT_TELL}[self.summary.outcome]
