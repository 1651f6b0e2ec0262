from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.output import console, say, show_json

app = typer.Typer()


@app.command()
def report(
    run: Annotated[Path, typer.Argument(help="A folder that `compare` saved, or an archive.")],
    html: options.Html = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown for GitLab or GitHub.")
    ] = False,
    full: options.Full = False,
    json: options.Json = False,
) -> None:
    """Render a saved run. No driver is needed."""
    from isatool.workflows.report import open_run, render

    comparison, view = open_run(run)
    if html:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(render(view, "html"), "utf-8")
        say(f"Wrote {html}")
    if json:
        show_json(comparison)
    elif markdown:
        typer.echo(render(view, "markdown"), nl=False)
    else:
        from isatool.report.terminal.story import paint_stories

        paint_stories([view], console(), full)
