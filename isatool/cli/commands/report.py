import os
from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.options import option
from isatool.cli.output import console, say, show_json


def report(
    run: Annotated[Path, typer.Argument(help="A saved run's folder, or an archive that `bug` wrote.")],
    html: options.Html = None,
    markdown: Annotated[bool, option("--markdown", "Print Markdown for GitLab or GitHub.")] = False,
    full: options.Full = False,
    json: options.Json = False,
) -> None:
    """Show a saved run's report again. No driver is needed."""
    from isatool.base.whole_file import write_whole
    from isatool.report.view.sheets.model import Sheet
    from isatool.results.saved_run import rejecting_malformed
    from isatool.workflows.report import open_run, render

    saved, view = open_run(run)
    with rejecting_malformed(run):
        if html:
            write_whole(html, render(view, "html", os.path.relpath(saved.folder or ".", html.parent)))
            say(f"Wrote {html}")
        if json:
            show_json(saved)
        elif markdown:
            typer.echo(render(view, "markdown"), nl=False)
        elif isinstance(view, Sheet):
            from isatool.report.terminal.sheet import paint_sheet

            paint_sheet(view, console(), full)
        else:
            from isatool.report.terminal.story import paint_stories

            paint_stories([view], console(), full)
