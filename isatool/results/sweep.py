"""One kernel over many settings."""

from typing import Literal

from msgspec import Struct, field

from isatool.base.errors import CheckFailed
from isatool.results.encoding import Result
from isatool.results.row import ComparedRow
from isatool.results.timing import Interval, Verdict

# The axes that are not defines, and how a specialisation constant's axis begins.
GROUP_SIZE, TARGET, TOOLCHAIN, SIMD = "group size", "target", "toolchain", "simd"
SPEC = "spec "
AUTO = "auto"
"""The SIMD width as it is written, which is most often the compiler's choice."""


class SweepRow(ComparedRow, kw_only=True):
    """Its cost is a ratio over that of the reference row for its target and toolchain."""

    setting: dict[str, str]
    """Its value on each axis. An axis that is left out is as it is written."""
    label: str
    """The part of the setting that the user can change, such as `ROWS=8, SIMD8`."""
    current: bool = False
    """Whether this is the kernel as it is written."""
    asked: bool = True
    """False for the rows that the sweep added: narrower widths, and the current setting."""
    unranked: str | None = None
    """Why it cannot be ranked against the reference."""


class SweepCliff(Struct, kw_only=True):
    axis: str
    before: int
    """An index into the rows."""
    after: int
    direction: Literal["worse", "better", "other"]
    origin: Literal["reported", "estimated"]
    """The origin is `estimated` where nothing but the cost changes."""
    message: str
    assumption: str | None = None
    """The guesses that the cost in the message rests on."""


class LineEdit(Struct, kw_only=True):
    file: str
    line: int
    before: str | None
    """The old text, or None if the new line is to be added after `line`."""
    after: str


class PairedTiming(Struct, kw_only=True):
    """Measured: the best setting and the current one, taking turns on one GPU."""

    device: str
    ratio: float
    """The best setting's time over the current one's."""
    ratio_ci: Interval | None
    verdict: Verdict | None


class Best(Struct, kw_only=True):
    """Each target and toolchain has its own best, since a user ships a setting but does not choose those."""

    target: str | None
    toolchain: str | None
    row: int | None
    """An index into the rows. None when no setting is fit to be named."""
    reference: int | None
    """The row that costs are ratios of: the current setting, if that compiles."""
    ranked_by: Literal["estimated", "measured"]
    passed_over: list[int]
    """Rows that look better, but are wrong or fail to run."""
    edits: list[LineEdit]
    advice: list[str]
    """The changes that lie outside the kernel and the case, such as in host code."""
    duel: PairedTiming | None = None
    unranked: list[int] = field(default_factory=list)
    """Rows that cannot be ranked. With any, the reference is not named, since one of them may beat it."""


class SweepSummary(Struct, kw_only=True):
    name: str
    source: str
    options: list[str]
    """The build options of every row, as a command line takes them."""
    axes: dict[str, list[str]]
    best: list[Best]
    cliffs: list[SweepCliff]
    notes: list[str]
    axis_names: dict[str, str] = field(default_factory=dict)
    """For a specialisation constant that is given by its id, swept or fixed, the constant's name."""
    where: list[str] = field(default_factory=list)
    """The conditions that every setting meets, apart from the one as it is written."""
    settings_left_out: int = 0
    """How many combinations failed a condition. `axes` has only the values that remain."""


class Sweep(Result, kw_only=True, tag_field="kind", tag="sweep"):
    rows: list[SweepRow]
    summary: SweepSummary
    folder: str | None = None

    def raise_if_failed(self) -> None:
        if all(best.row is None and not best.unranked for best in self.summary.best):
            raise CheckFailed("No setting can be named best.")
