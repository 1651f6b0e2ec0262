"""The issue and the files that `bug` makes from a run of any kind."""

import re
from typing import NamedTuple

from isatool.report.issue.model import Issue
from isatool.results.triage import Triage


class Bundle(NamedTuple):
    name: str
    """The name of the archive, and of the one folder in it."""
    issue: Issue
    files: dict[str, bytes]
    """The scrubbed files, by their paths in that folder."""
    notes: list[str]
    """The notes are for the reporter, and are not filed."""
    triage: Triage | None = None


def bundle_name(run_name: str) -> str:
    """Returns a name that needs no quotes in a shell, and cannot be taken for an option."""
    return f"{re.sub(r'[^A-Za-z0-9_]+', '_', run_name)[:80]}-bug"
