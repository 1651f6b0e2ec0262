"""All that running a kernel needs of an API. Implementations live in a worker, one device to each."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array
from isatool.case.steps import Step

if TYPE_CHECKING:
    from isatool.case.array_expression import Values


class Spans(NamedTuple):
    """The times of one batch, in seconds."""

    dispatches: list[float]
    """Each between two device timestamps."""
    first_to_last: float
    """From the start of the first dispatch to the end of the last, on the device's clock."""
    host: float
    """From submitting the batch to seeing it finished."""


class Runtime(Protocol):
    """Made from a device's position among its API's devices, and the kernels that it will build."""

    def build(self, kernel: int) -> KernelInterface:
        """Compiles one of the kernels. Whatever the driver dumps, it dumps here."""

    def build_another(self, code: Any) -> int:
        """Compiles one more kernel, which needs no feature beyond the first ones', and gives its number."""

    def allocate(
        self, name: str, array: Array, uses: frozenset[ParameterKind], guarded: bool = False
    ) -> bool:
        """Returns whether the memory is the device's own. Only a buffer taken by address can have guards."""

    def free(self, name: str) -> None:
        """Of a buffer. Call `prepare` again before the next run, as after `swap`."""

    def swap(self, name: str, other: str) -> None:
        """Exchanges the memory of two buffers of one shape."""

    def copy(self, source: str, destination: str) -> None: ...

    def overrun(self, name: str) -> int | None:
        """The index of an element in the array's guards that no longer holds its poison."""

    def write(self, name: str, values: "Values") -> None: ...

    def read(self, name: str) -> "Values": ...

    def prepare(self, steps: Sequence[Step]) -> None:
        """Sets what one run is."""

    def run(self, times: int) -> Spans:
        """Each step starts only when the one before has finished and its writes are visible."""
