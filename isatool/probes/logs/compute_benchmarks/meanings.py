"""What each test of memory_benchmark measures, from its sources. No rule compares the others."""

import math
import re
from collections.abc import Callable
from typing import Any, Literal

from msgspec.structs import replace

from isatool.probes.logs.model import OTHER, LoggedTest
from isatool.results.probe import Counts
from isatool.results.probe_setup import Direction, MemoryKind, Operation, Setup

TOOL = "compute-benchmarks"
Arguments = dict[str, str]
"""A test's arguments in lower case. Each function below removes those that it accounts for."""

_SIZE = re.compile(r"(\d{1,15})(|kb|mb|gb)", re.ASCII)
_REGION = re.compile(r"(\d{1,9}):(\d{1,9}):(\d{1,9})", re.ASCII)
_SHIFTS = {"": 0, "kb": 10, "mb": 20, "gb": 30}
_CACHE_LINE = 64
# By `src`, `dst`, `memory` or `reuse`: the kind of host memory, and its alignment where the test sets one.
_HOST_MEMORY: dict[str, tuple[MemoryKind, int | None]] = {
    "host": ("usm", None),
    "usm": ("usm", None),
    "map": ("pinned", None),
    "non-usm-mapped": ("pinned", None),
    "none": ("pageable", None),
    "non-usm": ("pageable", None),
    "aligned4kb": ("pageable", 4096),
    "non-usm4kbaligned": ("pageable", 4096),
    "non-usm2mbaligned": ("pageable", 4096),
    "misaligned": ("pageable", 4),
    "non-usmmisaligned": ("pageable", 4),
}
_COMPRESSION = ("compressed", "compressedsource", "compresseddestination", "srccompressed", "dstcompressed")
# They change how a test is timed or launched, and not what it should reach.
_IGNORED_ARGUMENTS = ("api", "useevents", "lws", "origin", "rpitch", "spitch", "inorderqueue")
_DATA: dict[str, Literal["random", "zeros"]] = {"random": "random", "zeros": "zeros"}


def _on_device(operation: Operation) -> Setup:
    return Setup(operation=operation, direction="on-device", memory="device")


def _across(operation: Operation, direction: Direction, place: str) -> Setup:
    if place not in _HOST_MEMORY:
        return OTHER
    memory, alignment = _HOST_MEMORY[place]
    return Setup(operation=operation, direction=direction, memory=memory, alignment=alignment)


def _buffer(operation: Operation, direction: Direction) -> Callable[[Arguments], Setup]:
    return lambda arguments: _across(operation, direction, arguments.pop("reuse", "none"))


def _misaligned_read(arguments: Arguments) -> Setup:
    """`misalignment` is an offset from the start of a cache line."""
    if (offset := _bytes(arguments.pop("misalignment", ""))) is None:
        return OTHER
    alignment = math.gcd(offset, _CACHE_LINE)
    return Setup(operation="copy", direction="to-host", memory="pageable", alignment=alignment)


def _between(operation: Operation) -> Callable[[Arguments], Setup]:
    def setup(arguments: Arguments) -> Setup:
        """Shared memory may lie on either side, so a copy of it is compared with nothing."""
        source, destination = (
            _take(arguments, "src", "sourceplacement"),
            _take(arguments, "dst", "destinationplacement"),
        )
        if source == destination == "device":
            return _on_device(operation)
        if source == "device":
            return _across(operation, "to-host", destination)
        return _across(operation, "to-device", source) if destination == "device" else OTHER

    return setup


def _fill(arguments: Arguments) -> Setup:
    place = _take(arguments, "memory") or "device"
    return _on_device("fill") if place == "device" else _across("fill", "to-host", place)


def _stream(operation: Operation) -> Callable[[Arguments], Setup]:
    def setup(arguments: Arguments) -> Setup:
        # A `multiplier` above 1 skips elements, and the rate counts only those that it touches.
        is_whole = arguments.pop("multiplier", "1") == "1"
        if not is_whole or _take(arguments, "memory", "memoryplacement") not in ("", "device"):
            return OTHER
        width = _bytes(arguments.pop("vectorsize", ""))
        return replace(_on_device(operation), pattern=arguments.pop("type", None), width=width)

    return setup


