from typing import Annotated, Any

import typer

from isatool.base.errors import InputError
from isatool.cli import options, sheets
from isatool.cli.groups import with_option_groups
from isatool.cli.output import show_error

# git takes every exit code from 1 to 127 but 125 for a bad commit, and stops at a higher one.
_STOP_GIT = 128


def _condition(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="What to look for")


@with_option_groups
def bisect(
    *,
    case: Annotated[str, options.case("A source, a case file, or a bundled name such as matmul.")],
    scheduler: Annotated[list[str] | None, _condition("--scheduler", "MODE", "A mode such as lifo.")] = None,
    finding: Annotated[list[str] | None, _condition("--finding", "ID", "A finding's id.")] = None,
    spills: Annotated[bool, _condition("--spills", None, "Any spill.")] = False,
    above: Annotated[
        list[str] | None,
        _condition("--above", "FIGURE=N", f"cost=+20% or instructions=500. {sheets.FIGURES}"),
    ] = None,
    fails: Annotated[bool, _condition("--fails", None, "A compile error, a crash or a hang.")] = False,
    gone: Annotated[
        bool, _condition("--gone", None, "Look for where it goes: a build without it is bad.")
    ] = False,
    toolchains: Annotated[
        list[str] | None,
        options.toolchain(
            "Oldest first. The default is the releases.", "--toolchains", "--toolchain", metavar="A,B,C"
        ),
    ] = None,
    build: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Judge this one build, for git bisect run: exit 0, 1 or 125."),
    ] = None,
    against: Annotated[
        str | None, options.toolchain("What a rise is taken from. The default is the first.")
    ] = None,
    target: options.Target = None,
    side: sheets.Side = None,
    running: sheets.Running,
    output: sheets.Output,
    build_flags: options.BuildFlags,
) -> None:
    """Find the toolchain in which a kernel changed.

    The change is a scheduler mode, a finding or a threshold that comes or goes.
    """
    from isatool.engine.toolchains import names_in
    from isatool.report.view.sheets.bisection import sheet_of_bisection
    from isatool.results.bisection import CANNOT_TELL
    from isatool.workflows.bisect.run import bisect as run_bisect

    try:
        result = run_bisect(
            case,
            sheets.limits(scheduler, finding, spills, above),
            toolchains=toolchains,
            build=build,
            fails=fails,
            gone=gone,
            against=against,
            target=target,
            side=side,
            options=build_flags.options(),
            **running.keywords(),
            **output.keywords(),
        )
    except Exception as error:
        if build is None and len(names_in(toolchains)) != 1:
            raise
        show_error(str(error) or repr(error))
        raise typer.Exit(
            _STOP_GIT if isinstance(error, InputError | typer.BadParameter) else CANNOT_TELL
        ) from None
    output.show(result, sheet_of_bisection)
    raise typer.Exit(result.exit_code)
