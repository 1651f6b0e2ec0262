"""What `inspect` finds in listings, in the builds of a source or a case, and in a folder."""

from typing import Literal

from msgspec import Struct, field

from isatool.base.errors import CheckFailed
from isatool.base.wording import counted
from isatool.results.encoding import Result
from isatool.results.finding import Range, SideName
from isatool.results.listing import Build
from isatool.results.program import ProgramResult
from isatool.results.row import Row


class Inspection(Result, kw_only=True):
    programs: list[ProgramResult]


class BuildInspection(Inspection, kw_only=True):
    """The kernels of a source, or the sides of a case."""

    builds: list[Build]
    """One for each program."""
    notes: list[str]


class RecordedTime(Struct, kw_only=True):
    """All launches of one pipeline, in the program that was recorded."""

    dispatches: int
    """Counted."""
    seconds: float | None
    """Measured. None where nothing ran."""
    share: float | None
    """Measured: its part of the time of all pipelines, from 0 to 1."""
    device: str | None
    """None for a pipeline that has no case."""
    on_cpu: bool


class KernelRow(Row, kw_only=True):
    """Its `source` is the listing, the source or the case, relative to the folder."""

    label: str = ""
    """Its name in the table."""
    side: SideName | None = None
    """For a case that has two."""
    device: str | None = None
    """Set if a present GPU's driver built it."""
    program: int | None = None
    """An index into `programs`. None if it was not built."""
    finding_cost: Range | None = None
    """Estimated: the `cost` of its first finding."""
    recorded: RecordedTime | None = None
    command: list[str] = field(default_factory=list)
    """Shows it in detail. It is empty for a pipeline that has no case."""


class FolderSummary(Struct, kw_only=True):
    name: str
    ranked_by: Literal["recorded-time", "findings"]
    options: list[str]
    """The build options of every row, as a command line takes them."""
    compiled: int = 0
    reused: int = 0
    """The builds that came from the cache."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Each source or case that was passed over, with the reason."""
    notes: list[str] = field(default_factory=list)


class FolderInspection(Inspection, kw_only=True):
    """Rows and programs are both in ranked order."""

    rows: list[KernelRow]
    summary: FolderSummary

    def raise_if_failed(self) -> None:
        if failed := sum(row.status not in ("ok", "skipped") for row in self.rows):
            raise CheckFailed(f"{failed:,} of {counted(len(self.rows), 'kernel')} could not be built.")
