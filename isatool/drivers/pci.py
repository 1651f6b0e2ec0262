"""A PCI address, spelled one way for every API, since equal addresses prove that two devices are one GPU."""


def pci_address(domain: int, bus: int, device: int, function: int) -> str:
    return f"{domain:04x}:{bus:02x}:{device:02x}.{function:x}"
