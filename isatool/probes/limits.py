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
"""The efficiency of each generation's line coding."""


def limits_of(device: Device, environment: Environment) -> tuple[Link | None, float | None]:
    """Returns the link, and the memory's rated GB/s. Only NVIDIA's driver reports the second."""
    if device.kind == "gpu" and device.vendor_id == NVIDIA and device.uuid:
        with borrow(environment, "NVIDIA's management library") as worker:
            generation, lanes, memory_rate = worker.call(nvml.bus_facts, device.uuid)
        return _link(generation, lanes) or link_of(device), memory_rate
    return link_of(device), None


def pci_path(address: str, devices: Path = PCI_DEVICES) -> list[Path]:
    """Returns the sysfs folders from the root port down to the device, or none if sysfs lacks it."""
    folder = (devices / address).resolve()
    return [each for each in (*reversed(folder.parents), folder) if (each / "vendor").is_file()]


def link_of(device: Device, devices: Path = PCI_DEVICES) -> Link | None:
    """Returns the slowest link on the path, at the top speed of its ends, since an idle link slows down."""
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
    """Finds where the paths to two PCI addresses meet. In a virtual machine, the tree is the hypervisor's."""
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
    """Returns the host bridge, such as `pci0000:00`, then the root port, and so on down to the device."""
    parts = link.resolve().parts if link.is_symlink() else ()
    bridges = [at for at, part in enumerate(parts) if part.startswith("pci") and ":" in part]
    return parts[bridges[-1] :] if bridges else ()


# A session holds at most some ten buffers of the largest size that it fills, on the host and device together.
_MEMORY_DIVISOR = 16
_MIN_BUFFER = 1 << 20
_PADDING = 8192
"""A host buffer gets this many extra bytes, so that it can be given any alignment."""


def max_buffer_bytes(device_bytes: int, largest_buffer: int, host_bytes: int) -> int:
    """Returns the size of the largest buffer that a test may use, which is a power of two."""
    max_buffer = min(
        largest_buffer - _PADDING, device_bytes // _MEMORY_DIVISOR, host_bytes // _MEMORY_DIVISOR
    )
    if max_buffer < _MIN_BUFFER:
        raise EnvironmentFailure(
            f"The probes need {_MIN_BUFFER * _MEMORY_DIVISOR >> 20} MiB free on the host and the device."
        )
    return 1 << max_buffer.bit_length() - 1
