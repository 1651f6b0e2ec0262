"""Builds the kernel with a toolchain, and tests the condition on that build."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import asdict, replace

from isatool.base.errors import IsatoolError
from isatool.case.load import other_side
from isatool.case.model import Case
from isatool.engine.batch.builder import Builder
from isatool.engine.run.side_run import RunSetup
from isatool.report.prose.ratios import cost_fields, worded_row
from isatool.results.bisection import Answer, BisectRow
from isatool.results.finding import SideName
from isatool.results.limits import Limits
from isatool.results.row import Row
from isatool.workflows.limits import Reference, breaches
from isatool.workflows.quoting import shown


@dataclass(frozen=True)
class Predicate:
    case: Case
    side: SideName
    target: str
    limits: Limits
    fails: bool
    """Whether a failed build or a wrong result meets the condition, instead of being skipped."""
    builder: Builder
    setup: RunSetup | None
    target_is_named: bool
    _built: dict[str, Row] = field(default_factory=dict)

    def build(self, toolchains: Iterable[str]) -> None:
        """Builds with all the toolchains in parallel. One that is missing or does not load is skipped."""
        side, jobs = self.case.sides[self.side], {}
        name = shown(side.source)
        for each in (each for each in toolchains if each not in self._built):
            try:
                jobs[each] = self.builder.job_for_side(name, self.case, self.side, each, self.target)
            except IsatoolError as error:
                self._built[each] = Row(
                    source=name, status="skipped", error=str(error), toolchain=each, target=self.target
                )
        for each, done in zip(jobs, self.builder.outcomes(list(jobs.values())), strict=True):
            self._built[each] = (
                replace(done.row, status="skipped") if done.is_environment_failure else done.row
            )

    def row(self, toolchain: str) -> Row:
        if self.setup and not self.target_is_named and self.setup.uses_own_driver(toolchain, self.target):
            return self.setup.own_row(shown(self.case.sides[self.side].source), self.case, self.side)
        self.build([toolchain])
        row = self._built[toolchain]
        if self.setup and row.compiled:
            run = self.setup.run(self.case, self.side, toolchain, other_side(self.case, self.side))
            # What ran on another driver says nothing about this toolchain.
            return row if run.foreign else run.added_to(row)
        return row

    def evaluate(self, row: Row, reference: Row | None) -> BisectRow:
        against = Reference.of(reference, row) if reference else None
        evidence = breaches(row, self.limits, against) if row.compiled else []
        answer: Answer = "no"
        if any(each.certain for each in evidence) or (self.fails and _has_failed(row)):
            answer = "yes"
        elif evidence or not row.compiled:
            answer = "unknown"
        cost = cost_fields(against.cost) if against else {}
        return BisectRow(**asdict(worded_row(row)), answer=answer, evidence=evidence, **cost)


def _has_failed(row: Row) -> bool:
    """A mismatch in emulation counts, unless a GPU ran that very code and was right."""
    is_cleared = bool(row.verified and row.measured and row.measured.matches_listing)
    is_suspected = row.emulated is not None and row.emulated.verified is False and not is_cleared
    return is_suspected or row.status not in ("ok", "skipped")
