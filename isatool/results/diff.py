"""What differs between two programs."""

from typing import Literal

from msgspec import Struct

from isatool.results.encoding import Result
from isatool.results.finding import Finding, Range, SideName
from isatool.results.program import ProgramResult

RowKind = Literal["same", "renamed", "moved", "changed", "removed", "added"]


class Alignment(Struct, kw_only=True):
    """Side-by-side rows, as columns. Each side's lines appear once, in their own order.

    A moved instruction takes two rows, one at its place on each side; `partner` is its line on the
    other side. `removed` is only on the left and `added` only on the right.
    """

    left: list[int | None]
    right: list[int | None]
    kind: list[RowKind]
    partner: list[int | None]


class Gap(Struct, kw_only=True):
    """Estimated: the matched hot loops, normalised to equal work."""

    ratio: Range
    """Right cost over left cost."""
    slower: SideName | None
    """Named only when it holds at both ends of the latency range."""
    work_unit: str
    """What was equalised: `mad`, for one."""
    left_work: float
    """Units of work for each lane in one pass of the loop."""
    right_work: float
    left_cycles_per_unit: Range
    right_cycles_per_unit: Range
    left_lines: tuple[int, int]
    right_lines: tuple[int, int]


class Diff(Result, kw_only=True):
    left: ProgramResult
    right: ProgramResult
    findings: list[Finding]
    """Only what differs, ranked by estimated cost."""
    gap: Gap | None
    """None when either side is a fragment, or no equal work can be found."""
    summary: str
    """What the two listings prove, in a sentence or two."""
    alignment: Alignment
