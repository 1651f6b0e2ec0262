"""A comparison, or a diff of two listings, as one page."""

import pygments
from markupsafe import Markup

from isatool.report.html.charts import distribution, flow, pressure, timeline
from isatool.report.html.payload import DETAILS, payload_of
from isatool.report.html.render import link_to, render
from isatool.report.prose.source import why_no_source_lines
from isatool.report.view.model import KIND_MARKS, SideView, SourceText, View
from isatool.results.comparison import Comparison
from isatool.results.listing import Build
from isatool.toolchain.compile_cache import cached

_STYLES = ("page.css", "listings.css")
_SCRIPTS = (
    "page.js", "data.js", "state.js", "paint.js", "status.js", "navigation.js", "find.js", "selection.js",
    "controls.js",
)  # fmt: skip


def paint_html(view: View, run_folder: str = ".") -> str:
    """`run_folder` is the path from the page to the files that it links to."""
    saved = view.diff.sides if isinstance(view.diff, Comparison) else {}
    all_excerpts = all(side.result.fragment for side in view.sides)
    strips = timeline.timeline_strips(view)
    return render(
        "page.html",
        _STYLES,
        _SCRIPTS,
        view=view,
        data=Markup(payload_of(view)),
        kind_marks=KIND_MARKS,
        details=DETAILS,
        listing_links={name: link_to(run_folder, side.files.listing) for name, side in saved.items()},
        timeline=timeline,
        strips=strips,
        has_timelines=any(strips.values()),
        pressure={side.name: pressure.pressure_chart(side.result) for side in view.sides},
        pressure_size=(pressure.WIDTH, pressure.HEIGHT),
        flow=flow,
        flows={side.name: flow.flow_chart(side.result) for side in view.sides if not all_excerpts},
        histogram=distribution,
        distribution=distribution.distribution_chart(view.timing) if view.timing else None,
        highlighted=_highlighted,
        source_ties=_source_ties,
        why_untied=lambda side: _why_untied(side, saved[side.name].build),
    )


def _highlighted(document: SourceText) -> list[Markup]:
    """The formatter closes its spans at each line's end."""

    def make() -> str:
        from pygments.formatters.html import HtmlFormatter

        from isatool.report.lexers.kernel_source import KernelSourceLexer

        return pygments.highlight(document.text, KernelSourceLexer(stripnl=False), HtmlFormatter(nowrap=True))

    # A repeated run need not load Pygments.
    lines = cached(("highlighted", document.text), str, make).split("\n")
    return [Markup(line) for line in lines[:-1]]


def _why_untied(side: SideView, build: Build) -> str:
    if any(each.origin for each in side.program.instructions):
        return "they all come from included files"
    return why_no_source_lines(side.result.no_source_lines or "unmarked", build)


def _source_ties(side: SideView) -> dict[int, int]:
    """Maps each source line to the line of its first instruction."""
    return {each.source_line: each.line for each in reversed(side.program.instructions) if each.source_line}
