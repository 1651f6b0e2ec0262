"""ze_peak, of level-zero-tests. It is a port of clpeak whose rows each end in their unit."""

import re
from collections.abc import Iterator

from isatool.probes.logs.clpeak.meanings import GLOBAL, LATENCY, VECTOR, identify
from isatool.probes.logs.model import OTHER, Entry, Log, LoggedResult, LoggedTest
from isatool.probes.logs.values import NUMBER, result_of_number
from isatool.results.probe_setup import Direction, Setup

TOOL = "ze_peak"

_ROW = re.compile(
    rf"(?P<metric>\w[^:]{{0,80}}?) ?: ?(?P<number>{NUMBER}) (?P<unit>GB/s|GBPS|GFLOPS|\(us\))(?:\W.*)?",
    re.I,
)
_NO_DOUBLES = re.compile("dp_compute test skipping for missing support.*", re.I)
_TITLES = {
    "float": "single_precision_compute",
    "half": "half_precision_compute",
    "double": "double_precision_compute",
    "int": "integer_compute",
}
_COPIES: dict[str, tuple[str, Direction]] = {
    "enqueuewritebuffer": ("enqueueWriteBuffer", "to-device"),
    "enqueuereadbuffer": ("enqueueReadBuffer", "to-host"),
}
_OTHER_COPY = re.compile("(?:GPU|System Memory) Copy .*|With Blitter Engine.*", re.I)


def read_ze_peak(log: Log) -> Iterator[Entry]:
    last_copy = ""
    for line in log.lines:
        if line.match(_NO_DOUBLES):
            lacking = LoggedResult("unsupported", reason="The device lacks this type.")
            yield Entry(line.number, TOOL, identify(_TITLES["double"], "", "gflops"), lacking, "level-zero")
        elif (row := line.match(_ROW)) and (test := _test(row["metric"], row["unit"].lower())):
            # Old versions repeat each copy on the copy engine, in a row that does not name it again.
            if test.name.lower().startswith("with "):
                test = test._replace(name=f"{last_copy} {test.name}".strip())
            else:
                last_copy = test.name
            yield Entry(line.number, TOOL, test, result_of_number(row["number"]), "level-zero")


def _test(metric: str, unit: str) -> LoggedTest | None:
    vector = VECTOR.fullmatch(metric)
    if unit == "(us)":
        return _latency(metric)
    if unit == "gflops":
        kind = vector[1].lower() if vector else ""
        return (
            identify(_TITLES[kind], metric, "giops" if kind == "int" else unit) if kind in _TITLES else None
        )
    if vector:
        return identify(GLOBAL, metric, "gbps")
    if metric.lower() in _COPIES:
        name, direction = _COPIES[metric.lower()]
        # The host's end is zeMemAllocHost's since January 2023, and `GBPS` was printed until November 2024.
        setup = Setup(operation="copy", direction=direction, memory="pinned" if unit == "gb/s" else None)
        return LoggedTest(name, "transfer", setup, "GB/s", "payload")
    # Where shared memory lies during these copies is the driver's choice, so no rule compares them.
    return LoggedTest(metric, "transfer", OTHER, "GB/s", "payload") if _OTHER_COPY.fullmatch(metric) else None


def _latency(metric: str) -> LoggedTest | None:
    if metric.lower() == LATENCY.lower():
        return identify(LATENCY, "dispatch", "us")
    return LoggedTest(metric, "latency", OTHER, "us") if metric.lower().startswith("kernel ") else None
