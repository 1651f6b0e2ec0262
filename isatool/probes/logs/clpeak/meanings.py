"""What each of clpeak's rows measures and what its values mean, from its sources at 1.1.7 and 2.1.2."""

import math
import re

from isatool.probes.logs.model import OTHER, LoggedResult, LoggedTest
from isatool.probes.logs.values import MOVED_NOTHING, number_of, result_of_number
from isatool.results.probe import Status
from isatool.results.probe_setup import Direction, MemoryKind, Operation, Setup

TOOL = "clpeak"
TRANSFER, GLOBAL, LATENCY = "Transfer bandwidth", "Global memory bandwidth", "Kernel launch latency"
UNITS = {
    "gbps": "GB/s", "gflops": "GFLOP/s", "tflops": "TFLOP/s", "giops": "GIOP/s", "gops": "GIOP/s",
    "tops": "TIOP/s", "us": "us", "ns": "ns", "gtexels": "GTexel/s",
}  # fmt: skip
VECTOR = re.compile(r"(float|half|double|int|char|short)(2|4|8|16)?", re.IGNORECASE)
TYPES = {"float": "fp32", "half": "fp16", "double": "fp64", "int": "int32", "short": "int16", "char": "int8"}


def _key(name: str) -> str:
    """Text and files spell a name with different capitals, spaces and marks."""
    return re.sub("[^a-z0-9]", "", name.lower())


# By the name in the files, with the heading in the text.
_MAD_TITLES = {
    "single_precision_compute": "Single-precision compute",
    "half_precision_compute": "Half-precision compute",
    "double_precision_compute": "Double-precision compute",
    "integer_compute": "Integer compute",
    "integer_compute_char": "Integer char (8bit) compute",
    "integer_compute_short": "Integer short (16bit) compute",
}
_TITLES = {
    _key(spelling): title
    for tag, title in {
        **_MAD_TITLES,
        "integer_compute_fast": "Integer compute Fast 24bit",
        "transfer_bandwidth": TRANSFER,
        "global_memory_bandwidth": GLOBAL,
        "kernel_launch_latency": LATENCY,
        # Other backends' headings for the same tests.
        "DRAM bandwidth": GLOBAL,
        "Integer compute int32": "Integer compute",
        "Integer compute (32-bit IMAD)": "Integer compute",
        "Half-precision compute fp16xfp16+fp16": "Half-precision compute",
    }.items()
    for spelling in (tag, title)
}


def _transfer(
    name: str,
    operation: Operation,
    direction: Direction,
    memory: MemoryKind | None = None,
    blocking: bool | None = None,
) -> LoggedTest:
    setup = Setup(operation=operation, direction=direction, memory=memory, blocking=blocking)
    return LoggedTest(name, "transfer", setup, "GB/s", "payload")


# OpenCL's host array is `new`'s up to 1.1.2, and aligned to 64 bytes since. The text does not say which.
_TRANSFERS = {
    _key(spelling): test
    for test, other_spelling in [
        (_transfer("enqueueWriteBuffer", "copy", "to-device", "pageable", True), ""),
        (_transfer("enqueueReadBuffer", "copy", "to-host", "pageable", True), ""),
        (_transfer("enqueueWriteBuffer non-blocking", "copy", "to-device", "pageable", False), ""),
        (_transfer("enqueueReadBuffer non-blocking", "copy", "to-host", "pageable", False), ""),
        (_transfer("enqueueMapBuffer(for read)", "map", "to-host"), "enqueuemapbuffer"),
        (_transfer("enqueueUnmap(after write)", "unmap", "to-device"), "enqueueunmap"),
        (_transfer("memcpy from mapped ptr", "mapped-copy", "to-host"), ""),
        (_transfer("memcpy to mapped ptr", "mapped-copy", "to-device"), ""),
        (_transfer("h2d_pinned", "copy", "to-device", "pinned"), "Host->Dev (pinned)"),
        (_transfer("d2h_pinned", "copy", "to-host", "pinned"), "Dev->Host (pinned)"),
        # Vulkan's staging buffer is of any host-visible type, cached or not.
        (_transfer("h2d", "copy", "to-device"), "Host->Dev"),
        (_transfer("d2h", "copy", "to-host"), "Dev->Host"),
    ]
    for spelling in (test.name, other_spelling or test.name)
}
# The one latency of 1.x is 2.x's `dispatch`: from CL_PROFILING_COMMAND_QUEUED to _START.
_LATENCIES: dict[str, Operation] = {"dispatch": "launch", "roundtrip": "round-trip"}


def known_title(name: str) -> str | None:
    """Returns the usual heading of a known test, given any of its headings or its name in a file."""
    return _TITLES.get(_key(name))


def transfer_test(metric: str) -> LoggedTest | None:
    """A transfer is known by its row alone, without a heading."""
    return _TRANSFERS.get(_key(metric))


def identify(title: str, metric: str, printed_unit: str) -> LoggedTest:
    """A test that is not known keeps its name and its unit, and no rule compares it."""
    title, unit = known_title(title) or title, UNITS.get(printed_unit.lower(), printed_unit or None)
    if title == TRANSFER and (transfer := transfer_test(metric)):
        return transfer
    if vector := VECTOR.fullmatch(metric):
        metric = metric.lower()
    name = f"{title}: {metric}" if metric else title
    width = int(vector[2] or 1) if vector else None
    if title == GLOBAL and (vector or metric in ("read", "copy", "triad")):
        # The kernels only read. The CPU's copy and triad count every array.
        pattern = "read" if vector else metric
        setup = Setup(
            operation="stream", direction="on-device", memory="device", pattern=pattern, width=width
        )
        return LoggedTest(name, "memory", setup, unit, "traffic")
    if title in _MAD_TITLES.values() and vector:
        return LoggedTest(
            name, "compute", Setup(operation="mad", type=TYPES[vector[1].lower()], width=width), unit
        )
    if title == LATENCY and (operation := _LATENCIES.get(metric.lower())):
        return LoggedTest(f"{title}: {metric.lower()}", "latency", Setup(operation=operation), unit)
    probe = "memory" if unit == "GB/s" else "latency" if unit in ("us", "ns") else "compute"
    return LoggedTest(name, "transfer" if title == TRANSFER else probe, OTHER, unit)


STATUSES: dict[str, Status] = {"unsupported": "unsupported", "skipped": "skipped", "error": "failed"}
_INSTANT_MAP = LoggedResult(
    "invalid",
    reason="It is infinite: a map that has no data to move takes no time. The device is not at fault.",
)


def result_of(test: LoggedTest, text: str) -> LoggedResult:
    if test.setup.operation in ("map", "unmap"):
        # Since 2.0 clpeak prints 0, on purpose, for a map that it finds too fast to have copied.
        if number_of(text) == 0:
            return MOVED_NOTHING
        if number_of(text) == math.inf:
            return _INSTANT_MAP
    return result_of_number(text)


def without_value(status: str, reason: str) -> LoggedResult:
    return LoggedResult(STATUSES.get(status.lower(), "failed"), reason=reason or f"clpeak says {status}.")
