"""A probe run as one page, with no script."""

import shlex

from markupsafe import Markup

from isatool.report.html.charts import sweep
from isatool.report.html.page import static_text, templates
from isatool.report.view.probe import ProbeView, unit_of
from isatool.report.view.wording import line_list


def paint_probe_html(view: ProbeView) -> str:
    return (
        templates()
        .get_template("probe.html")
        .render(
            view=view,
            run=view.run,
            command=shlex.join(view.run.command),
            style=Markup(static_text(("page.css", "probe.css"))),
            plot=sweep,
            unit_of=unit_of,
            line_list=line_list,
        )
    )
