from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.output import console, show_json


def inspect(
    listing: Annotated[str, typer.Argument(help=options.LISTING)],
    generation: options.Generation = None,
    full: options.Full = False,
    json: options.Json = False,
) -> None:
    """Show a listing's statistics, schedule and findings."""
    from isatool.workflows.inspect import inspect_files, listing_files

    files = listing_files(listing, generation)
    inspection = inspect_files(files)
    if json:
        show_json(inspection)
        return

    from isatool.report.terminal.story import paint_stories
    from isatool.report.view.listings import view_of_program

    located = ((file, program) for file in files for program in file.programs)
    paint_stories(map(view_of_program, inspection.programs, located), console(), full)
