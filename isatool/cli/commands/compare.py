import shlex
import sys
from itertools import pairwise
from typing import Annotated

import typer

from isatool.cli import options
from isatool.cli.groups import with_option_groups
from isatool.cli.options import SOURCES, option
from isatool.cli.output import console, say, show_json


@with_option_groups
def compare(
    *,
    case: Annotated[
        str, options.case(f"A case file, a bundled case such as matmul, a source ({SOURCES}) or a saved run.")
    ],
    right_source: Annotated[
        str | None, typer.Argument(help="A second source, or one-sided case, to compare with.")
    ] = None,
    device: options.Device = None,
    target: options.Target = None,
    left: Annotated[str | None, option("--left TOOLCHAIN", "The left side's compiler, like igc-1.0.")] = None,
    right: Annotated[str | None, option("--right TOOLCHAIN", "The right side's compiler.")] = None,
    no_run: options.NoRun = False,
    experiments: Annotated[
        bool,
        option("--experiments", "Try the first findings' remedies, and say how much of the gap they close."),
    ] = False,
    out: options.Out = None,
    timing: options.TimingFlags,
    margin: options.Margin = None,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    full: options.Full = False,
    json: options.Json = False,
    build_flags: options.BuildFlags,
) -> None:
    """Run and time two kernels, and explain the gap in their ISA.

    Their results are verified first, and the report is saved.
    """
    from isatool.results.comparison import Aborted
    from isatool.workflows.compare.case import named_toolchains, opened_case
    from isatool.workflows.compare.run import compare_case

    toolchains = named_toolchains(left, right)
    with opened_case(case, right_source, build_flags.options(), toolchains) as loaded:
        run, view, failure = compare_case(
            loaded,
            toolchains,
            device=device,
            target=target,
            run=not no_run,
            out=out,
            plan=timing.plan(margin),
            timeout=timeout,
            experiments=experiments,
        )
    if json and (run.execution or not failure):
        show_json(run)
    elif view:
        from isatool.report.terminal.story import paint_stories

        paint_stories([view], console(), full)
    elif run.execution:
        from isatool.report.terminal.execution import paint_execution

        console().print(paint_execution(run.execution))
    if failure:
        raise failure
    if isinstance(run, Aborted):
        say(f"{run.error}\nSo there is no diff. Name a GPU model with --target to compare its code.")
    elif run.has_measured_gap and not (experiments or loaded.confined):
        say(f"To test the explanation by the clock: {_with_experiments(sys.argv[1:])}")
    say(f"Saved {run.folder}/{'report.html' if view else 'run.json'}")
    run.raise_if_failed()


def _with_experiments(arguments: list[str]) -> str:
    """Leaves out `--out`, whose folder now holds this run."""
    kept = (
        word for before, word in pairwise(["", *arguments]) if "--out" not in (before, word.partition("=")[0])
    )
    return shlex.join(["isatool", *kept, "--experiments"])
