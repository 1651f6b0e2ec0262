"""What the machine allows: the PCIe link and topology, the memory's rating, and the size of a buffer."""

from itertools import pairwise
from pathlib import Path

from isatool.apis import nvml
from isatool.apis.pci import PCI_DEVICES
from isatool.base.errors import EnvironmentFailure
from isatool.compilers.targets import NVIDIA
from isatool.results.device import Device
from isatool.results.peer import Topology
from isatool.results.probe import Link
from isatool.toolchain.environment import Environment
from isatool.worker.pool import borrow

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


def topology_of(one: str | None, other: str | None, devices: Path = PCI_DEVICES) -> Topology | None:
    """From their PCI addresses. A virtual machine shows the tree that its hypervisor made up."""
    if not (one and other):
        return None
    if one.rpartition(".")[0] == other.rpartition(".")[0]:
        return "one-card"
    paths = [_path(devices / address) for address in (one, other)]
    if not all(paths):
        return None
    first, second = paths
    if first[0] != second[0]:
        return "two-host-bridges"
    # A root port has one link, so two cards under it have a switch between them and it.
    return "one-switch" if first[1] == second[1] else "one-host-bridge"


def _path(link: Path) -> tuple[str, ...]:
    """The host bridge, such as `pci0000:00`, then the root port, and so on down to the device."""
    parts = link.resolve().parts if link.is_symlink() else ()
    bridges = [at for at, part in enumerate(parts) if part.startswith("pci") and ":" in part]
    return parts[bridges[-1] :] if bridges else ()


# A session holds at most some ten buffers of the largest size that it fills, on the host and device together.
_SHARE = 16
_LEAST = 1 << 20
_PADDING = 8192
"""What a host buffer gets on top, to be given any alignment."""


def max_buffer_bytes(device_bytes: int, largest_buffer: int, host_bytes: int) -> int:
    """A power of two."""
    max_buffer = min(largest_buffer - _PADDING, device_bytes // _SHARE, host_bytes // _SHARE)
    if max_buffer < _LEAST:
        raise EnvironmentFailure(
            f"The probes need {_LEAST * _SHARE >> 20} MiB free on the host and the device."
        )
    return 1 << max_buffer.bit_length() - 1
