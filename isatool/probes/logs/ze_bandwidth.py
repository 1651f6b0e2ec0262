"""ze_bandwidth, of level-zero-tests: copies between zeMemAllocHost's memory and the device, by size."""

import re
from collections.abc import Iterator

from isatool.probes.logs.model import Entry, Event, Log, LoggedTest, LogLine, Unread
from isatool.probes.logs.values import NUMBER, number_of, result_of_number
from isatool.results.probe_setup import Direction, Setup

TOOL = "ze_bandwidth"

_TO_DEVICE, _TO_HOST, _BOTH = "Host->Device", "Device->Host", "Host<->Device"
_ALL = "all devices"
_DIRECTIONS: dict[str, Direction] = {_TO_DEVICE: "to-device", _TO_HOST: "to-host"}
_HEADINGS = {
    "host->device": _TO_DEVICE, "host-to-device": _TO_DEVICE,
    "device->host": _TO_HOST, "device-to-host": _TO_HOST,
    "host<->device": _BOTH, "device<->host": _BOTH, "bidirectional": _BOTH,
}  # fmt: skip
_WAY = "|".join(_HEADINGS)
_HEADING = re.compile(rf"({_WAY})(?:(?: \S+)? BANDWIDTH AND LATENCY.*)?", re.I)
# Before February 2023 each row began with its direction, and there was no row for each device.
_ROW = re.compile(
    rf"(?P<way>{_WAY})?\[ ?(?:Device (?P<device>\d{{1,4}}) |(?P<total>Total) )? ?(?P<size>\d{{1,15}})\]: "
    rf"BW = ?(?P<rate>{NUMBER}) GBPS.*",
    re.I,
)
_BARE_HEADING = re.compile(f"(?:{_WAY})[,;]*", re.I)
_RULE = re.compile("-{10,}[,;]*")
_CSV_HEADER = re.compile(r'"?Transfer_size"?([,; ])"?Bandwidth_\(GBPS\).*', re.I)
_CSV_ROW = {
    mark: re.compile(rf'"?(?P<size>\d{{1,15}})"?{mark}"?(?P<rate>[^{mark}"]+)"?{mark}[^{mark}]*')
    for mark in ",; "
}
_COMMAND = re.compile(r"(?:.*[ /\\])?ze_bandwidth(?:\.exe)?(?P<options> -.*)?")
_GROUP_OPTION = re.compile(r" -g (\d{1,4})")
_GROUP_LINE = re.compile(r"(?:\[Device \d+\] )?Running (?:H2D|D2H) with (\d{1,4}),.*", re.I)


def read_ze_bandwidth(log: Log) -> Iterator[Event]:
    way = group = None
    devices: set[str] = set()
    for index, line in enumerate(log.lines):
        if heading := line.match(_HEADING):
            way, devices = _HEADINGS[heading[1].lower()], set()
        elif command := line.match(_COMMAND):
            option = _GROUP_OPTION.search(command["options"] or "")
            way, group = None, option and option[1]
        elif running := line.match(_GROUP_LINE):
            group = running[1]
        elif row := line.match(_ROW):
            if row["device"]:
                devices.add(row["device"])
            # With one device, the total only repeats its row.
            if not row["total"] or len(devices) != 1:
                part = f"device {row['device']}" if row["device"] else _ALL if row["total"] else None
                yield _event(line, row, _HEADINGS[row["way"].lower()] if row["way"] else way, group, part)
            # Each block has its own heading, and the next may be lost from a paste.
            way = None if row["total"] else way
        elif header := line.match(_CSV_HEADER):
            for csv_line, csv_row, part in _csv_rows(log, index + 1, _CSV_ROW[header[1]]):
                yield _event(csv_line, csv_row, way, group, part)


def _csv_rows(
    log: Log, start: int, pattern: re.Pattern[str]
) -> Iterator[tuple[LogLine, re.Match[str], str | None]]:
    """CSV names no device. Between two rules are a row for each and their total, except in old versions."""
    block: list[tuple[LogLine, re.Match[str]]] = []
    is_ruled = False
    for line in map(log.lines.__getitem__, range(start, len(log.lines))):
        if (row := line.match(pattern, numeric=True)) and number_of(row["rate"]) is not None:
            block.append((line, row))
        elif line.match(_RULE):
            is_ruled = True
            yield from _devices_of(block[:-1] or block)
            block = []
        elif not line.match(_BARE_HEADING):
            break
    if is_ruled:
        # It is cut off, so its last row may be a device's or the total.
        yield from _devices_of(block[:-1] or block)
    else:
        yield from ((line, row, None) for line, row in block)


def _devices_of(
    rows: list[tuple[LogLine, re.Match[str]]],
) -> Iterator[tuple[LogLine, re.Match[str], str | None]]:
    return ((line, row, f"listed device {place}") for place, (line, row) in enumerate(rows, 1))


def _event(line: LogLine, row: re.Match[str], way: str | None, group: str | None, part: str | None) -> Event:
    if way is None:
        return Unread(line.number, "no heading above them says which way ze_bandwidth copied")
    size, variant = int(row["size"]), group and f"engine group {group}"
    # Both ways at once, or several devices, add up to more than one link carries.
    if way == _BOTH or part == _ALL:
        setup = Setup(operation="other", size=size, variant=variant)
    else:
        setup = Setup(
            operation="copy",
            direction=_DIRECTIONS[way],
            memory="pinned",
            size=size,
            clock="host",
            variant=variant,
        )
    test = LoggedTest(f"{way}, {size:,} bytes", "transfer", setup, "GB/s", "payload")
    return Entry(line.number, TOOL, test, result_of_number(row["rate"]), "level-zero", part)
