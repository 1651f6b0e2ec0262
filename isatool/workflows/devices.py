"""Lists the devices that a case can run on."""

from isatool.base.errors import EnvironmentFailure
from isatool.base.registry import KERNEL_APIS, api_title
from isatool.engine.devices.discovery import Inventory
from isatool.engine.devices.pairing import proof_of
from isatool.engine.devices.placement import choose
from isatool.probes.backends import PROBE_APIS
from isatool.results.device import DeviceList, ListedDevice
from isatool.toolchain.components import CPU_DRIVERS
from isatool.worker.process import DEFAULT_DEADLINE


def devices(timeout: float = DEFAULT_DEADLINE) -> DeviceList:
    """Lists the devices. Like a run, it installs CPU drivers only if the system's will not do."""
    inventory = Inventory(timeout)
    try:
        defaults = list(
            choose(inventory, list(CPU_DRIVERS), None, allow_cpu=True, searched=KERNEL_APIS).values()
        )
    except EnvironmentFailure as error:
        if not inventory.found:
            raise
        defaults = []
        inventory.problems.append(str(error))
    found = [access.device for access in inventory.found]
    rows = [
        ListedDevice(
            index=index,
            device=device,
            same_as={
                other: proof
                for other, candidate in enumerate(found)
                if other != index and (proof := proof_of(device, candidate))
            },
            default=index in defaults,
        )
        for index, device in enumerate(found)
    ]
    return DeviceList(devices=rows, notes=inventory.problems + _for_probes_only(timeout))


def _for_probes_only(timeout: float) -> list[str]:
    """Describes the devices that only probes reach. They get no index, since no case runs on them."""
    inventory = Inventory(timeout)
    inventory.add_system_drivers([api for api in PROBE_APIS if api not in KERNEL_APIS])
    return inventory.problems + [
        f"`isatool probe` also reaches {device.name} ({device.pci_address or 'no PCI address'}) through "
        f"{api_title(device.api)}."
        for device in (access.device for access in inventory.found)
    ]
