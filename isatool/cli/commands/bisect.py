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
    case: Annotated[str, options.case("A source, a case file, or a bundled case such as matmul.")],
    scheduler: Annotated[
        list[str] | None,
        _condition("--scheduler", "MODE", "The compiler uses this Mesa scheduler mode, such as lifo."),
    ] = None,
    finding: Annotated[
        list[str] | None,
        _condition("--finding", "ID", "The kernel has this finding, such as exposed-load-latency."),
    ] = None,
    spills: Annotated[bool, _condition("--spills", None, "The kernel spills registers.")] = False,
    above: Annotated[
        list[str] | None,
        _condition(
            "--above",
            "FIGURE=N",
            f"A figure exceeds a number (instructions=500) or rises by more than a percentage (cost=+20%). "
            f"{sheets.FIGURES}",
        ),
    ] = None,
    fails: Annotated[
        bool, _condition("--fails", None, "The kernel fails to compile, crashes or hangs.")
    ] = False,
    gone: Annotated[
        bool, _condition("--gone", None, "Find where the condition disappears, instead of where it appears.")
    ] = False,
    toolchains: Annotated[
        list[str] | None,
        options.toolchain(
            "The toolchains to try, oldest first. The default is every known release.",
            "--toolchains",
            "--toolchain",
            metavar="A,B,C",
        ),
    ] = None,
    build: Annotated[
        str | None,
        typer.Option(
            metavar="DIR",
            help="Test only this compiler build, for git bisect run. "
            "Exits with 0 (good), 1 (bad) or 125 (skip).",
        ),
    ] = None,
    against: Annotated[
        str | None,
        options.toolchain(
            "The toolchain from which a rise such as +20% is measured. The default is the first."
        ),
    ] = None,
    target: options.Target = None,
    side: sheets.Side = None,
    running: sheets.Running,
    output: sheets.Output,
    build_flags: options.BuildFlags,
) -> None:
    """Find the compiler version that changed a kernel.

    Give one or more conditions. The first toolchain in which they appear or disappear is named.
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
