"""Fills the templates. Everything that a user wrote passes through Jinja's escaping."""

import base64
import hashlib
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from isatool.report.html.charts import distribution, flow, pressure, timeline
from isatool.report.html.payload import DETAILS, payload_of
from isatool.report.view import wording
from isatool.report.view.model import KIND_MARKS, ORIGIN_MEANINGS, Document, SideView, View

_HERE = Path(__file__).parent
_STYLES = ("page.css", "listings.css")
_SCRIPTS = ("data.js", "state.js", "paint.js", "controls.js", "page.js")


def paint_html(view: View) -> str:
    script = static_text(_SCRIPTS)
    all_excerpts = all(side.result.fragment for side in view.sides)
    strips = timeline.timeline_strips(view)
    return (
        templates()
        .get_template("page.html")
        .render(
            view=view,
            style=Markup(static_text(_STYLES)),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            data=Markup(payload_of(view)),
            strips=strips,
            has_timelines=any(strips.values()),
            pressure={side.name: pressure.pressure_chart(side.result) for side in view.sides},
            flows={side.name: flow.flow_chart(side.result) for side in view.sides if not all_excerpts},
            distribution=distribution.distribution_chart(view.timing) if view.timing else None,
        )
    )


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    names = {
        "origins": ORIGIN_MEANINGS,
        "kind_marks": KIND_MARKS,
        "details": DETAILS,
        "timeline": timeline,
        "flow": flow,
        "histogram": distribution,
        "pressure_size": (pressure.WIDTH, pressure.HEIGHT),
        "number": wording.number,
        "counted": wording.counted,
        "duration": wording.duration,
        "where_the_time_goes": wording.where_the_time_goes,
        "highlighted": _highlighted,
        "source_ties": _source_ties,
    }
    environment.globals.update(names)
    return environment


def static_text(names: tuple[str, ...]) -> str:
    return "\n".join((_HERE / "static" / name).read_text("utf-8") for name in names)


def _highlighted(document: Document) -> list[Markup]:
    """OpenCL C and GLSL are both near enough to C. The formatter closes its spans at each line's end."""
    lines = highlight(document.text, get_lexer_by_name("c", stripnl=False), HtmlFormatter(nowrap=True)).split(
        "\n"
    )
    return [Markup(line) for line in lines[:-1]]


def _source_ties(side: SideView) -> dict[int | None, int]:
    """For each source line, its first instruction."""
    return {each.source_line: each.line for each in reversed(side.program.instructions)}
