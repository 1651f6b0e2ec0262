"""Two logs or probe runs, test by test."""

from typing import Literal

from msgspec import Struct

from isatool.results.encoding import Result
from isatool.results.probe import ProbeFinding, ProbeRun

Change = Literal["broken", "worse", "better", "mended", "changed", "inconclusive", "similar", "no-result"]
"""How the right side differs. `changed`: the unit has no better direction. `inconclusive`: the
intervals overlap, or the units or clocks differ. `broken`, `mended`: one side has a value, one failed."""


class MeasurementPair(Struct, kw_only=True):
    test: str
    left: int
    """A position in the left run's `measurements`."""
    right: int
    ratio: float | None
    """The right value over the left."""
    change: Change


class DevicePair(Struct, kw_only=True):
    left: str
    """A device's label."""
    right: str
    tests: list[MeasurementPair]
    only_left: list[int]
    """The tests that the other side lacks, as positions in `measurements`."""
    only_right: list[int]


class ChangedFinding(Struct, kw_only=True):
    state: Literal["new", "gone", "both", "not-comparable"]
    """`not-comparable`: one side has it, and the other has no result for a test that it rests on."""
    finding: ProbeFinding
    """Its `side` says whose lines and measurements it cites."""


class ProbeComparison(Result, kw_only=True, tag_field="kind", tag="probe-comparison"):
    left: ProbeRun
    right: ProbeRun
    devices: list[DevicePair]
    changes: list[ChangedFinding]
    notes: list[str]
