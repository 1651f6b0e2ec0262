from functools import partial
from pathlib import Path
from typing import Annotated

from isatool.cli import options, sheets
from isatool.cli.groups import with_option_groups
from isatool.cli.options import Texts, option
from isatool.cli.sheets import FIGURES

_limit = partial(option, panel="Fail a kernel on")
_MAX = f"A figure over a number (registers=100), or a rise from the baseline (cost=+5%). {FIGURES}"


@with_option_groups
def check(
    *,
    kernels: Annotated[Texts, options.case("Sources, folders and cases. By default, the baseline's.")] = None,
    baseline: Annotated[Path | None, option("--baseline FILE", "Check against this file's figures.")] = None,
    save: Annotated[Path | None, option("--save FILE", "Save the figures as a new baseline.")] = None,
    update: Annotated[bool, option("--update", "Accept the current figures into the --baseline.")] = False,
    no_spills: Annotated[bool, _limit("--no-spills", "Any register spill.")] = False,
    no_scheduler: Annotated[Texts, _limit("--no-scheduler MODE", "A Mesa scheduler mode, like lifo.")] = None,
    no_finding: Annotated[Texts, _limit("--no-finding ID", "A finding, like exposed-load-latency.")] = None,
    most: Annotated[Texts, _limit("--max FIGURE=N", _MAX)] = None,
    target: Annotated[Texts, option("--target GPUS", "Compile for these GPUs, such as tgl,dg2.")] = None,
    toolchain: Annotated[
        Texts, option("--toolchain TOOLCHAINS", "The compilers, one for each API, such as mesa-25.0,igc-1.0.")
    ] = None,
    running: sheets.Running,
    jobs: sheets.Jobs = None,
    output: sheets.Output,
    build_flags: options.BuildFlags,
) -> None:
    """Check kernels against a baseline or against limits.

    Exits with 1 if a kernel fails.
    """
    from isatool.report.view.sheets.check import sheet_of_check
    from isatool.workflows.check.run import check as run_check

    result = run_check(
        kernels or (),
        sheets.limits(no_scheduler, no_finding, no_spills, most),
        baseline=baseline,
        save=save,
        update=update,
        targets=target,
        toolchains=toolchain,
        options=build_flags.options(),
        jobs=jobs,
        **running.keywords(),
        **output.keywords(),
    )
    output.show(result, sheet_of_check)
    result.raise_if_failed()
