"""What a probe is made of: tests, planned outside the worker and run inside it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from isatool.probes.backends.protocol import Kernel
from isatool.probes.outcome import Figure
from isatool.results.probe import Counts, ProbedDevice
from isatool.results.probe_setup import Setup

if TYPE_CHECKING:
    from isatool.probes.bench import Bench

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


class Scope(NamedTuple):
    """What a probe plans its tests from."""

    device: ProbedDevice
    room: int
    """The most bytes that one buffer may have: a power of two that leaves both memories mostly free."""
    thorough: bool
    peers: dict[int, ProbedDevice]
    """The other devices of the same drivers, by position."""
    position: int = 0

    @property
    def on_cpu(self) -> bool:
        return self.device.kind == "cpu"

    def size(self, on_gpu: int, on_cpu: int) -> int:
        return min(on_cpu if self.on_cpu else on_gpu, self.room)


class Test(NamedTuple):
    setup: Setup
    run: Callable[["Bench", Setup], Figure]
    """Module-level, or a partial of such: it is sent to the worker. It checks the data that it moved."""
    unit: str = "GB/s"
    counts: Counts | None = "payload"
    kernels: tuple[Kernel, ...] = ()
    """All that it launches, the measured one first."""
    comparable: bool = False
    """Its first kernel is worth handing to `compare`."""
