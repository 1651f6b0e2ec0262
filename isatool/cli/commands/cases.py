from isatool.cli import options
from isatool.cli.output import show


def cases(json: options.Json = False) -> None:
    """List the bundled cases: ready-made pairs of kernels."""
    from isatool.report.terminal.cases import paint_cases
    from isatool.workflows.cases import cases

    result = cases()
    show(result, paint_cases, json)
