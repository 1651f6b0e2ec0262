"""The probes, in the order that they run."""

from collections.abc import Callable, Iterable

from isatool.probes import compute, latency, memory, transfer
from isatool.probes.model import Scope, Test
from isatool.probes.peer import plan as peer

PROBES: dict[str, Callable[[Scope], Iterable[Test]]] = {
    "transfer": transfer.tests,
    "memory": memory.tests,
    "compute": compute.tests,
    "latency": latency.tests,
    "peer": peer.tests,
}
