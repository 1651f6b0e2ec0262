"""Decides where each side of a case runs, and through which driver."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from isatool.apis.protocol import backend_of
from isatool.base.errors import InputError, NoDevice
from isatool.base.registry import KERNEL_APIS, Api, api_title
from isatool.case.model import Case
from isatool.compilers.compiler import compiler_for
from isatool.engine.devices.discovery import DeviceAccess, Inventory, devices_in
from isatool.engine.devices.pairing import best_devices, can_pair, matching, may_be_same_gpu, proof_of
from isatool.results.device import Device, Proof
from isatool.results.finding import SideName
from isatool.toolchain.components import CPU_DRIVERS, cpu_driver_name
from isatool.toolchain.environment import Environment
from isatool.toolchain.model import Toolchain
from isatool.toolchain.resolve import driver_environment, resolve

# With direct submission, Intel's OpenCL runtime keeps the engine for 5 ms after its last kernel, into the
# other side's turn.
_NO_DIRECT_SUBMISSION = Environment().with_variables(NEOReadDebugKeys="1", EnableDirectSubmission="0")
_AMBIGUOUS = (
    "Several GPUs could be meant, and their drivers give no PCI address or UUID that tells them apart"
)


@dataclass
class Placement:
    accesses: dict[SideName, DeviceAccess]
    proof: Proof | None
    notes: list[str]
    toolchains: dict[SideName, Toolchain] = field(default_factory=dict)
    """It has only the sides that run on a toolchain's driver in place of the system's."""
    foreign: set[SideName] = field(default_factory=set)
    """The sides whose toolchain cannot drive the device, so that what runs is not what it compiles."""

    @property
    def devices(self) -> dict[SideName, Device]:
        return {name: access.device for name, access in self.accesses.items()}

    @property
    def on_cpu(self) -> bool:
        return any(device.kind == "cpu" for device in self.devices.values())

    @property
    def title(self) -> str:
        return " and ".join(dict.fromkeys(device.name for device in self.devices.values()))


def place(
    case: Case,
    wanted: str | None,
    toolchains: Mapping[SideName, str],
    deadline: float,
    newer: Collection[str] = (),
) -> Placement:
    apis = case.apis
    inventory = Inventory(deadline, newer)
    chosen = choose(inventory, apis, wanted, allow_cpu=not case.confined)
    accesses = {name: inventory.found[chosen[side.api]] for name, side in case.sides.items()}
    first, last = (inventory.found[chosen[api]].device for api in (apis[0], apis[-1]))
    proof = None if len(accesses) == 1 else "one-driver" if len(apis) == 1 else proof_of(first, last)
    placement = Placement(accesses, proof, inventory.problems)
    if placement.on_cpu:
        placement.notes.append(_why_cpu(inventory, apis, wanted, placement))
        return placement
    for name in accesses.keys() & toolchains.keys():
        _use_toolchain(placement, name, toolchains[name], deadline)
    if placement.toolchains and len(accesses) == 2:
        placement.proof = proof_of(*placement.devices.values())
    for name, access in accesses.items():
        if access.device.implementation == "neo" and "EnableDirectSubmission" not in os.environ:
            accesses[name] = replace(access, environment=access.environment + _NO_DIRECT_SUBMISSION)
    return placement


def has_gpu_for(case: Case, deadline: float) -> bool:
    apis, inventory = case.apis, Inventory(deadline)
    inventory.add_system_drivers(apis)
    chosen = best_devices(_devices(inventory), apis, None)
    return chosen is not None and inventory.found[chosen[apis[0]]].device.kind == "gpu"


def cpu_drivers_for(case: Case, wanted: str | None, deadline: float) -> list[str] | None:
    """Returns the private drivers that `place` would install, or None if the case runs on no CPU."""
    apis, inventory = case.apis, Inventory(deadline)
    inventory.add_system_drivers(apis if wanted is None else KERNEL_APIS)
    if chosen := best_devices(_devices(inventory), apis, wanted):
        return [] if inventory.found[chosen[apis[0]]].device.kind == "cpu" else None
    if case.confined or not CPU_DRIVERS.keys() >= {*apis} or not may_want_cpu(_devices(inventory), wanted):
        return None
    return [cpu_driver_name(api) for api in inventory.without_cpu(apis)]


def choose(
    inventory: Inventory,
    apis: Sequence[Api],
    wanted: str | None,
    allow_cpu: bool,
    searched: Sequence[Api] = (),
) -> dict[Api, int]:
    """Fills the inventory as far as it must: private drivers are fetched only if the system's will not do."""
    # An index counts the devices of every API, whichever the case uses.
    searched = searched or (apis if wanted is None else KERNEL_APIS)
    inventory.add_system_drivers(searched)
    chosen = best_devices(_devices(inventory), apis, wanted)
    if not allow_cpu and (chosen is None or inventory.found[chosen[apis[0]]].device.kind == "cpu"):
        raise InputError(
            "A case from someone else runs only on a GPU: on a CPU driver its kernels would be native code. "
            "Use --no-run."
        )
    if chosen is None and CPU_DRIVERS.keys() >= {*apis} and may_want_cpu(_devices(inventory), wanted):
        inventory.add_cpu_drivers(searched if str(wanted).isdecimal() else apis)
        chosen = best_devices(_devices(inventory), apis, wanted)
    if chosen is not None:
        return chosen
    needed = " and ".join(api_title(api) for api in apis)
    found = inventory.describe()
    found += f"\n{_AMBIGUOUS}." if _is_ambiguous(_devices(inventory), wanted) else ""
    if wanted is None:
        served = {device.api for device in _devices(inventory)}
        advice = backend_of(min(apis, key=lambda api: (api in served, api in CPU_DRIVERS))).IF_MISSING
        raise NoDevice(f"No device runs {needed}. {advice} {found}")
    raise InputError(f"--device {wanted}: no such device runs {needed}. See `isatool devices`. {found}")


