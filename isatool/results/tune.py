"""What `tune` found. A ratio is new time over old."""

from typing import Literal

from msgspec import Struct, field

from isatool.results.encoding import Result
from isatool.results.finding import SideName
from isatool.results.timing import Interval

DEFAULT_BUDGET = 20.0
"""The seconds that a search may take."""

Failure = Literal["wrong", "failed", "unsafe", "no-estimate"]
"""Its result differed, it did not build or run, it was not shown to be safe, or the model gave no ratio."""
EditStatus = Literal["applied", "offered", "refused", "no-gain", "same-code", "untried"] | Failure
"""An `offered` edit gains, and waits for `--assume`. A launch contradicts what a `refused` one assumes."""
Stop = Literal["done", "budget", "interrupt", "hang"]
"""`hang` is also for a device that was lost too often, or could not be opened again."""


class TriedEdit(Struct, kw_only=True):
    edit: str
    """The name of its kind, which `--assume` takes."""
    label: str
    status: EditStatus
    ratio: float | None
    """The time with it over the time without it, beside the other edits that it was last tried with."""
    assumes: str | None
    remedies: list[str]
    """The ids of the findings that it is for."""
    host_change: str | None
    source_change: str | None
    """For an edit of a SPIR-V module, what to change in its source."""
    reason: str | None = None
    """Why it failed or was refused."""


class Tuning(Result, kw_only=True, tag_field="kind", tag="tune"):
    name: str
    side: SideName
    source: str
    where: str
    """The device, or the target and the toolchain."""
    origin: Literal["measured", "estimated"]
    on_gpu: bool = False
    ratio: float = 1.0
    """It is 1 if nothing was found."""
    ratio_range: Interval | None = None
    """The confidence interval, or the model's range. None if the ratio is the search's."""
    proven: bool = False
    """True if the gain held in a new timing on a GPU, and the results were verified on other inputs."""
    verified: bool | None = None
    """None if nothing was found, or if a wrong result might not have been caught."""
    checked_on: list[str] = field(default_factory=list)
    """The inputs on which the tuned kernel was verified."""
    doubt: str | None = None
    seconds: tuple[float, float] | None = None
    """Measured: before and after."""
    gap: tuple[float, float] | None = None
    """This side's time over the other side's, before and after."""
    patch: str = ""
    """A unified diff. It is empty if only options change, and for a SPIR-V module."""
    patch_root: str | None = None
    """The folder in which `patch -p1` applies it."""
    case: str | None = None
    """The case with the tuned side in place of the original. In the saved file it is only a name."""
    pair: str | None = None
    """A case with the original on the left and the tuned side on the right."""
    edits: list[TriedEdit] = field(default_factory=list)
    tries: int = 0
    search_seconds: float = 0.0
    stopped_by: Stop = "done"
    notes: list[str] = field(default_factory=list)
    folder: str | None = None

    def with_status(self, status: EditStatus) -> list[TriedEdit]:
        return [each for each in self.edits if each.status == status]
