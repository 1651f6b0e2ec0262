"""What `record` made of a program."""

import re
from operator import attrgetter
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from isatool.base.registry import Api
from isatool.results.encoding import Result

RECORDING_FILE = "record.json"
_LATER_LAUNCH = re.compile(r"\.\d+(?=\.toml$)")
_Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
_Seconds = Annotated[float, Meta(ge=0, le=1e15)]


class RecordedCase(Struct, kw_only=True):
    """One launch. A pipeline has up to two, which share its name and its totals."""

    path: str
    """In the folder's own record.json, this is relative to the folder."""
    name: str
    pipeline: int = 0
    """Its pipeline's rank, from 1. Many pipelines may have one name."""
    api: Api
    dispatches: _Count
    """Counted: all launches of its pipeline."""
    seconds: _Seconds | None
    """Measured: the device's time for all of those. None where nothing ran."""
    device: str
    on_cpu: bool
    generated: bool
    """True if nothing ran the launch, so that the case has generated inputs and no `expect`."""


class SkippedLaunch(Struct, kw_only=True):
    """One reason why launches of a pipeline were not recorded. Others of its launches may have cases."""

    name: str
    pipeline: int = 0
    reason: str
    api: Api
    dispatches: _Count
    """Counted: all launches of its pipeline."""
    seconds: _Seconds | None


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

    def pipelines(self) -> tuple[list[RecordedCase], list[SkippedLaunch]]:
        """Returns each pipeline once: as its first case, or else with every reason why it has none.

        All entries of one pipeline repeat its totals, which must not be added twice.
        """
        paths = {case.path for case in self.cases}
        firsts = [
            case
            for case in self.cases
            if (first := _LATER_LAUNCH.sub("", case.path)) == case.path or first not in paths
        ]
        identity = attrgetter("pipeline", "name", "api", "dispatches", "seconds")
        with_case = set(map(identity, firsts))
        caseless: dict[object, SkippedLaunch] = {}
        for launch in self.skipped:
            if (key := identity(launch)) in caseless:
                caseless[key] = replace(launch, reason=f"{caseless[key].reason} {launch.reason}")
            elif key not in with_case:
                caseless[key] = launch
        return firsts, [*caseless.values()]
