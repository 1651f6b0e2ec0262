"""A probe run as one page, with no script."""

import shlex

from isatool.report.html.charts import sweep
from isatool.report.html.render import render
from isatool.report.view.probe import ProbeView, unit_of


def paint_probe_html(view: ProbeView) -> str:
    return render(
        "probe.html",
        ("page.css", "probe.css"),
        view=view,
        run=view.run,
        command=shlex.join(view.run.command),
        plot=sweep,
        unit_of=unit_of,
    )
