"""The listing of the very build that a worker makes for a present GPU."""

from collections.abc import Callable
from pathlib import Path

from msgspec import structs

from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface
from isatool.compilers.compiler import ByWidth, Driver, Dump, driver_for, listing_of, with_interface
from isatool.compilers.targets import target_of_device
from isatool.results.device import Device
from isatool.results.listing import Listing
from isatool.toolchain.environment import Environment
from isatool.toolchain.resolve import SYSTEM
from isatool.worker.process import Worker


class LiveBuild:
    def __init__(self, driver: Driver, device: Device) -> None:
        self.driver, self._device, self._target = driver, device, target_of_device(device)
        self._variants: ByWidth = {}

    @property
    def environment(self) -> Environment:
        """Returns the variables to add to the worker's environment."""
        return self.driver.dump_environment()

    def read(self, worker: Worker, interface: KernelInterface) -> None:
        """Call it right after the job that built the kernel."""
        dump = self.driver.read_dump(worker, interface.entry, self._target)
        variants = {dump.simd_width: dump} if isinstance(dump, Dump) else dump or {}
        self._variants = {width: with_interface(each, interface) for width, each in variants.items()}

    def listing(
        self, source: Path, options: BuildOptions, launched_width: Callable[[], int | None] = lambda: None
    ) -> Listing | None:
        """Returns None if the driver dumped nothing. `launched_width` picks among several widths."""
        width = launched_width() if len(self._variants) > 1 else next(iter(self._variants), None)
        if width not in self._variants:
            return None
        return listing_of(
            self._variants[width],
            source,
            as_built_on(self._device, options),
            self.driver,
            toolchain=SYSTEM,
            version=self._device.driver_version,
            target=self._target,
            device=self._device.name,
        )


def live_build(device: Device) -> LiveBuild | None:
    """Returns None for a vendor whose drivers give no listings."""
    driver = driver_for(device)
    return LiveBuild(driver, device) if driver else None


def as_built_on(device: Device, options: BuildOptions) -> BuildOptions:
    """Drops a required subgroup size if the device's driver cannot be given one."""
    return options if device.subgroup_sizes else structs.replace(options, simd=None)
