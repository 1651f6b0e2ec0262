from typing import Annotated

from isatool.cli import options, sampling
from isatool.cli.groups import with_option_groups
from isatool.cli.output import console, show_json


@with_option_groups
def time(
    *,
    case: Annotated[str, options.case("A case file, or a bundled case such as matmul.")],
    device: options.Device = None,
    left: Annotated[str | None, options.toolchain("On an Intel GPU, the left side's driver.")] = None,
    right: Annotated[str | None, options.toolchain("On an Intel GPU, the right side's driver.")] = None,
    timing: sampling.TimingFlags,
    margin: sampling.Margin = None,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    json: options.Json = False,
    build_flags: options.BuildFlags,
) -> None:
    """Verify a case's two kernels, and time them."""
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
    if json:
        show_json(result)
    else:
        from isatool.report.terminal.execution import paint_execution

        console().print(paint_execution(result))
    result.raise_if_failed()
