"""What is known of the route that a copy took from one device to another."""

from typing import Literal

from msgspec import Struct

Topology = Literal["one-card", "one-switch", "one-host-bridge", "two-host-bridges"]
"""The nearest point of the PCIe tree that both devices are under."""
Answer = Literal["direct", "staged", "unknown"]


class PeerEvidence(Struct, kw_only=True, frozen=True):
    """Rates are GB/s of payload. None is unknown."""

    declared: bool | None
    """Whether the API says that the source can reach this buffer of the destination."""
    topology: Topology | None
    in_host_memory: bool
    """True if one of the devices has no memory of its own."""
    to_host: float
    """Measured: from the source to pinned memory."""
    from_host: float
    """Measured: from there to the destination."""
    seen_on_host: bool | None
    """Whether the copy left its data in host memory that the API would stage through."""
    host_growth: float
    """Measured: how much the process grew during the copies, as a share of one copy's size."""
    cpu_share: float
    """Measured: CPU time during the copies, as a share of their duration."""
    hops_cpu_share: float
    """The same in the busier hop. It is near 1 with a driver that polls, whatever the route."""

    @property
    def in_turn(self) -> float:
        """Estimated: staging that starts the second hop when the first has ended."""
        return 1 / (1 / self.to_host + 1 / self.from_host)

    @property
    def overlapped(self) -> float:
        """Estimated: staging in pieces, with both hops at work. No staging is faster."""
        return min(self.to_host, self.from_host)


class PeerRoute(Struct, kw_only=True, frozen=True):
    """The inferred answer to whether a copy was really peer to peer."""

    answer: Answer
    proven: bool
    """False where the answer is only the likeliest."""
    reasons: list[str]
    """The evidence for the answer, as clauses."""
    evidence: PeerEvidence
