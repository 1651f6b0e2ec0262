"""The listing of the very build that a worker makes for a present GPU."""

from dataclasses import dataclass
from pathlib import Path

from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface
from isatool.compilers.compiler import Driver, driver_for
from isatool.compilers.listing import listing_of, with_interface
from isatool.compilers.targets import INTEL, Target, target_named_in, target_of
from isatool.results.listing import Api, Listing
from isatool.toolchain.environment import Environment
from isatool.toolchain.resolve import SYSTEM
from isatool.worker.process import Worker


@dataclass(frozen=True)
class LiveDump:
    _compiler: Driver
    _target: Target | None

    @property
    def environment(self) -> Environment:
        """To add to the worker's."""
        return self._compiler.hooks()

    def listing(
        self,
        worker: Worker,
        source: Path,
        options: BuildOptions,
        interface: KernelInterface,
        device_name: str,
        driver_version: str,
    ) -> Listing | None:
        """Call it right after the job that built the kernel. None if the driver dumped nothing."""
        target = self._target or target_named_in(device_name)
        dump = self._compiler.read_dump(worker, interface.entry, target)
        if dump is None:
            return None
        return listing_of(
            with_interface(dump, interface),
            source,
            options,
            self._compiler,
            toolchain=SYSTEM,
            version=driver_version,
            target=target,
            device=device_name,
        )


def live_dump(api: Api, vendor_id: int, pci_id: int | None = None) -> LiveDump | None:
    """None for a vendor whose drivers give no listings."""
    compiler = driver_for(vendor_id, api)
    target = target_of(pci_id) if pci_id and vendor_id == INTEL else None
    return LiveDump(compiler, target) if compiler else None
