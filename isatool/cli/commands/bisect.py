from functools import partial
from typing import Annotated

import typer

from isatool.base.errors import InputError
from isatool.cli import options, sheets
from isatool.cli.groups import with_option_groups
from isatool.cli.options import Texts, option
from isatool.cli.output import show_error
from isatool.cli.sheets import FIGURES

# git takes every exit code from 1 to 127 but 125 for a bad commit, and stops at a higher one.
_STOP_GIT = 128

_condition = partial(option, panel="What to look for")
_ABOVE = f"A figure exceeds a number (instructions=500), or rises by over a percentage (cost=+20%). {FIGURES}"


@with_option_groups
def bisect(
    *,
    case: Annotated[str, options.case("A source, a case file, or a bundled case such as matmul.")],
    scheduler: Annotated[
        Texts, _condition("--scheduler MODE", "A Mesa scheduler mode, such as lifo.")
    ] = None,
    finding: Annotated[Texts, _condition("--finding ID", "A finding, such as exposed-load-latency.")] = None,
    spills: Annotated[bool, _condition("--spills", "Any register spill.")] = False,
    above: Annotated[Texts, _condition("--above FIGURE=N", _ABOVE)] = None,
    fails: Annotated[
        bool, _condition("--fails", "A compile error, a crash, a hang, or a wrong result, also in emulation.")
    ] = False,
    gone: Annotated[bool, _condition("--gone", "Find where it disappears, not where it appears.")] = False,
    toolchains: Annotated[
        Texts,
        option(
            "--toolchains --toolchain TOOLCHAINS", "Those to try, oldest first. The default is the releases."
        ),
    ] = None,
    build: Annotated[
        str | None,
        option("--build DIR", "Test one build for git bisect run: exit 0 if good, 1 if bad, 125 to skip."),
    ] = None,
    against: Annotated[
        str | None,
        option("--against TOOLCHAIN", "Measure a rise such as +20% from this one. The default is the first."),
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
    from isatool.base.spelling import names_in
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
