"""Formats PCI addresses alike for every API, since equal addresses prove that two devices are one GPU."""

from pathlib import Path

PCI_DEVICES = Path("/sys/bus/pci/devices")


def pci_address(domain: int, bus: int, device: int, function: int) -> str:
    return f"{domain:04x}:{bus:02x}:{device:02x}.{function:x}"


def address_in_any_domain(vendor_id: int, bus: int, device: int, function: int) -> str | None:
    """Completes an address that lacks its domain. Returns None if several of the vendor's devices match."""
    usual = pci_address(0, bus, device, function)
    vendors = PCI_DEVICES.glob(f"*{usual[4:]}/vendor")
    found = [file.parent.name for file in vendors if int(file.read_text(), 16) == vendor_id] or [usual]
    return found[0] if len(found) == 1 else None
