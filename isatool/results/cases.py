"""The results of listing cases and of writing one."""

from msgspec import Struct

from isatool.results.encoding import Result


class CaseSummary(Struct, kw_only=True):
    name: str
    description: str
    path: str
    parameters: dict[str, int | float]
    sources: list[str]


class CaseList(Result, kw_only=True):
    cases: list[CaseSummary]


class NewCase(Result, kw_only=True):
    path: str
    notes: list[str]
    """What could not be reflected, and is left to the user."""
