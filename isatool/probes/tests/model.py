"""A probe's tests, which are planned outside the worker and run inside it."""

from collections.abc import Callable
from typing import NamedTuple

from isatool.probes.backends.protocol import ProbeKernel
from isatool.probes.tests.harness import Harness, ProbeValue
from isatool.results.probe import Counts, ProbedDevice
from isatool.results.probe_setup import Setup

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


class Scope(NamedTuple):
    """The facts from which a probe plans its tests."""

    device: ProbedDevice
    max_buffer: int
    """The most bytes that one buffer may have: a power of two that leaves both memories mostly free."""
    thorough: bool
    peers: dict[int, ProbedDevice]
    """The other devices of the same drivers, by position."""
    position: int = 0

    @property
    def on_cpu(self) -> bool:
        return self.device.kind == "cpu"

    def size(self, on_gpu: int, on_cpu: int) -> int:
        return min(on_cpu if self.on_cpu else on_gpu, self.max_buffer)


class ProbeTest(NamedTuple):
    setup: Setup
    run: Callable[[Harness, Setup], ProbeValue]
    """It is sent to the worker, so it must be picklable. It checks the data that it moved."""
    unit: str = "GB/s"
    counts: Counts | None = "payload"
    kernels: tuple[ProbeKernel, ...] = ()
    """Every kernel that the test launches, the measured one first."""
    comparable: bool = False
    """True if the first kernel's ISA is worth a look with `compare`."""
