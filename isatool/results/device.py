"""Devices, as the drivers describe them."""

import re
from typing import Literal

from msgspec import Struct

from isatool.base.registry import Api
from isatool.results.encoding import Result
from isatool.results.timing import DeviceKind

Proof = Literal["uuid", "pci", "one-driver"]
PROOF_NAMES: dict[Proof, str] = {"uuid": "UUID", "pci": "PCI address", "one-driver": "their one driver"}

ANV = "Intel open-source Mesa driver"
Implementation = Literal["anv", "neo", "rusticl", "pocl"]
_DRIVER_NAMES: dict[Implementation, str] = {
    "anv": ANV,
    "neo": r"Intel\(R\) OpenCL (HD )?Graphics",
    "rusticl": "rusticl",
    "pocl": "Portable Computing Language",
}
"""Patterns for Vulkan's `driverName` and OpenCL's platform name."""


class Device(Struct, kw_only=True, frozen=True):
    """One device as one API shows it: a GPU with two drivers is two of these."""

    api: Api
    name: str
    kind: DeviceKind
    driver: str
    driver_version: str
    vendor_id: int
    pci_id: int | None = None
    """The PCI device id, if the driver reports it."""
    uuid: str | None
    """It has 32 hexadecimal digits."""
    pci_address: str | None
    memory_bytes: int
    private: bool = False
    """True if its driver is from isatool's cache and not the system's."""
    subgroup_sizes: tuple[int, ...] = ()
    """The sizes at which a kernel can be made to run. Empty if the driver cannot be told one."""
    architecture: str | None = None
    """CUDA's name for the GPU's instruction set, such as `sm_90`."""

    @property
    def implementation(self) -> Implementation | None:
        """Returns None for a driver that needs no special handling. The vendor id would not tell."""
        return next((name for name, text in _DRIVER_NAMES.items() if re.fullmatch(text, self.driver)), None)


class ListedDevice(Struct, kw_only=True):
    index: int
    """The number that `--device` takes."""
    device: Device
    same_as: dict[int, Proof]
    """The other rows that are proven to be this GPU."""
    default: bool
    """True if an OpenCL and Vulkan case runs here when no device is named."""


class DeviceList(Result, kw_only=True):
    devices: list[ListedDevice]
    notes: list[str]
