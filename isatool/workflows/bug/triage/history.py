"""Builds the blamed kernel with each installed version of its compiler."""

import dataclasses
from contextlib import closing
from functools import partial
from statistics import geometric_mean

from isatool.base.errors import IsatoolError
from isatool.base.interruption import Threads
from isatool.engine.toolchains import releases_for
from isatool.report.view.sheets.wording import first_lines
from isatool.results.diff import MARGIN
from isatool.results.row import Row
from isatool.results.triage import History, TriedToolchain
from isatool.shrinking.subject import Subject
from isatool.toolchain.components import installed
from isatool.toolchain.environment import Environment
from isatool.toolchain.request import release_of
from isatool.tuning.inspection import estimated_row
from isatool.worker.pool import Workers
from isatool.workflows.bug.triage.estimates import closes, ratio_of
from isatool.workflows.compare.reproduction import instructions_of

# A version is free of the fault if it lacks the finding, and wins this share of the gap.
_MOST_OF_THE_GAP = 0.5


@dataclasses.dataclass(frozen=True)
class Fault:
    """A wrong result, or else a gap, a finding or both."""

    is_wrong: bool = False
    gap: float | None = None
    """The side's time over the other's."""
    finding: str | None = None


def history_of(subject: Subject, fault: Fault, saved_listing: str, jobs: int) -> History:
    reported = subject.compiler().compile()
    packaged = releases_for(subject.side.api, subject.target)
    versions = {name: found.record.version for name in packaged if (found := installed(name))}
    others = [name for name, version in versions.items() if version != reported.build.version]
    # Threads alone would take turns at emulating.
    with (
        Threads(jobs) as threads,
        closing(Workers(Environment(), "The emulator", subject.deadline)) as workers,
    ):
        subjects = (dataclasses.replace(subject, toolchain=name) for name in (subject.toolchain, *others))
        ours, *rows = threads.map(partial(_row_of, workers), subjects)
    tried = [_judged(row, ours, fault) for row in rows]
    older = sum(release_of(versions[name]) < release_of(reported.build.version) for name in others)
    tried.insert(older, _judged(ours, ours, fault))
    return History(
        toolchains=tried,
        not_installed=[name for name in packaged if name not in versions],
        reproduces=instructions_of(reported.text) == instructions_of(saved_listing),
    )


def _row_of(workers: Workers, subject: Subject) -> Row:
    try:
        return workers.call(
            estimated_row, subject.case, subject.name, subject.launched_listing(), subject.deadline
        )
    except IsatoolError as error:
        message = first_lines(str(error).replace(f"{subject.case.path.parent}/", ""))
        return Row(
            source=subject.side.source.name, status="error", toolchain=subject.toolchain, error=message
        )


def _judged(row: Row, reported: Row, fault: Fault) -> TriedToolchain:
    tried = TriedToolchain(toolchain=str(row.toolchain), version=row.version, error=row.error)
    if row.error:
        return tried
    tried.is_reported, tried.instructions = row is reported, row.counted.instructions
    tried.verified = row.emulated.verified if row.emulated else None
    if fault.is_wrong:
        tried.has_fault = None if tried.verified is None else not tried.verified
        return tried
    tried.has_finding = fault.finding in (row.findings or ()) if fault.finding else None
    ratio = ratio_of(reported, row)
    tried.ratio = ratio.range if ratio and row is not reported else None
    if row is reported:
        tried.has_fault = bool(fault.gap or tried.has_finding)
    elif tried.verified is False:
        tried.has_fault = None
    elif ratio:
        middle = geometric_mean(ratio.core)
        is_enough = not tried.has_finding and (not fault.gap or closes(middle, fault.gap, _MOST_OF_THE_GAP))
        tried.has_fault = not (is_enough and middle * MARGIN < 1)
    else:
        # With no ratio, a finding that is gone does not show that the code is any faster.
        tried.has_fault = tried.has_finding or None
    return tried
