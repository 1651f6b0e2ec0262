"""Finds devices, by asking each API's drivers in a worker."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from isatool.apis.protocol import backend_of
from isatool.base.errors import EnvironmentFailure
from isatool.base.interruption import Threads
from isatool.base.registry import APIS, KERNEL_APIS, Api, api_title
from isatool.results.device import Device
from isatool.toolchain import components
from isatool.toolchain.environment import Environment
from isatool.worker.pool import borrow


@dataclass(frozen=True)
class DeviceAccess:
    """A device, and how a worker reaches it."""

    device: Device
    environment: Environment
    position: int
    """The index among the devices of its API in that environment."""


@dataclass
class Inventory:
    """The system's devices, then those of any private drivers. A device's index is its place here."""

    deadline: float
    newer: Collection[str] = ()
    """The APIs whose private CPU driver is to be the newer one."""
    found: list[DeviceAccess] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def add_system_drivers(self, apis: Sequence[Api]) -> None:
        """A broken driver of one API is a problem to report, and does not hide the others."""
        with Threads() as threads:
            answers = {api: threads.submit(_system_devices, api, self.deadline) for api in apis}
        for api, answer in answers.items():
            try:
                self.found += answer.result()
            except EnvironmentFailure as error:
                self.problems.append(f"The system's {APIS[api].title} drivers cannot be used: {error}")

    def describe(self) -> str:
        names = ", ".join(f"{each.device.name} ({api_title(each.device.api)})" for each in self.found)
        return "\n".join([f"Found: {names or 'none'}.", *self.problems])

    def without_cpu(self, apis: Sequence[Api]) -> list[Api]:
        served = {access.device.api for access in self.found if access.device.kind == "cpu"}
        return [api for api in apis if api in components.CPU_DRIVERS and api not in served]

    def add_cpu_drivers(self, apis: Sequence[Api]) -> None:
        """Installs and lists a private CPU driver for each API that has no CPU device yet."""
        lacking = self.without_cpu(apis)
        components.ensure(*(components.cpu_driver_name(api, api in self.newer) for api in lacking))

        def private_devices(api: Api) -> list[DeviceAccess]:
            return devices_in(api, components.cpu_driver(api, api in self.newer), self.deadline, private=True)

        with Threads() as threads:
            for accesses in threads.map(private_devices, lacking):
                self.found += accesses


def devices_in(api: Api, environment: Environment, deadline: float, private: bool) -> list[DeviceAccess]:
    if api in KERNEL_APIS:
        environment += backend_of(api).worker_environment()
    with borrow(environment, f"Listing the {APIS[api].title} devices", deadline) as worker:
        devices = worker.call(backend_of(api).devices)
    return [
        DeviceAccess(replace(device, private=private), environment, position)
        for position, device in enumerate(devices)
    ]


def _system_devices(api: Api, deadline: float) -> list[DeviceAccess]:
    environment = backend_of(api).system_environment()
    return [] if environment is None else devices_in(api, environment, deadline, private=False)
