"""What `doctor` gives."""

from typing import Literal

from msgspec import Struct

from isatool.results.encoding import Result

Status = Literal["ok", "missing", "warning", "failed"]


class Check(Struct):
    name: str
    status: Status
    """`missing` is installed on first use. With a `warning`, some jobs are out of reach."""
    detail: str
    fix: str | None = None


class Diagnosis(Result, kw_only=True):
    ok: bool
    """No check failed."""
    checks: list[Check]
