"""Whether the condition holds for one toolchain."""

from dataclasses import dataclass

from msgspec.structs import asdict, replace

from isatool.case.model import Case
from isatool.results.bisection import Answer, BisectRow
from isatool.results.errors import IsatoolError
from isatool.results.finding import SideName
from isatool.results.limits import Limits
from isatool.results.row import Row
from isatool.workflows.batch.builder import Builder
from isatool.workflows.batch.cost import cost_ratio
from isatool.workflows.batch.kernels import other_side, shown
from isatool.workflows.batch.limits import breaches
from isatool.workflows.batch.trial import Stage, with_trial


@dataclass(frozen=True)
class Judge:
    case: Case
    side: SideName
    target: str
    limits: Limits
    fails: bool
    """A build that fails, or a run that is wrong, is the condition, and not a reason to skip."""
    builder: Builder
    stage: Stage | None
    target_is_named: bool

    def row(self, toolchain: str) -> Row:
        """A toolchain that cannot be had, such as a commit that does not build or load, is a skipped row."""
        side = self.case.sides[self.side]
        name = shown(side.source)
        if self.stage and not self.target_is_named and self.stage.replaces(toolchain, self.target):
            return self.stage.own_row(name, self.case, self.side)
        try:
            job = self.builder.job(name, side.source, side.options, toolchain, self.target)
        except IsatoolError as error:
            return Row(
                source=name, status="skipped", error=str(error), toolchain=toolchain, target=self.target
            )
        (done,) = self.builder.outcomes([job])
        row = replace(done.row, status="skipped") if done.is_machines_fault else done.row
        if self.stage and row.compiled:
            trial = self.stage.trial(self.case, self.side, toolchain, other_side(self.case, self.side))
            # What ran on another driver says nothing about this toolchain.
            return row if trial.foreign else with_trial(row, trial)
        return row

    def judged(self, row: Row, reference: Row | None) -> BisectRow:
        evidence = breaches(row, self.limits, reference) if row.compiled else []
        answer: Answer = "no"
        if any(each.certain for each in evidence) or (self.fails and row.status not in ("ok", "skipped")):
            answer = "yes"
        elif evidence or not row.compiled:
            answer = "unknown"
        ratio = cost_ratio(reference, row) if reference else None
        return BisectRow(**asdict(row), answer=answer, evidence=evidence, cost_ratio=ratio)
