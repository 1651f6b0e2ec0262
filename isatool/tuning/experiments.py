"""Tests the explanation of a gap, by trying each leading finding's remedies on the slower side."""

import dataclasses
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from isatool.analysis.diff.ratio import share_of_gap
from isatool.base.progress import progress
from isatool.results.diff import Diff
from isatool.results.finding import Experiment, Finding, SideName
from isatool.tuning.edits.catalogue import propose
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.lab import ORIGINAL, Lab
from isatool.tuning.search import Search

D = TypeVar("D", bound=Diff)

_MOST_FINDINGS = 3
_SECONDS = {"measured": 5.0, "estimated": 15.0}


def suspects(diff: Diff, side: SideName) -> list[Finding]:
    """Returns the side's findings, with those that tell the sides apart first."""
    first: dict[str, Finding] = {}
    for each in (*(each for each in diff.findings if each.side == side), *diff.program(side).findings):
        first.setdefault(each.id, each)
    return [*first.values()]


def run_experiments(lab: Lab[Any], findings: Sequence[Finding], gap: float) -> dict[str, Experiment]:
    """`gap` is the side's time over the other's. A finding is left out if none of its remedies ran."""
    proposed = propose(lab.draft, dataclasses.replace(lab.context, findings=findings))
    edits = [each for each in proposed if not each.contradicted]
    known = ((each.id, [edit for edit in edits if each.id in edit.remedies]) for each in findings)
    remedies = dict([each for each in known if each[1]][:_MOST_FINDINGS])
    edits = [each for each in edits if remedies.keys() & {*each.remedies}]
    search = Search(edits, lab)
    with progress().step("Trying the remedies"):
        search.try_beside_best(edits, time.monotonic() + _SECONDS[lab.origin])
        lab.end_search()
        experiments = {id: _experiment(lab, search, its, gap) for id, its in remedies.items()}
    return {id: each for id, each in experiments.items() if each}


def _experiment(lab: Lab[Any], search: Search, remedies: list[Edit], gap: float) -> Experiment | None:
    if not (judged := [each for each in remedies if search.effect(each)]):
        return None
    best = min(judged, key=lambda each: search.effect(each) or 1)
    gain = lab.gain(ORIGINAL.plus(best))
    # A remedy that there was no time for might have won.
    if not gain.holds and any(each.label not in search.steps for each in remedies):
        return None
    return Experiment(
        edit=best.id,
        ratio=gain.ratio,
        origin=lab.origin,
        label=best.label,
        assumes=best.assumes,
        gap_closed=share_of_gap(gain.ratio, gap) if gain.holds else 0.0,
    )


def with_experiments(diff: D, side: SideName, experiments: Mapping[str, Experiment]) -> D:
    """A remedy that wins puts its finding first, even if the other side has it too. The others' go last."""

    def tested(finding: Finding) -> Finding:
        if finding.side not in (side, None) or not (experiment := experiments.get(finding.id)):
            return finding
        return replace(
            finding, experiment=experiment, gap_share=finding.gap_share if experiment.gap_closed else None
        )

    def rank(finding: Finding) -> tuple[bool, float]:
        closed = finding.experiment.gap_closed if finding.experiment else None
        return finding.side not in (side, None), 0 if closed is None else -closed or 1

    own = sorted(map(tested, diff.program(side).findings), key=rank)
    told = {each.id for each in diff.findings if each.side == side}
    promoted = [replace(each, side=side) for each in own if each.id not in told and rank(each)[1] < 0]
    findings = sorted([*map(tested, diff.findings), *promoted], key=rank)
    return replace(diff, findings=findings, **{side: replace(diff.program(side), findings=own)})
