"""What `bug` found out beyond its run: what a maintainer would have tried first."""

from typing import Literal

from msgspec import Struct, field

from isatool.results.finding import Range
from isatool.results.shrink import Shrunk


class TriedToolchain(Struct, kw_only=True):
    toolchain: str
    version: str | None
    """None if it did not compile the kernel, and then `error` says why."""
    is_reported: bool = False
    """True for the build that the issue is about, or the packaged one that stands in for it."""
    has_fault: bool | None = None
    ratio: Range | None = None
    """Estimated: its time over the reported build's."""
    instructions: int | None = None
    has_finding: bool | None = None
    """Whether it has the issue's first finding."""
    verified: bool | None = None
    """The verdict of emulation."""
    error: str | None = None


class History(Struct, kw_only=True):
    toolchains: list[TriedToolchain]
    """The oldest first."""
    not_installed: list[str]
    reproduces: bool
    """True if the reported one gave the run's very instructions."""

    @property
    def came(self) -> tuple[TriedToolchain, TriedToolchain] | None:
        """Returns the last version without the fault before the reported one, and the first with it."""
        older = self._judged(slice(None, self._reported + 1))
        return next(
            ((a, b) for a, b in zip(older[-2::-1], older[::-1], strict=False) if not a.has_fault), None
        )

    @property
    def went(self) -> tuple[TriedToolchain, TriedToolchain] | None:
        """Returns the last version with the fault, and the first from which on it is gone."""
        newer = self._judged(slice(self._reported, None))
        last = max((at for at, each in enumerate(newer) if each.has_fault), default=len(newer))
        return (newer[last], newer[last + 1]) if last + 1 < len(newer) else None

    @property
    def later_without(self) -> list[TriedToolchain]:
        return [each for each in self._judged(slice(self._reported, None)) if not each.has_fault]

    @property
    def span(self) -> tuple[TriedToolchain, TriedToolchain] | None:
        """Returns the oldest and the newest version that could be judged."""
        judged = self._judged(slice(None))
        return (judged[0], judged[-1]) if judged else None

    @property
    def _reported(self) -> int:
        return next(at for at, each in enumerate(self.toolchains) if each.is_reported)

    def _judged(self, part: slice) -> list[TriedToolchain]:
        """Others say nothing of a fault that the reported one does not show."""
        if not self.toolchains[self._reported].has_fault:
            return []
        return [each for each in self.toolchains[part] if each.has_fault is not None]


class WorkaroundEdit(Struct, kw_only=True):
    edit: str
    label: str
    assumes: str | None = None
    changes: list[str] = field(default_factory=list)
    """What to change besides the patch, in sentences."""


class Workaround(Struct, kw_only=True):
    edits: list[WorkaroundEdit]
    ratio: float
    """The time with it over the time without it."""
    origin: Literal["measured", "estimated"]
    gap_closed: float | None
    """The share of the gap that it closes. None if the run shows no gap against this side."""
    patch: str = ""
    verified: bool | None = None


class SourceCause(Struct, kw_only=True):
    reason: Literal["asked-for", "other-side-says-more", "source-decides", "same-compiler", "launch"]
    finding: str | None
    """The finding that shows it, where no edit does."""


class Triage(Struct, kw_only=True):
    """What was not tried, or gave nothing, is None."""

    history: History | None = None
    workaround: Workaround | None = None
    searched_edits: bool = False
    source_cause: SourceCause | None = None
    shrunk: Shrunk | None = None
    """Its paths are those in the archive."""
