"""The table of `devices`."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from isatool.base.registry import api_title
from isatool.report.plain import printable
from isatool.report.terminal.text import styled
from isatool.results.device import PROOF_NAMES, DeviceList, ListedDevice


def paint_devices(result: DeviceList) -> RenderableType:
    table = Table(box=None, pad_edge=False)
    for heading in ("#", "API", "Kind"):
        table.add_column(heading, no_wrap=True)
    table.add_column("Device", overflow="fold")
    for row in result.devices:
        device = row.device
        name = Text.assemble((printable(device.name), "bold"), "\n", printable("\n".join(_details(row))))
        table.add_row(f"{row.index}{'*' * row.default}", api_title(device.api), device.kind.upper(), name)
    legend = Text("\n* marks the default devices. --device chooses another.", "dim")
    return Group(table, legend, *(styled(note, "yellow") for note in result.notes))


def _details(row: ListedDevice) -> list[str]:
    device = row.device
    origin = " (from isatool's cache)" * device.private
    details = [f"{device.driver} {device.driver_version}{origin}, {device.memory_bytes / 2**30:.1f} GiB"]
    if device.kind == "gpu":
        details.append(f"UUID {device.uuid or 'unknown'}, PCI {device.pci_address or 'unknown'}")
        same = [
            f"the same GPU as #{index}, proven by {PROOF_NAMES[proof]}"
            for index, proof in row.same_as.items()
        ]
        details += same or ["not proven to be the same GPU as any other row"]
    return details
