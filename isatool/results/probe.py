"""What `probe` measures or reads from a log, and its findings."""

from typing import Literal

from msgspec import Struct, field

from isatool.base.errors import CheckFailed, EnvironmentFailure
from isatool.results.comparison import Host
from isatool.results.encoding import Result
from isatool.results.finding import Finding
from isatool.results.peer import PeerRoute
from isatool.results.probe_setup import Setup
from isatool.results.timing import DeviceKind, Interval

Status = Literal["ok", "unsupported", "skipped", "timeout", "failed", "wrong", "invalid"]
"""`wrong`: it ran, and the data was not what it should be. `invalid`: a log's inf, zero or negative value."""
Counts = Literal["payload", "traffic"]
"""A copy's payload is its size. Its traffic is twice that, since each byte is read and then written."""


class Link(Struct, kw_only=True, frozen=True):
    """The narrowest PCIe link between a device and the host."""

    generation: int
    lanes: int
    gbytes_per_second: float
    """The rate in one direction, after line coding. Packet headers take another 8 to 20%."""


class ProbedDevice(Struct, kw_only=True, frozen=True):
    """One device through one API. A log leaves most of this unknown."""

    label: str
    """It is unique in a run, and a measurement's `device` refers to it."""
    name: str | None = None
    api: str | None = None
    """opencl, vulkan, level-zero, xrt, or what a log names."""
    kind: DeviceKind | None = None
    driver: str | None = None
    uuid: str | None = None
    pci_address: str | None = None
    memory_bytes: int | None = None
    link: Link | None = None
    memory_gbytes_per_second: float | None = None
    """The memory's limit in traffic, from its clock and bus width."""


class ProbeMeasurement(Struct, kw_only=True):
    device: str
    test: str
    """The display name, which is unique for a device in a measured run. Rules read `setup` instead."""
    value: float | None
    """None unless the status is `ok`."""
    unit: str | None
    """GB/s (10^9 bytes), GFLOP/s, GIOP/s, us, ns, or another that a log has."""
    counts: Counts | None
    status: Status
    reason: str | None = None
    """Why there is no value."""
    probe: str
    """transfer, memory, compute, latency or peer."""
    setup: Setup
    interval: Interval | None = None
    """The value's 99% confidence interval."""
    samples: int | None = None
    verified: bool | None = None
    note: str | None = None
    route: PeerRoute | None = None
    """The route of an API's own copy between two devices."""
    compare: list[str] | None = None
    """The command that hands this test's kernel to `compare`."""
    line: int | None = None
    """The line of the log that it was read from."""


class ProbeFinding(Finding, kw_only=True):
    """Its `lines` are a log's, and are empty in a measured run."""

    device: str
    measurements: list[int]
    """The evidence, as positions in the run's `measurements`."""


class ProbeRun(Result, kw_only=True, tag_field="kind", tag="probe"):
    measurements: list[ProbeMeasurement]
    findings: list[ProbeFinding]
    observations: list[ProbeFinding]
    """Facts that are worth knowing, and are not faults."""
    devices: list[ProbedDevice]
    notes: list[str] = field(default_factory=list)
    log: str | None = None
    """The name of the log that this was read from. None if it was measured."""
    created: str | None = None
    command: list[str] = field(default_factory=list)
    seconds: float | None = None
    host: Host | None = None
    folder: str | None = None
    """Where the run was saved. None in the saved file."""

    def evidence_for(self, finding: ProbeFinding) -> list[ProbeMeasurement]:
        """Skips a position that is out of range, as in a damaged file."""
        return [each for at in finding.measurements for each in self.measurements[at : at + 1]]

    def raise_if_failed(self) -> None:
        """Raises CheckFailed if data arrived wrong, and EnvironmentFailure if a test crashed or hung."""
        for statuses, error in ((("wrong",), CheckFailed), (("timeout", "failed"), EnvironmentFailure)):
            if bad := [each for each in self.measurements if each.status in statuses]:
                more = f" ({len(bad) - 1} more like it)" if len(bad) > 1 else ""
                raise error(f"{bad[0].device}, {bad[0].test}: {bad[0].reason}{more}")
