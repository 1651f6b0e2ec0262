"""As much of Level Zero as the probes need, through the machine's own loader."""

from isatool.results.device import Device
from isatool.toolchain.environment import Environment
from isatool.toolchain.own.files import find_on_host

LOADER_SONAME = "libze_loader.so.1"


def system_environment() -> Environment | None:
    """Returns None if the machine has no Level Zero loader."""
    return Environment() if find_on_host(LOADER_SONAME) else None


def devices() -> list[Device]:
    """Loads the drivers, so it must be called in a worker."""
    from isatool.probes.backends.level_zero.device import ze_devices

    return [device.describe() for device in ze_devices()]
