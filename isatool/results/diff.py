"""What differs between two programs."""

from typing import Literal

from msgspec import Struct

from isatool.results.encoding import Brief, Result
from isatool.results.finding import Finding, Range, SideName
from isatool.results.program import ProgramResult
from isatool.results.reason import Reason

RowKind = Literal["same", "renamed", "moved", "changed", "removed", "added"]
ExcessKind = Literal[
    "operations", "messages", "message-cycles", "threads", "simd-width", "loads-in-flight", "stall-cycles",
    "executed-instructions",
]  # fmt: skip

MARGIN = 1.1
"""The costs are a model's. It does not tell apart two loops that are closer than this."""
SLIGHT_GAP = 1.05
"""No cause is blamed for a measured gap below this."""


class Alignment(Brief, kw_only=True):
    """Side-by-side rows, as columns. Each side's lines appear once, in their own order.

    `same`, `renamed` and `changed` instructions share a row with their partners. A `moved` one has its
    partner on another row. `removed` is only on the left and `added` only on the right. Instructions
    of those three kinds share rows too, so each side has its own kind, which is None beside a blank.
    """

    left: list[int | None]
    right: list[int | None]
    left_kind: list[RowKind | None]
    right_kind: list[RowKind | None]
    left_partner: list[int | None]
    """The line, on the right, of the instruction that plays the left one's role."""
    right_partner: list[int | None]


class LoopPair(Struct, kw_only=True):
    """Two loops that do the same job. They start on the same row."""

    left_lines: tuple[int, int]
    right_lines: tuple[int, int]
    work_ratio: float | None
    """Counted: a lane's work in one pass on the right, over that on the left. 4 is unrolled 4 times more."""


WHOLE_JOB = "work-item"
"""The unit of a gap that is of no loop: all that one work-item on the left does."""


class WorkEvidence(Struct, kw_only=True):
    """Counted: by unit, what one work-item does in one iteration of the left's and the right's hot loop."""

    in_proportion: dict[str, tuple[float, float]]
    out_of_proportion: dict[str, tuple[float, float]]
    unrolled_iterations: dict[SideName, list[int]]
    """The iterations counted for each inner loop of a side that the other side has unrolled."""
    inner_loops: Literal["counted once", "left out"] | None
    """How the inner loops that both sides have are treated."""


class Gap(Struct, kw_only=True):
    """Estimated: `ratio` is of the whole programs and the rest of their hot loops, all for equal work."""

    ratio: Range
    """Right cost over left cost, at any latency, with the data in memory, and if any one loop dominates."""
    core_ratio: Range | None = None
    """The same with the data in the caches, and with the assumed trip counts."""
    slower: SideName | None
    """Named only when it holds over the whole of that range."""
    work_unit: str
    """What was equalised: `mad`, for one."""
    left_work: float
    """Units of work for each lane in one pass of the loop."""
    right_work: float
    left_cycles_per_unit: Range
    right_cycles_per_unit: Range
    left_lines: tuple[int, int]
    right_lines: tuple[int, int]
    evidence: str = ""
    """Why the work is taken to be equal, in a sentence."""
    assumption: str | None = None
    """The conclusion's assumptions in sentences. None if there are none."""
    work: WorkEvidence | None = None
    """None if only a run, and no pair of loops, shows that the work is equal."""
    verified_tile: float | None = None
    """Set if `ratio` rests on such a run: how many of the left's work-items one on the right stood for."""
    emulated: bool = False
    """True if `ratio` weighs each instruction by how often it ran, and assumes no trip count."""
    launch_cycles: tuple[Range, Range] | None = None
    """If emulated: each whole launch's cycles on one EU, for the job of one work-item on the left."""


class Excess(Struct):
    """A figure in which one side's hot loop does worse than the other's, for equal work."""

    kind: ExcessKind
    side: SideName
    amount: float
    other_amount: float
    role: str | None = None
    """For operations: the field of `Mix` with the largest excess."""


class Conclusion(Struct, kw_only=True):
    """What a diff shows."""

    kind: Literal["same-code", "slower", "slower-in-cache", "too-close", "no-ratio"]
    """`same-code` allows for renamed registers. A `slower-in-cache` gap closes if data comes from memory."""
    side: SideName = "right"
    times: Range | None = None
    """Estimated: that side's time over the other's, for equal work."""
    no_ratio: Reason | None = None
    excesses: list[Excess] = []
    """What is behind a gap that the findings do not explain."""
    loop_differences: list[Reason] = []
    assumptions: list[Reason] = []
    """Those of `gap.ratio`, or of `unequal_ratio`."""
    bank_conflicts: tuple[int, int] | None = None
    """Estimated for the left and the right, if the same code has different counts."""
    timed_ratio: float | None = None
    """Measured: right time over left time, if the findings are ranked by that and not by the estimate."""


class Diff(Result, kw_only=True):
    left: ProgramResult
    right: ProgramResult
    findings: list[Finding]
    """Only what differs. The slower side's come first, by their share of the gap and then by their cost."""
    gap: Gap | None
    """None when either side is a fragment, the machines differ, or no equal work can be found."""
    summary: str = ""
    """`conclusion` in a few sentences. With no gap, it says why there is none."""
    loops: list[LoopPair]
    alignment: Alignment
    unequal_ratio: Range | None = None
    """Estimated, where there is no gap: right cost over left cost, though their work is not equal."""
    conclusion: Conclusion | None = None
    """None in a run that 0.2.0 saved."""

    def program(self, side: SideName) -> ProgramResult:
        return self.left if side == "left" else self.right


class ListingDiff(Diff, kw_only=True):
    """What `diff` finds in inputs with many kernels: the pair that differs most, and the rest."""

    other_pairs: list[Diff]
    left_only: list[str]
    """The names of kernels that have no partner."""
    right_only: list[str]