def may_want_cpu(devices: list[Device], wanted: str | None) -> bool:
    """A mistyped name on a machine with a GPU must not start a download."""
    if wanted is None or str(wanted).lower() == "cpu":
        return True
    if named := matching(devices, wanted):
        return any(devices[index].kind == "cpu" for index in named)
    return str(wanted).lower() != "gpu" and best_devices(devices, list(CPU_DRIVERS), "gpu") is None


def _devices(inventory: Inventory) -> list[Device]:
    return [access.device for access in inventory.found]


def _is_ambiguous(devices: list[Device], wanted: str | None) -> bool:
    named = devices if wanted is None else [devices[index] for index in matching(devices, wanted)]
    pairs = ((one, other) for one in named for other in devices if one.api != other.api and one.kind == "gpu")
    return any((proof_of(*pair) or may_be_same_gpu(*pair)) and not can_pair(*pair, devices) for pair in pairs)


def _why_cpu(inventory: Inventory, apis: Sequence[Api], wanted: str | None, placement: Placement) -> str:
    gpus = [device for device in _devices(inventory) if device.kind == "gpu"]
    lacking = [api_title(api) for api in apis if all(gpu.api != api for gpu in gpus)]
    if wanted is not None:
        cause = "As asked"
    elif not gpus:
        cause = "No GPU was found"
    elif lacking:
        cause = f"{gpus[0].name} has no {lacking[0]} driver"
    elif _is_ambiguous(gpus, None):
        cause = _AMBIGUOUS
    else:
        cause = f"No one GPU has drivers for both {' and '.join(map(api_title, apis))}"
    drivers = " and ".join(dict.fromkeys(map(_cpu_driver_title, placement.devices.values())))
    return f"{cause}: the kernels ran on the CPU, with {drivers}."


def _cpu_driver_title(device: Device) -> str:
    name = "PoCL" if device.implementation == "pocl" else device.driver
    return name if device.private else f"the system's {name}"


def _use_toolchain(placement: Placement, name: SideName, toolchain_name: str, deadline: float) -> None:
    present = placement.accesses[name].device
    if toolchain_name == "system":
        return
    compiler = compiler_for(present.vendor_id, present.api)
    if compiler and compiler.DRIVES_GPUS:
        toolchain = resolve(toolchain_name, compiler.FAMILY)
        environment = driver_environment(toolchain)
        offered = devices_in(present.api, environment, deadline, private=True) if environment else []
        views = [access.device for access in offered]
        if same := [access for access in offered if can_pair(access.device, present, views)]:
            placement.accesses[name], placement.toolchains[name] = same[0], toolchain
            return
    placement.foreign.add(name)
    placement.notes.append(
        f"{toolchain_name} cannot drive {present.name}, so the {name} side ran on {present.driver}."
    )
