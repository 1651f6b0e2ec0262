"""What `record` made of a program."""

from msgspec import Struct

from isatool.base.registry import Api
from isatool.results.encoding import Result

RECORDING_FILE = "record.json"


class RecordedCase(Struct, kw_only=True):
    """One launch. A pipeline has up to two, which share its name and its totals."""

    path: str
    """In the folder's own record.json, this is relative to the folder."""
    name: str
    api: Api
    dispatches: int
    """Counted: all launches of its pipeline."""
    seconds: float | None
    """Measured: the device's time for all of those. None where nothing ran."""
    device: str
    on_cpu: bool
    generated: bool
    """True if nothing ran the launch, so that the case has generated inputs and no `expect`."""


class SkippedLaunch(Struct, kw_only=True):
    name: str
    reason: str
    api: Api
    dispatches: int
    """Counted: all launches of its pipeline."""
    seconds: float | None


class Recording(Result, kw_only=True):
    cases: list[RecordedCase]
    """The pipeline that took the most time comes first."""
    skipped: list[SkippedLaunch]
    program: str
    exit_status: int
    """The program's. One that a signal ended has 128 and the signal's number, as in a shell."""
    target: str | None
    data_bytes: int
    """The size of the program's own buffers in the folder."""
    notes: list[str]
    folder: str | None
    """None when no case was written, and in the copy that the folder itself holds."""
