"""What `bug` wrote."""

from typing import Literal

from isatool.results.encoding import Result
from isatool.results.finding import SideName

Claim = Literal["slower", "regression", "fixed", "missed-optimisation", "wrong-results", "failure", "none"]


class Bug(Result, kw_only=True):
    title: str
    claim: Claim
    side: SideName | None
    """Whose compiler the issue is addressed to. None when the run blames neither."""
    tracker: str | None
    """The address at which to file it. None when there is nothing to file, or no tracker is known."""
    text: str
    """The issue, in Markdown, under its title."""
    issue_file: str
    archive: str
    archive_bytes: int
    notes: list[str]
    """For the reporter, and not in the issue: what was left out, and what to check before filing."""
