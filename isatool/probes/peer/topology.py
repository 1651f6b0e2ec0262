"""Where two devices' PCIe paths meet."""

from pathlib import Path

from isatool.probes.link import PCI_DEVICES
from isatool.results.peer import Topology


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
