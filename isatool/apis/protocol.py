"""What the pipeline asks of an API: a backend, which is its package, and a runtime for one device."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

from isatool.apis.binary import Binary
from isatool.base.errors import InputError
from isatool.base.registry import APIS, Api
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array
from isatool.case.steps import Memory, Step
from isatool.results.device import Device
from isatool.toolchain.environment import Environment

if TYPE_CHECKING:
    from isatool.case.storage import Raw


PAGE_BYTES = 2 << 20
"""GPUs map memory in pages of this size. A driver packs smaller buffers into one, at offsets that change the
speed of atomics, so no timed buffer is smaller."""


class Spans(NamedTuple):
    """The times of one batch, in seconds."""

    dispatches: list[float]
    """Each is the time between two device timestamps."""
    first_to_last: float
    """The device time from the start of the first dispatch to the end of the last."""
    host: float
    """The host time from submitting the batch to seeing it finished."""


class Prebuilt(NamedTuple):
    """What another worker's driver made of a kernel, from which this one's builds it sooner."""

    binary: Binary
    interface: KernelInterface


class Runtime(Protocol):
    """Drives one device, inside a worker. A view has no name here: a dispatch takes it as a `Window`."""

    def build(self, kernel: int) -> KernelInterface:
        """Compiles one of the kernels. Whatever the driver dumps, it dumps here."""

    def build_another(self, code: Any, prebuilt: Prebuilt | None = None) -> tuple[int, KernelInterface]:
        """Compiles one more kernel, and gives its number. It gets only the features that are on already."""

    def allocate(
        self, name: str, array: Array, uses: frozenset[ParameterKind], guarded: bool = False
    ) -> bool:
        """Returns whether the memory is the device's own. Only a buffer taken by address can have guards."""

    def free(self, name: str) -> None:
        """Frees a buffer. Call `prepare` again before the next run, as after `swap`."""

    def swap(self, name: str, other: str) -> None:
        """Exchanges the memory of two buffers of one shape."""

    def copy(self, source: str, destination: str) -> None: ...

    def overrun(self, name: str) -> int | None:
        """Returns the index of a guard element that was overwritten, if any was."""

    def address(self, name: str) -> int:
        """Returns a buffer's device address. Raises InputError if the kernels can take none."""

    def write(self, name: str, raw: "Raw") -> None: ...

    def read(self, name: str) -> "Raw": ...

    def prepare(self, steps: Sequence[Step], slot: int = 0) -> None:
        """Sets the steps that each run of that slot executes. Slots take turns with no new preparation."""

    def run(self, times: int, slot: int = 0) -> Spans:
        """Each step starts only when the one before has finished and its writes are visible."""


class Backend(Protocol):
    """The package of an API that runs users' kernels. Its `reproducer.py` is a `reproducer.HostApi`.

    It is cheap to import. An API that only runs probes needs just `system_environment` and `devices`.
    """

    IF_MISSING: str
    """What to tell a user who has no device for it."""
    PICKS_GROUP_SIZE: bool
    """True if its drivers choose a workgroup size where neither the kernel nor the launch has one."""

    def system_environment(self) -> Environment | None:
        """Returns what a worker needs to reach the machine's own drivers, or None if it has none."""

    def devices(self) -> list[Device]:
        """Runs in a worker."""

    def worker_environment(self) -> Environment:
        """Returns what every worker needs, whichever driver it loads."""

    def open_runtime(self, position: int, codes: Sequence[Any], for_variants: bool = False) -> Runtime:
        """Runs in a worker. `position` counts the API's devices, and `codes` are the kernels to build.

        `for_variants` also turns on the features that an edit of those kernels may need.
        """


def backend_of(api: Api) -> Backend:
    return cast(Backend, APIS[api].load())


def require_aligned(memory: Memory, alignment: int, device: str) -> None:
    if memory.offset % alignment:
        raise InputError(
            f"{memory.name} starts at byte {memory.offset:,} of {memory.allocation}, but {device} needs such "
            f"an offset to be a multiple of {alignment}."
        )
