"""What `shrink` made."""

from typing import Literal

from msgspec import Struct, field

from isatool.results.encoding import Result
from isatool.results.finding import Range, SideName

DEFAULT_BUDGET = 120.0
"""The seconds that shrinking may take."""
DEFAULT_KEEP = 75.0
"""The percentage of a finding's size that must remain."""
STEM = "shrunk"
"""The name of the source, the case and the listing in the folder."""

Basis = Literal["source", "workgroup", "emulation"]
"""What the analysis needs to show it: only the source, also the case's workgroup, or the emulated launch."""


class FindingSize(Struct, kw_only=True, frozen=True):
    cost: Range | None
    """Estimated, as in the finding."""
    cited: int
    """Counted: the lines of the listing that show it."""
    hot_loop: int
    """Counted: the instructions of the hot loop."""

    @property
    def is_counted(self) -> bool:
        """False for a finding that cites one line or none, and so is about the whole hot loop."""
        return self.cited > 1


class Shrunk(Result, kw_only=True, tag_field="kind", tag="shrink"):
    name: str
    side: SideName
    original: str
    source: str
    """The shrunk file. In the saved run.json this and the next two are only names."""
    case: str
    listing: str
    text: str
    """The shrunk source."""
    target: str
    toolchain: str
    lines_before: int
    """With all that the source includes, like `bytes_before`."""
    lines_after: int
    bytes_before: int
    bytes_after: int
    instructions_before: int
    instructions_after: int
    finding: str | None
    """The id of the finding that was kept. None for a wrong result."""
    basis: Basis
    size_before: FindingSize | None = None
    size_after: FindingSize | None = None
    mismatch: str | None = None
    """Emulated: how the shrunk kernel's result is wrong."""
    right_on: list[str] = field(default_factory=list)
    """For a wrong result, the CPU driver and the emulated build on which the shrunk kernel is right."""
    tests: int
    """The distinct texts that were given to the compiler."""
    crashes: int = 0
    """The tests in which a compiler or a driver crashed, or ran out of time."""
    seconds: float
    stopped_by: Literal["done", "budget", "interrupt"]
    folder: str | None = None
