from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.output import console, say, show_json


def diff(
    left: Annotated[str, typer.Argument(help=options.LISTING)],
    right: Annotated[
        str | None,
        typer.Argument(help="The other listing, unless LEFT holds both."),
    ] = None,
    html: options.Html = None,
    generation: options.Generation = None,
    no_run: options.NoRun = False,
    full: options.Full = False,
    json: options.Json = False,
) -> None:
    """Explain why one ISA listing costs more than another."""
    from isatool.workflows.diff import diff_listings

    result, pairs = diff_listings(left, right, generation, html, not no_run)
    if json:
        show_json(result)
        return

    from isatool.report.terminal.story import paint_stories

    paint_stories((pair.view() for pair in pairs), console(), full)
    for side, names in (("left", result.left_only), ("right", result.right_only)):
        if names:
            say(f"Only on the {side}: {', '.join(names)}")
    if html:
        say(f"Wrote {html}" + (", of the pair that differs most." if result.other_pairs else ""))
