"""The limits that measurements are held against: the PCIe link, and the memory's clock and bus."""

from itertools import pairwise
from pathlib import Path

from isatool.apis import nvml
from isatool.compilers.targets import NVIDIA
from isatool.results.device import Device
from isatool.results.probe import Link
from isatool.toolchain.environment import Environment
from isatool.worker.pool import borrow

PCI_DEVICES = Path("/sys/bus/pci/devices")
_GIGATRANSFERS = (2.5, 5.0, 8.0, 16.0, 32.0, 64.0)
_PAYLOAD_SHARES = (8 / 10, 8 / 10, 128 / 130, 128 / 130, 128 / 130, 242 / 256)
"""Each generation's line coding."""


def limits_of(device: Device, environment: Environment) -> tuple[Link | None, float | None]:
    """The link, and the memory's GB/s. Only NVIDIA's driver tells the second."""
    if device.kind == "gpu" and device.vendor_id == NVIDIA and device.uuid:
        with borrow(environment, "NVIDIA's management library") as worker:
            generation, lanes, memory_rate = worker.call(nvml.bus_facts, device.uuid)
        return _link(generation, lanes) or link_of(device), memory_rate
    return link_of(device), None


def pci_path(address: str, devices: Path = PCI_DEVICES) -> list[Path]:
    """The sysfs folders from the root port down to the device. Empty if sysfs does not have it."""
    folder = (devices / address).resolve()
    return [each for each in (*reversed(folder.parents), folder) if (each / "vendor").is_file()]


def link_of(device: Device, devices: Path = PCI_DEVICES) -> Link | None:
    """At the speed that both ends can reach, since an idle link slows down, and at its present width."""
    path = pci_path(device.pci_address, devices) if device.pci_address else []
    links = []
    # A link joins a port to what is plugged into it. The hop after that is inside a switch.
    for port, plugged in list(pairwise(path))[::2]:
        try:
            speed = min(float((end / "max_link_speed").read_text().split()[0]) for end in (port, plugged))
            link = _link(_GIGATRANSFERS.index(speed) + 1, int((port / "current_link_width").read_text()))
        except (OSError, ValueError, IndexError):
            return None
        # Intel's Arc cards have a bridge of their own, behind which they claim one lane of 2.5 GT/s.
        if link and (link.generation, link.lanes) != (1, 1):
            links.append(link)
    return min(links, key=lambda link: link.gbytes_per_second, default=None)


def _link(generation: int, lanes: int) -> Link | None:
    if not (1 <= generation <= len(_GIGATRANSFERS) and 1 <= lanes <= 32):
        return None
    rate = _GIGATRANSFERS[generation - 1] * _PAYLOAD_SHARES[generation - 1] * lanes / 8
    return Link(generation=generation, lanes=lanes, gbytes_per_second=rate)
