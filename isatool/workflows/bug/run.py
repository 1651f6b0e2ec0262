"""The steps of `bug` that every kind of run shares."""

from os import PathLike
from pathlib import Path

from isatool.base.archive import require_within_limits, unpacked, write_archive
from isatool.base.errors import InputError
from isatool.base.run_folder import CHECKSUMS_FILE, check_destination, checksums_file, new_run_folder
from isatool.report.issue.model import Claim, paint_issue
from isatool.results.encoding import Result
from isatool.results.finding import SIDES, SideName
from isatool.results.probe import ProbeRun
from isatool.results.saved_run import load_any_run, rejecting_malformed
from isatool.results.shrink import DEFAULT_BUDGET
from isatool.results.triage import Triage
from isatool.toolchain.components import installing_nothing
from isatool.workflows.bug.comparison import bundle_comparison
from isatool.workflows.bug.probe import bundle_probe
from isatool.workflows.bug.triage.run import TriageRequest
from isatool.workflows.bug.triage.workaround import load_tuning
from isatool.workflows.inputs import check_budget
from isatool.workflows.saved_runs import intact

ISSUE_FILE = "issue.md"
# GitHub's limit for an attachment that is not an image or a video.
_MOST_ATTACHED_BYTES = 25_000_000


class Bug(Result, kw_only=True):
    title: str
    claim: Claim
    side: SideName | None
    """Whose compiler the issue is addressed to. None when the run blames neither."""
    tracker: str | None
    """The address at which to file it. None when there is nothing to file, or no tracker is known."""
    text: str
    """The issue, in Markdown, under its title."""
    issue_file: str
    archive: str
    archive_bytes: int
    notes: list[str]
    """Notes for the reporter alone: what was left out, and what to check before filing."""
    triage: Triage | None = None
    """What was tried beyond the run. None for a run of `probe`."""


def bug(
    run: str | PathLike[str],
    *,
    side: SideName | None = None,
    out: str | Path | None = None,
    with_data: bool = False,
    quick: bool = False,
    budget: float = DEFAULT_BUDGET,
    tuned: str | PathLike[str] | None = None,
) -> Bug:
    """Writes the issue text and its archive to a new folder, by default inside the run's. Nothing is sent.

    `side` addresses the issue to that side's compiler, in place of the one that the run blames.
    `with_data` attaches the buffers of a recorded case, which are otherwise replaced by generated inputs.

    Unless it is `quick`, it tries the installed versions of the compiler and `tune`'s edits, and shrinks the
    source for up to `budget` seconds. It runs no kernel on any device, and downloads nothing. `tuned` is a
    run of `tune`, whose patch is then the workaround.
    """
    check_budget(budget)
    if side not in (None, *SIDES):
        raise InputError(f"side is 'left' or 'right', and not {side!r}.")
    given, request = (
        Path(run),
        TriageRequest(quick, budget, load_tuning(Path(tuned)) if tuned else None, side),
    )
    with unpacked(given) as saved, rejecting_malformed(given), installing_nothing():
        loaded = intact(load_any_run(saved))
        in_the_run = Path(loaded.folder or given) if saved == given else None
        destination = in_the_run if out is None else Path(out)
        check_destination(destination)
        bundle = (
            bundle_probe(loaded, side)
            if isinstance(loaded, ProbeRun)
            else bundle_comparison(loaded, request, with_data)
        )
        issue, text = bundle.issue, paint_issue(bundle.issue)
    files = bundle.files | {ISSUE_FILE: text.encode(), CHECKSUMS_FILE: checksums_file(bundle.files)}
    require_within_limits(given, [len(content) for content in files.values()])
    with new_run_folder(bundle.name, destination) as folder:
        (folder.path / ISSUE_FILE).write_bytes(files[ISSUE_FILE])
        write_archive(folder.path / f"{bundle.name}.zip", bundle.name, files)
    archive = folder.path / f"{bundle.name}.zip"
    size = archive.stat().st_size
    notes = list(bundle.notes)
    if size > _MOST_ATTACHED_BYTES:
        notes.append(f"The archive has {size / 1e6:.0f} MB, and GitHub takes 25. Compare at smaller sizes.")
    return Bug(
        title=issue.title,
        claim=issue.claim,
        side=issue.side,
        tracker=issue.tracker and issue.tracker.address,
        text=text,
        issue_file=str(folder.path / ISSUE_FILE),
        archive=str(archive),
        archive_bytes=size,
        notes=notes,
        triage=bundle.triage,
    )