def _mapping(operation: Operation, direction: Direction, idle_flag: str) -> Callable[[Arguments], Setup]:
    return lambda arguments: Setup(
        operation=operation, direction=None if arguments.get("mapflags") == idle_flag else direction
    )


_SETUPS: dict[str, Callable[[Arguments], Setup]] = {
    "CopyBuffer": lambda _: _on_device("copy"),
    "CopyBufferRect": lambda _: _on_device("rectangle"),
    "CopyEntireImage": lambda _: _on_device("image"),
    "CopyImageRegion": lambda _: _on_device("image"),
    "ReadBuffer": _buffer("copy", "to-host"),
    "WriteBuffer": _buffer("copy", "to-device"),
    "ReadBufferRect": _buffer("rectangle", "to-host"),
    "WriteBufferRect": _buffer("rectangle", "to-device"),
    "ReadBufferMisaligned": _misaligned_read,
    "UsmCopy": _between("copy"),
    "UsmCopyImmediate": _between("copy"),
    "QueueMemcpy": _between("copy"),
    "UsmCopyRegion": _between("rectangle"),
    "FillBuffer": _fill,
    "UsmFill": _fill,
    "UsmFillImmediate": _fill,
    "UsmFillSpecificPattern": _fill,
    "UsmMemset": _fill,
    "MapBuffer": _mapping("map", "to-host", "writeinvalidate"),
    "UnmapBuffer": _mapping("unmap", "to-device", "read"),
    "StreamMemory": _stream("stream"),
    "StreamMemoryImmediate": _stream("stream"),
    "StreamAfterTransfer": _stream("first-use"),
    "ReadDeviceMemBuffer": lambda _: _on_device("reuse"),
    "UsmSharedMigrateCpu": lambda _: Setup(operation="migrate", direction="to-host", memory="shared"),
    "UsmSharedMigrateGpu": lambda _: Setup(operation="migrate", direction="to-device", memory="shared"),
}
_BY_LOWER_CASE = {name.lower(): setup for name, setup in _SETUPS.items()}
# The stream kernels multiply the size by the number of arrays that they touch. Commands count it once.
_KERNELS = ("stream", "first-use", "reuse")


def arguments_of(text: str) -> Arguments:
    return dict(pair.partition("=")[::2] for pair in text.lower().split())


def identify(
    name: str, benchmark: str, arguments: Arguments, unit: str | None, clock: Literal["host", "device"] | None
) -> LoggedTest:
    rest = dict(arguments)
    setup = _BY_LOWER_CASE.get(benchmark.lower(), lambda _: OTHER)(rest)
    is_command = re.search("copy|memcpy|fill|memset|migrate|image", benchmark, re.IGNORECASE)
    counts: Counts | None
    if setup.operation == "other":
        probe = "transfer" if is_command else "memory" if unit == "GB/s" else "latency"
        counts = "payload" if is_command else None
    else:
        probe, counts = ("memory", "traffic") if setup.operation in _KERNELS else ("transfer", "payload")
        setup = replace(setup, clock=clock, **_conditions(rest, setup))
    return LoggedTest(
        name, "compute" if unit == "GFLOP/s" else probe, setup, unit, counts if unit == "GB/s" else None
    )


def _conditions(rest: Arguments, setup: Setup) -> dict[str, Any]:
    fields: dict[str, Any] = {"data": _DATA.get(rest.pop("contents", ""))}
    # An image's size is in pixels. It stays, and so sets the row apart.
    if (size := _bytes(rest.get("size", ""))) is not None:
        fields["size"] = size
        del rest["size"]
    if setup.operation == "rectangle" and (region := _REGION.fullmatch(rest.pop("region", ""))):
        fields |= {
            "row_bytes": int(region[1]),
            "size": math.prod(max(1, int(side)) for side in region.groups()),
        }
    if flags := [rest.pop(key) for key in _COMPRESSION if key in rest]:
        fields["compressed"] = "1" in flags
    others = sorted(
        f"{key}={value}" for key, value in rest.items() if key not in _IGNORED_ARGUMENTS and value != "0"
    )
    return fields | {"variant": " ".join(others) or None}


def _take(arguments: Arguments, *spellings: str) -> str:
    return "".join(arguments.pop(key, "") for key in spellings)


def _bytes(text: str) -> int | None:
    found = _SIZE.fullmatch(text)
    return int(found[1]) << _SHIFTS[found[2]] if found else None
