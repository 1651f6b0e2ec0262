import sys
from pathlib import Path
from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.groups import with_option_groups
from isatool.cli.options import SOURCES, option
from isatool.cli.output import show_json
from isatool.report.plain import printable


@with_option_groups
def dump(
    *,
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help=f"A kernel's source: {SOURCES}.")],
    target: options.Target = None,
    toolchain: Annotated[
        str | None,
        option(
            "--toolchain TOOLCHAIN", "A compiler like mesa-25.0, system, or a path. By default, the newest."
        ),
    ] = None,
    build_flags: options.BuildFlags,
    lines: Annotated[bool, option("--lines", "Mark source lines, where the compiler tells.")] = False,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    json: options.Json = False,
) -> None:
    """Print a kernel's ISA for a GPU that need not be present.

    The default target is tgl.
    """
    from isatool.report.prose.source import why_no_source_lines
    from isatool.workflows.dump import dump as dump_source

    listing = dump_source(
        source,
        target=target,
        toolchain=toolchain,
        options=build_flags.options(),
        source_lines=lines,
        timeout=timeout,
    )
    if json:
        show_json(listing)
        return
    kept = ", ".join(f"{name}={value}" for name, value in listing.build.spec_defaults.items())
    why = listing.build.no_source_lines
    unmarked = why and f"No lines are marked: {why_no_source_lines(why, listing.build)}."
    for note in filter(
        None, [listing.warnings, kept and f"Specialisation constants at their defaults: {kept}.", unmarked]
    ):
        print(printable(note), file=sys.stderr)
    sys.stdout.write(printable(listing.text))
