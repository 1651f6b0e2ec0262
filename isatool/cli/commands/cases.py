from isatool.cli import options
from isatool.cli.output import console, show_json


def cases(json: options.Json = False) -> None:
    """List the bundled cases: ready-made pairs of kernels."""
    from isatool.workflows.cases import cases

    result = cases()
    if json:
        show_json(result)
    else:
        from isatool.report.terminal.cases import paint_cases

        console().print(paint_cases(result))
