from isatool.cli import options
from isatool.cli.output import show


def devices(timeout: options.Timeout = options.DEFAULT_TIMEOUT, json: options.Json = False) -> None:
    """List the devices, and show which are the same GPU."""
    from isatool.report.terminal.devices import paint_devices
    from isatool.workflows.devices import devices

    result = devices(timeout)
    show(result, paint_devices, json)
