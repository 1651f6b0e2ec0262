"""Finds a workaround: in the run of a `tune`, in the comparison's experiments, or by a search of its own."""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any

from isatool.analysis.diff.ratio import share_of_gap
from isatool.base.errors import InputError
from isatool.base.run_folder import RUN_FILE
from isatool.case.model import EditedFile
from isatool.results.comparison import Comparison
from isatool.results.finding import Finding, SideName
from isatool.results.saved_run import load_saved
from isatool.results.triage import Workaround, WorkaroundEdit
from isatool.results.tune import DEFAULT_BUDGET, TriedEdit, Tuning
from isatool.shrinking.subject import Subject
from isatool.tuning.edits.catalogue import propose
from isatool.tuning.edits.protocol import Edit, edited_files
from isatool.tuning.estimator import open_estimator
from isatool.tuning.lab import ORIGINAL, Lab, Recipe
from isatool.tuning.patch import patch_of
from isatool.tuning.search import Search
from isatool.workflows.bug.privacy import Scrubber, scrub_strings

_HEADER = re.compile(r'^((?:---|\+\+\+) "?[ab]/)(.*)', re.MULTILINE)


def searched(
    subject: Subject, gap: float | None, jobs: int, settles: Callable[[Workaround], bool]
) -> Workaround | None:
    """Runs `tune`'s search on estimates. An edit that `settles` the matter by itself ends it.

    So does one that closes the whole gap, once those that might settle it are tried.
    The case is confined, so where emulation cannot verify a variant, no CPU driver is asked to.
    """
    assert subject.case.confined
    name = subject.name
    toolchains = {name: subject.toolchain}
    with open_estimator(subject.case, [name], subject.target, toolchains, subject.deadline, jobs) as lab:
        edits = [each for each in propose(lab.draft, lab.context) if not each.contradicted]
        search = Search([each for each in edits if not each.assumes], lab)
        telling = [each for each in edits if _might_settle(lab, each, settles)]

        def is_enough(recipe: Recipe) -> bool:
            return bool(gap and search.ratio(recipe) * gap < 1) and not _assumes(recipe)

        def stop_if_answered() -> None:
            if all(ORIGINAL.plus(each) in lab.trials for each in telling) and any(map(is_enough, lab.trials)):
                lab.drop_pending()

        search.on_try, until = stop_if_answered, time.monotonic() + DEFAULT_BUDGET
        gaining = search.try_beside_best(sorted(edits, key=lambda each: each not in telling), until)
        alone = [*map(ORIGINAL.plus, gaining)]
        for recipe in alone:
            if (found := _workaround(lab, recipe, gap)) and settles(found) and _is_right(lab, recipe, found):
                return found
        for recipe in filter(is_enough, alone):
            if (found := _workaround(lab, recipe, gap)) and _is_right(lab, recipe, found):
                return found
        search.on_try = lambda: None
        search.climb(time.monotonic() + DEFAULT_BUDGET / 2)
        search.prune()
        lab.end_search()
        for recipe in sorted([search.best, *alone], key=lambda each: (_assumes(each), search.ratio(each))):
            if (found := _workaround(lab, recipe, gap)) and _is_right(lab, recipe, found):
                return found
    return None


def _workaround(lab: Lab[Any], recipe: Recipe, gap: float | None) -> Workaround | None:
    if not recipe.edits or not (gain := lab.gain(recipe)).holds:
        return None
    return _with_ratio(lab, recipe, gain.ratio, gap)


def _might_settle(lab: Lab[Any], edit: Edit, settles: Callable[[Workaround], bool]) -> bool:
    """Supposes that the edit saves all of the time. One that cannot be applied fails in the lab."""
    try:
        best_case = _with_ratio(lab, ORIGINAL.plus(edit), 0, None)
    except Exception:
        return False
    return settles(best_case)


def _with_ratio(lab: Lab[Any], recipe: Recipe, ratio: float, gap: float | None) -> Workaround:
    return Workaround(
        edits=[*map(_described, recipe.edits)],
        ratio=ratio,
        origin="estimated",
        gap_closed=gap and share_of_gap(ratio, gap),
        patch=patch_in_archive(edited_files(lab.draft, recipe.edits), lab.case.path.parent),
    )


def patch_in_archive(files: Sequence[EditedFile], top: Path) -> str:
    """Returns a patch that `patch -p1` applies in the run's folder, `top`."""
    patch = patch_of(files)
    return _HEADER.sub(
        lambda each: each[1] + os.path.relpath(Path(patch.root or top, each[2]), top), patch.text
    )


def _is_right(lab: Lab[Any], recipe: Recipe, found: Workaround) -> bool:
    """An edit of the indexing or of the workgroup may well be wrong, so it must be shown not to be."""
    found.verified = lab.check(recipe).verified
    return found.verified or (
        found.verified is None and not any(each.needs_emulation for each in recipe.edits)
    )


def _assumes(recipe: Recipe) -> bool:
    return any(each.assumes for each in recipe.edits)


def _described(edit: Edit | TriedEdit) -> WorkaroundEdit:
    changes = [each for each in (edit.source_change, edit.host_change) if each]
    kind = edit.id if isinstance(edit, Edit) else edit.edit
    return WorkaroundEdit(edit=kind, label=edit.label, assumes=edit.assumes, changes=changes)


def experimented(findings: Sequence[Finding]) -> Iterator[Workaround]:
    """Yields the remedies that `compare --experiments` saw win. It keeps no patch."""
    for tried in filter(None, (each.experiment for each in findings)):
        if tried.gap_closed:
            edit = WorkaroundEdit(edit=tried.edit, label=tried.label, assumes=tried.assumes)
            yield Workaround(
                edits=[edit], ratio=tried.ratio, origin=tried.origin, gap_closed=tried.gap_closed
            )


def load_tuning(folder: Path) -> Tuning:
    tuning = load_saved(folder)
    if not isinstance(tuning, Tuning):
        raise InputError(
            f"--tuned takes a folder that `isatool tune` saved, and the {RUN_FILE} of {folder} is not one."
        )
    return tuning


def tuned(
    tuning: Tuning, run: Comparison, side: SideName, gap: float | None, scrubber: Scrubber
) -> Workaround | None:
    """The patch is of the user's own files, so it is scrubbed, and loses their folders."""
    ours, theirs = PurePath(run.sides[side].build.source).name, PurePath(tuning.source).name
    if ours != theirs:
        raise InputError(f"--tuned: that is a tuning of {theirs}, but the issue is about {ours}.")
    if tuning.origin == "measured" and not tuning.on_gpu:
        raise InputError(
            "--tuned: that tuning was timed on a CPU, which says nothing about a GPU's compiler."
        )
    if not (applied := tuning.with_status("applied")):
        return None
    patch = _HEADER.sub(lambda each: each[1] + each[2].rpartition("/")[2], tuning.patch)
    return Workaround(
        edits=[scrub_strings(_described(each), scrubber.prose) for each in applied],
        ratio=tuning.ratio,
        origin=tuning.origin,
        gap_closed=gap and share_of_gap(tuning.ratio, gap),
        patch=scrubber.prose(patch),
        verified=tuning.verified,
    )
