"""Renders a saved run. No driver is needed."""

from os import PathLike
from pathlib import Path
from typing import Literal

from isatool.base.archive import unpacked
from isatool.base.errors import InputError
from isatool.report.view.model import View
from isatool.report.view.run import view_of_run
from isatool.report.view.sheets.bisection import sheet_of_bisection
from isatool.report.view.sheets.check import sheet_of_check
from isatool.report.view.sheets.corpus import sheet_of_corpus
from isatool.report.view.sheets.model import Sheet
from isatool.report.view.sheets.probe import sheet_of_probe
from isatool.report.view.sheets.shrink import sheet_of_shrunk
from isatool.report.view.sheets.sweep import sheet_of_sweep
from isatool.report.view.sheets.tune import sheet_of_tuning
from isatool.results.bisection import Bisection
from isatool.results.check import CheckRun
from isatool.results.comparison import Comparison
from isatool.results.corpus import Corpus
from isatool.results.probe import ProbeRun
from isatool.results.saved_run import BatchRun, SavedRun, load_saved, rejecting_malformed
from isatool.results.shrink import Shrunk
from isatool.results.sweep import Sweep
from isatool.results.tune import Tuning
from isatool.workflows.saved_runs import intact

AnyView = View | Sheet


def render_report(run: str | PathLike[str], form: Literal["html", "markdown"] = "html") -> str:
    """Returns the report on a run folder, an archive, or a result that a call returned."""
    if form not in ("html", "markdown"):
        raise InputError(f"A report's form is 'html' or 'markdown', and not {form!r}.")
    # Only a comparison's report needs the files of its folder.
    if isinstance(run, ProbeRun | BatchRun):
        return render(_view_of(run, Path()), form)
    path = Path(run)
    with rejecting_malformed(path):
        return render(open_run(path)[1], form)


def open_run(run: str | Path) -> tuple[SavedRun, AnyView]:
    with unpacked(Path(run)) as folder, rejecting_malformed(run):
        saved = intact(load_saved(folder))
        view = _view_of(saved, Path(saved.folder or run))
    if folder != Path(run):
        saved.folder = None
    return saved, view


def _view_of(saved: SavedRun, folder: Path) -> AnyView:
    match saved:
        case Comparison():
            return view_of_run(saved, folder)
        case ProbeRun():
            return sheet_of_probe(saved)
        case Sweep():
            return sheet_of_sweep(saved)
        case Corpus():
            return sheet_of_corpus(saved)
        case Bisection():
            return sheet_of_bisection(saved)
        case CheckRun():
            return sheet_of_check(saved)
        case Tuning():
            return sheet_of_tuning(saved)
        case Shrunk():
            return sheet_of_shrunk(saved)


def render(view: AnyView, form: Literal["html", "markdown"], run_folder: str = ".") -> str:
    """`run_folder` is the relative path from a page to the run's files, to which it links."""
    if isinstance(view, Sheet):
        if form == "markdown":
            from isatool.report.markdown.sheet import paint_sheet_markdown

            return paint_sheet_markdown(view)
        from isatool.report.html.sheet import paint_sheet_html

        return paint_sheet_html(view, run_folder)
    if form == "html":
        from isatool.report.html.page import paint_html

        return paint_html(view, run_folder)
    from isatool.report.markdown.story import paint_markdown

    return paint_markdown(view)
