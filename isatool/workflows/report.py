"""Renders a saved run. No driver is needed."""

from pathlib import Path
from typing import Literal

from isatool.report.view.model import View
from isatool.report.view.run import view_of_run
from isatool.results.archive import unpacked
from isatool.results.comparison import Comparison
from isatool.results.run_folder import load_run


def render_report(run: str | Path, form: Literal["html", "markdown"] = "html") -> str:
    """The text of the report on a run folder."""
    return render(open_run(run)[1], form)


def open_run(run: str | Path) -> tuple[Comparison, View]:
    with unpacked(Path(run)) as folder:
        comparison = load_run(folder)
        view = view_of_run(comparison, Path(comparison.folder or run))
    if folder != Path(run):
        comparison.folder = None
    return comparison, view


def render(view: View, form: Literal["html", "markdown"]) -> str:
    if form == "html":
        from isatool.report.html.page import paint_html

        return paint_html(view)
    from isatool.report.markdown import paint_markdown

    return paint_markdown(view)
