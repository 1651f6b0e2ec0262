"""Chooses the device to probe, the APIs that reach it, and its peers."""

from collections.abc import Sequence

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.base.registry import APIS, KERNEL_APIS, Api, api_title
from isatool.engine.devices.discovery import DeviceAccess, Inventory
from isatool.engine.devices.pairing import can_pair, matching
from isatool.engine.devices.placement import may_want_cpu
from isatool.probes.backends import PROBE_APIS


def choose_accesses(inventory: Inventory, wanted: str | None, apis: Sequence[Api]) -> list[DeviceAccess]:
    """Returns one device, once for each API that reaches it. The default is the first GPU, else the CPU."""
    # An index counts the devices of all the kernel APIs, as `devices` lists them.
    searched = [api for api in APIS if api in apis or (wanted and api in KERNEL_APIS)]
    inventory.add_system_drivers(searched)
    accesses = _same_device(inventory.found, wanted, apis)
    is_on_gpu = any(access.device.kind == "gpu" for access in accesses)
    if not is_on_gpu and may_want_cpu([access.device for access in inventory.found], wanted):
        inventory.add_cpu_drivers([api for api in KERNEL_APIS if api in searched])
        accesses = _same_device(inventory.found, wanted, apis)
    if accesses:
        return accesses
    found = "\n".join([inventory.describe(), *missing_apis(apis)])
    through = " or ".join(api_title(api) for api in apis)
    if wanted is None:
        raise EnvironmentFailure(f"No device runs {through}. `isatool doctor` says what is missing. {found}")
    raise InputError(f"--device {wanted}: no such device runs {through}. See `isatool devices`. {found}")


def missing_apis(apis: Sequence[Api]) -> list[str]:
    return [
        f"{api_title(api)} is left out: {PROBE_APIS[api].if_missing}"
        for api in apis
        if PROBE_APIS[api].if_missing and APIS[api].load().system_environment() is None
    ]


def _same_device(found: list[DeviceAccess], wanted: str | None, apis: Sequence[Api]) -> list[DeviceAccess]:
    devices = [access.device for access in found]
    if wanted is None:
        named = [access for access in found if access.device.api in apis]
    else:
        named = [found[index] for index in sorted(matching(devices, wanted))]
    if not named:
        return []
    chosen = min(named, key=lambda access: access.device.kind == "cpu")
    accesses = []
    for api in apis:
        candidates = (
            [chosen] if api == chosen.device.api else [each for each in found if each.device.api == api]
        )
        accesses += [
            each for each in candidates if each is chosen or can_pair(each.device, chosen.device, devices)
        ][:1]
    return accesses


def peers_of(access: DeviceAccess, found: Sequence[DeviceAccess]) -> list[DeviceAccess]:
    """Returns the other devices of its kind under the same driver. Two drivers of one GPU are not peers."""
    return [other for other in found if other is not access and _family(other) == _family(access)]


def other_sources(
    accesses: Sequence[DeviceAccess], found: Sequence[DeviceAccess], apis: Sequence[str]
) -> list[DeviceAccess]:
    """Returns the devices, beside those chosen, whose copies complete the peer matrices."""
    kinds = {access.device.kind for access in accesses}
    return [
        access
        for access in found
        if access not in accesses
        and access.device.api in apis
        and access.device.kind in kinds
        and peers_of(access, found)
    ]


def _family(access: DeviceAccess) -> tuple[object, ...]:
    return access.environment, access.device.api, access.device.driver, access.device.kind
