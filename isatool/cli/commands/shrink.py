from typing import TYPE_CHECKING, Annotated

from isatool.cli import options
from isatool.cli.groups import with_option_groups
from isatool.cli.options import option
from isatool.cli.output import console, say, show_json

if TYPE_CHECKING:
    from isatool.results.shrink import Shrunk


@with_option_groups
def shrink(
    *,
    case: Annotated[str, options.case("A source, a case file, a bundled case such as matmul, or a run.")],
    finding: Annotated[
        str | None, option("--finding ID", "The finding to keep. The default is the costliest.")
    ] = None,
    wrong: Annotated[bool, option("--wrong", "Keep the emulated result wrong.")] = False,
    keep: Annotated[
        float, option("--keep PERCENT", "How much of the finding's size must remain.")
    ] = options.DEFAULT_KEEP,
    side: Annotated[
        str | None, option("--side left|right", "The side to shrink. The default is the one that shows it.")
    ] = None,
    target: options.Target = None,
    toolchain: Annotated[str | None, option("--toolchain TOOLCHAIN", "The compiler, like mesa-25.0.")] = None,
    budget: options.ShrinkBudget = options.DEFAULT_SHRINK_BUDGET,
    jobs: Annotated[
        int | None, option("--jobs -j N", "Parallel tests. The default is one per core, up to 8.")
    ] = None,
    out: options.Out = None,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    full: Annotated[bool, option("--full", "Print the whole source, however long it is.")] = False,
    json: options.Json = False,
    build_flags: options.BuildFlags,
) -> None:
    """Cut a source down to what a finding or a wrong result needs.

    The result is one short file, with no includes or macros. It needs no GPU. Ctrl-C keeps the best so far.
    """
    from isatool.base.interruption import Interrupted
    from isatool.workflows.shrink import shrink as shrink_case

    try:
        result = shrink_case(
            case,
            finding=finding,
            wrong=wrong,
            side=side,
            target=target,
            toolchain=toolchain,
            keep=keep,
            budget=budget,
            jobs=jobs,
            out=out,
            options=build_flags.options(),
            timeout=timeout,
        )
    except Interrupted as interrupt:
        _show(interrupt.result, json, full)
        raise
    _show(result, json, full)


def _show(result: "Shrunk", json: bool, full: bool) -> None:
    if json:
        show_json(result)
    else:
        from isatool.report.terminal.sheet import paint_sheet
        from isatool.report.view.sheets.shrink import sheet_of_shrunk

        paint_sheet(sheet_of_shrunk(result), console(), full)
    say(f"Saved {result.source}")
