"""What each kind of run makes of itself for `bug`."""

import re
from typing import NamedTuple

from isatool.report.issue.model import Issue


class Bundle(NamedTuple):
    name: str
    """Of the archive, and of the one folder in it."""
    issue: Issue
    files: dict[str, bytes]
    """By their paths in that folder. They are fit to be public."""
    notes: list[str]
    """For the reporter."""


def bundle_name(run_name: str) -> str:
    """It needs no quotes in a shell, and cannot be taken for an option."""
    return f"{re.sub(r'[^A-Za-z0-9_]+', '_', run_name)[:80]}-bug"
