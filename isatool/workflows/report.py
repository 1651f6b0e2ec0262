"""Renders a saved run. No driver is needed."""

from pathlib import Path
from typing import Literal

from isatool.report.view.model import View
from isatool.report.view.probe import ProbeView, view_of_probe
from isatool.report.view.run import view_of_run
from isatool.results.archive import unpacked
from isatool.results.comparison import Comparison
from isatool.results.probe import ProbeRun
from isatool.results.run_folder import distrusting, load_any_run


def render_report(run: str | Path, form: Literal["html", "markdown"] = "html") -> str:
    """The text of the report on a run folder."""
    with distrusting(run):
        return render(open_run(run)[1], form)


def open_run(run: str | Path) -> tuple[Comparison | ProbeRun, View | ProbeView]:
    with unpacked(Path(run)) as folder, distrusting(run):
        saved = load_any_run(folder)
        view = (
            view_of_probe(saved)
            if isinstance(saved, ProbeRun)
            else view_of_run(saved, Path(saved.folder or run))
        )
    if folder != Path(run):
        saved.folder = None
    return saved, view


def render(view: View | ProbeView, form: Literal["html", "markdown"]) -> str:
    if isinstance(view, ProbeView):
        from isatool.report.html.probe import paint_probe_html
        from isatool.report.markdown.probe import paint_probe_markdown

        return paint_probe_html(view) if form == "html" else paint_probe_markdown(view)
    if form == "html":
        from isatool.report.html.page import paint_html

        return paint_html(view)
    from isatool.report.markdown.story import paint_markdown

    return paint_markdown(view)
