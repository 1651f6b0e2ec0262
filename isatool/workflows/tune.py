"""Searches for edits that make one kernel faster, and saves them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from isatool.base.archive import is_saved_run
from isatool.base.errors import InputError, IsatoolError
from isatool.base.interruption import Interrupted
from isatool.base.run_folder import RUN_FILE, check_destination, new_run_folder
from isatool.base.spelling import names_in, suggestion
from isatool.case.build_options import BuildOptions, checked_options
from isatool.case.defines import avoid_redefinitions
from isatool.case.model import Case
from isatool.compilers.offline import compiles_api
from isatool.measure.plan import Plan
from isatool.report.view.sheets.tune import CHANGES_FILE, PATCH_FILE, changes_text, sheet_of_tuning
from isatool.results.encoding import to_json
from isatool.results.finding import SideName
from isatool.results.tune import DEFAULT_BUDGET, Tuning
from isatool.tuning.edits.catalogue import IDS
from isatool.tuning.edits.protocol import edited_files
from isatool.tuning.export import export_tuned
from isatool.tuning.lab import Lab, Recipe
from isatool.tuning.labs import LabRequest
from isatool.tuning.patch import patch_of
from isatool.tuning.tuner import ALL, Tuner
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.inputs import check_budget, check_jobs, chosen_sides, open_case


def tune(
    case: str | os.PathLike[str],
    *,
    side: str | None = None,
    device: str | None = None,
    target: str | None = None,
    toolchain: str | None = None,
    assume: str | Iterable[str] = (),
    budget: float = DEFAULT_BUDGET,
    jobs: int | None = None,
    out: str | Path | None = None,
    options: BuildOptions | None = None,
    plan: Plan | None = None,
    timeout: float = DEFAULT_DEADLINE,
) -> Tuning:
    """Searches edits of a case's slower side, or of a source, for `budget` seconds, and saves the best.

    A GPU times them, unless there is none or `target` names a model: then they are only estimated.
    `assume` is `all`, or the names of edits whose assumptions hold. On Ctrl-C the best so far is saved,
    and is the `result` of the KeyboardInterrupt.
    """
    assumed, destination = _assumed(assume), None if out is None else Path(out)
    check_budget(budget)
    check_jobs(jobs)
    if device and target:
        raise InputError("--device times the edits and --target estimates them. Give only one.")
    check_destination(destination)
    loaded = _opened(os.fspath(case), checked_options(options))
    name = _side_of(loaded, side, toolchain)
    request = LabRequest(
        case=loaded,
        side=name,
        device=device,
        target=target,
        toolchains={name: os.fspath(toolchain)} if name and toolchain else {},
        plan=plan or Plan(),
        deadline=timeout,
        jobs=jobs,
    )
    tuner = Tuner(request, assumed, budget)
    try:
        tuner.run()
    except KeyboardInterrupt:
        if tuner.lab is None:
            raise
        best = _saved(tuner, destination)
        raise Interrupted(f"The best so far is in {best.folder}.", best) from None
    return _saved(tuner, destination)


def _assumed(assume: str | Iterable[str]) -> list[str]:
    names = [each.lower() for each in names_in(assume)]
    for name in names:
        if name not in (ALL, *IDS):
            raise InputError(f"--assume: there is no edit {name!r}. {suggestion(name, [ALL, *IDS])}")
    return names


def _opened(path: str, options: BuildOptions) -> Case:
    if is_saved_run(Path(path)):
        raise InputError(
            f"{path} is a saved run, which may be someone else's. If you have read and trust its files, "
            "name the .toml case in it."
        )
    return avoid_redefinitions(open_case(path, options))


def _side_of(case: Case, side: str | None, toolchain: str | None) -> SideName | None:
    """A toolchain tells the side, if it compiles only one."""
    names = list(chosen_sides(case, side))
    if toolchain:
        names = [name for name in names if compiles_api(os.fspath(toolchain), case.sides[name].api)]
        if not names:
            raise InputError(f"--toolchain {toolchain} cannot compile the kernel that is to be tuned.")
        if len(names) > 1:
            raise InputError(f"--toolchain {toolchain} fits both sides. Choose one with --side.")
    return names[0] if len(names) == 1 else None


def _saved(tuner: Tuner, out: Path | None) -> Tuning:
    lab, result, winner = tuner.lab, tuner.result(), tuner.winner
    assert lab is not None
    patch = patch_of(edited_files(lab.draft, winner.edits))
    result.patch, result.patch_root = patch.text, str(patch.root) if patch.root else None
    try:
        _write(result, lab, winner, patch.diff, out)
    except IsatoolError as error:
        # The search may have taken hours, so its result is not lost with the disk.
        if winner.edits:
            found = changes_text(replace(result, patch="")) + result.patch
            error.args = (f"{error} Here is what was found.\n{found}",)
        raise
    return result


def _write(result: Tuning, lab: Lab[Any], winner: Recipe, patch: bytes, out: Path | None) -> None:
    """Sets the paths in `result`."""
    from isatool.report.html.sheet import paint_sheet_html

    with new_run_folder(f"{result.name}-tuned", out, private=lab.case.holds_recorded_data) as folder:
        if winner.edits:
            result.case, result.pair = export_tuned(lab, winner, folder.path)
            (folder.path / CHANGES_FILE).write_text(changes_text(result), "utf-8")
        if patch:
            (folder.path / PATCH_FILE).write_bytes(patch)
        (folder.path / RUN_FILE).write_bytes(to_json(result))
        (folder.path / "report.html").write_text(paint_sheet_html(sheet_of_tuning(result)), "utf-8")
    result.folder = str(folder.path)
    if result.case and result.pair:
        result.case, result.pair = str(folder.path / result.case), str(folder.path / result.pair)
