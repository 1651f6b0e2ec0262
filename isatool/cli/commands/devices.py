from isatool.cli import options
from isatool.cli.output import console, show_json


def devices(timeout: options.Timeout = options.DEFAULT_TIMEOUT, json: options.Json = False) -> None:
    """List the devices, and show which are the same GPU."""
    from isatool.workflows.devices import devices

    result = devices(timeout)
    if json:
        show_json(result)
    else:
        from isatool.report.terminal.devices import paint_devices

        console().print(paint_devices(result))
