from typing import Annotated

from isatool.cli import options
from isatool.cli.groups import with_option_groups
from isatool.cli.options import option
from isatool.cli.output import show


@with_option_groups
def time(
    *,
    case: Annotated[str, options.case("A case file, or a bundled case such as matmul.")],
    device: options.Device = None,
    left: Annotated[str | None, option("--left TOOLCHAIN", "The left side's driver, on Intel.")] = None,
    right: Annotated[str | None, option("--right TOOLCHAIN", "The right side's driver, on Intel.")] = None,
    timing: options.TimingFlags,
    margin: options.Margin = None,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    json: options.Json = False,
    build_flags: options.BuildFlags,
) -> None:
    """Verify a case's two kernels, and time them."""
    from isatool.report.terminal.execution import paint_execution
    from isatool.workflows.time import time

    result = time(
        case,
        device=device,
        left=left,
        right=right,
        options=build_flags.options(),
        plan=timing.plan(margin),
        timeout=timeout,
    )
    show(result, paint_execution, json)
    result.raise_if_failed()
