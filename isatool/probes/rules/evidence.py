"""One device's measurements, as rules see them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from isatool.base.wording import number
from isatool.results.probe import ProbedDevice, ProbeMeasurement
from isatool.results.probe_setup import Direction, Operation, Setup

LARGE = 8 << 20
"""From this size, a transfer's rate no longer depends on its fixed cost of some tens of microseconds."""
BEYOND_CACHES = 128 << 20
"""From this size, a stream comes from memory on all but the GPUs with the largest caches."""
FASTEST_LINK = 1000.0
"""This many GB/s is twice the fastest link between a host and a GPU, Grace Hopper's."""
DIRECTIONS: dict[Direction | None, str] = {
    "to-device": "host to device",
    "to-host": "device to host",
    "on-device": "on the device",
}


class ResultRow(NamedTuple):
    """A measurement that has a value."""

    value: float
    setup: Setup
    measurement: ProbeMeasurement

    @property
    def traffic(self) -> float:
        """A copy on the device reads each byte of its payload and writes it again."""
        copies = self.setup.operation in ("copy", "rectangle", "image") or self.setup.pattern == "copy"
        doubled = copies and self.setup.direction == "on-device" and self.measurement.counts == "payload"
        return self.value * 2 if doubled else self.value

    @property
    def is_large(self) -> bool:
        """A row of a log with no size counts as large, since those tools use hundreds of megabytes."""
        return self.setup.size is None or self.setup.size >= LARGE

    @property
    def may_be_compressed(self) -> bool:
        return bool(self.setup.compressed) and self.setup.data != "random"


class Diagnostic(NamedTuple):
    id: str
    title: str
    message: str
    evidence: Sequence[ProbeMeasurement]
    advice: str = ""
    fault: bool = True
    """False makes it an observation."""


class Evidence:
    def __init__(self, device: ProbedDevice, measurements: list[ProbeMeasurement]) -> None:
        self.device = device
        self.measurements = measurements
        self.rows = [
            ResultRow(each.value, each.setup, each) for each in measurements if each.value is not None
        ]

    def rates(self, *operations: Operation, **fields: object) -> list[ResultRow]:
        """Returns the rows in GB/s of those operations, whose setups have those values."""
        return [
            row
            for row in self.rows
            if row.setup.operation in operations
            and row.measurement.unit == "GB/s"
            and all(getattr(row.setup, name) == value for name, value in fields.items())
        ]


Rule = Callable[[Evidence], Iterable[Diagnostic]]


def group_by_setup(rows: Iterable[ResultRow], *apart_from: str) -> list[list[ResultRow]]:
    """Groups the rows whose setups differ only in those fields."""
    groups = defaultdict(list)
    for row in rows:
        groups[replace(row.setup, **dict.fromkeys(apart_from)), row.measurement.counts].append(row)
    return list(groups.values())


def fastest(rows: Iterable[ResultRow]) -> ResultRow | None:
    return max(rows, key=lambda row: row.traffic, default=None)


def is_below(slow: ResultRow, share: float, fast: ResultRow) -> bool:
    """True if `slow` has less than that share of `fast`'s traffic, even at their intervals' nearest ends."""
    most = slow.measurement.interval[1] / slow.value if slow.measurement.interval else 1
    least = fast.measurement.interval[0] / fast.value if fast.measurement.interval else 1
    return slow.traffic * most < share * fast.traffic * least


def rate(value: float) -> str:
    return f"{number(float(value))} GB/s"


def cited(*rows: ResultRow) -> list[ProbeMeasurement]:
    return [row.measurement for row in rows]
