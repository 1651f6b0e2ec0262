from typing import TYPE_CHECKING, Annotated

from isatool.cli import options
from isatool.cli.groups import with_option_groups
from isatool.cli.options import SOURCES, Texts, option
from isatool.cli.output import console, say, show_json

if TYPE_CHECKING:
    from isatool.results.tune import Tuning

_ASSUME = "Also apply edits that assume something: all, or names such as restrict,fast-math."


@with_option_groups
def tune(
    *,
    case: Annotated[
        str, options.case(f"A case file, a bundled case such as matmul, or a source ({SOURCES}).")
    ],
    side: Annotated[
        str | None, option("--side left|right", "The side to tune. The default is the slower.")
    ] = None,
    assume: Annotated[Texts, option("--assume EDITS", _ASSUME)] = None,
    budget: Annotated[
        float, option("--budget SECONDS", "The time limit for the search.")
    ] = options.DEFAULT_BUDGET,
    device: options.Device = None,
    target: options.Target = None,
    toolchain: Annotated[str | None, option("--toolchain TOOLCHAIN", "The compiler, like mesa-25.0.")] = None,
    jobs: Annotated[
        int | None, option("--jobs -j N", "Parallel builds. The default is one per core, up to 8.")
    ] = None,
    out: options.Out = None,
    timing: options.TimingFlags,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    full: Annotated[bool, option("--full", "Print the whole patch, and every edit that was tried.")] = False,
    json: options.Json = False,
    build_flags: options.BuildFlags,
) -> None:
    """Find the edits that make a kernel faster.

    They are saved as a patch. A GPU proves them; with none, or with --target, they are only estimated.
    """
    from isatool.base.interruption import Interrupted
    from isatool.workflows.tune import tune as tune_case

    try:
        result = tune_case(
            case,
            side=side,
            device=device,
            target=target,
            toolchain=toolchain,
            assume=assume or (),
            budget=budget,
            jobs=jobs,
            out=out,
            options=build_flags.options(),
            plan=timing.plan(),
            timeout=timeout,
        )
    except Interrupted as interrupt:
        _show(interrupt.result, json, full)
        raise
    _show(result, json, full)


def _show(result: "Tuning", json: bool, full: bool) -> None:
    if json:
        show_json(result)
    else:
        from isatool.report.terminal.sheet import paint_sheet
        from isatool.report.view.sheets.tune import sheet_of_tuning

        paint_sheet(sheet_of_tuning(result), console(), full)
    say(f"Saved {result.folder}/report.html")
