"""Which device is probed, and through which APIs."""

from collections.abc import Sequence

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.base.registry import KERNEL_APIS, Api
from isatool.engine.devices.discovery import Access, Inventory
from isatool.engine.devices.pairing import can_pair, matching
from isatool.engine.devices.placement import may_want_cpu
from isatool.probes.backends.apis import APIS


def choose_views(inventory: Inventory, wanted: str | None, apis: Sequence[Api]) -> list[Access]:
    """One device, once for each of the APIs that reaches it. The default is the first GPU, else the CPU."""
    # An index counts the devices of both kernel APIs, as `devices` lists them.
    searched = [api for api in APIS if api in apis or (wanted and api in KERNEL_APIS)]
    inventory.add_system_drivers([api for api in searched if APIS[api].installed()])
    views = _views(inventory.found, wanted, apis)
    is_on_gpu = any(view.device.kind == "gpu" for view in views)
    if not is_on_gpu and may_want_cpu([access.device for access in inventory.found], wanted):
        inventory.add_cpu_drivers([api for api in KERNEL_APIS if api in searched])
        views = _views(inventory.found, wanted, apis)
    if views:
        return views
    names = ", ".join(f"{each.device.name} ({APIS[each.device.api].title})" for each in inventory.found)
    found = "\n".join([f"Found: {names or 'none'}.", *inventory.problems, *missing_apis(apis)])
    through = " or ".join(APIS[api].title for api in apis)
    if wanted is None:
        raise EnvironmentFailure(f"No device runs {through}. `isatool doctor` says what is missing. {found}")
    raise InputError(f"--device {wanted}: no such device runs {through}. See `isatool devices`. {found}")


def missing_apis(apis: Sequence[Api]) -> list[str]:
    return [
        f"{APIS[api].title} is left out: {APIS[api].if_missing}" for api in apis if not APIS[api].installed()
    ]


def _views(found: list[Access], wanted: str | None, apis: Sequence[Api]) -> list[Access]:
    devices = [access.device for access in found]
    if wanted is None:
        named = [access for access in found if access.device.api in apis]
    else:
        named = [found[index] for index in sorted(matching(devices, wanted))]
    if not named:
        return []
    chosen = min(named, key=lambda access: access.device.kind == "cpu")
    views = []
    for api in apis:
        candidates = (
            [chosen] if api == chosen.device.api else [each for each in found if each.device.api == api]
        )
        views += [
            each for each in candidates if each is chosen or can_pair(each.device, chosen.device, devices)
        ][:1]
    return views
