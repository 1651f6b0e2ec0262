"""clpeak's XML, JSON and CSV files, which all hold the same record for each row."""

import csv
import html
import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from isatool.probes.logs.clpeak.meanings import (
    LATENCY,
    TOOL,
    UNITS,
    identify,
    known_title,
    result_of,
    without_value,
)
from isatool.probes.logs.model import Banner, Entry, Event, Log, LogLine, Unread


class ClpeakRecord(Struct, kw_only=True):
    """Files from before 2.0 have no backend, status or display name."""

    test: str
    metric: str
    unit: str
    value: str = ""
    status: str = ""
    reason: str = ""
    display: str = ""
    backend: str = ""
    platform: str = ""
    device: str = ""
    driver: str = ""


Found = tuple[int, ClpeakRecord] | Unread
"""A record with its line number, or a row that could not be read."""


def events_of(records: Iterable[Found]) -> Iterator[Event]:
    device, seen = None, set[tuple[str, str]]()
    for found in records:
        if isinstance(found, Unread):
            yield found
            continue
        line, record = found
        own = (record.backend, record.platform, record.device, record.driver)
        # Two GPUs of one model differ only in that the rows start again.
        if own != device or (record.test, record.metric) in seen:
            device, seen = own, set()
            api = record.backend.lower() or ("opencl" if record.platform else None)
            yield Banner(line, record.device.strip() or None, api, record.driver or None)
        seen.add((record.test, record.metric))
        title = known_title(record.test) or record.display or record.test
        is_sole_latency = title == LATENCY and record.metric in ("", "latency")
        test = identify(title, "dispatch" if is_sole_latency else record.metric, record.unit)
        if record.status.lower() in ("", "ok"):
            yield Entry(line, TOOL, test, result_of(test, record.value.strip()))
        else:
            yield Entry(line, TOOL, test, without_value(record.status, record.reason))


_TAG = re.compile(r"<(?P<end>/?)(?P<name>\w++)(?P<attributes>[^<>]*+)>(?=(?P<text>[^<]*+)(?P<closed></)?)")
_ATTRIBUTE = re.compile(r"""(?<!\w)(\w++)=(?:"([^"]*+)"|'([^']*+)')""")


def read_xml(log: Log) -> Iterator[Event]:
    """Reads `--xml-file` tag by tag, since an XML parser rejects a file that has lost either end."""
    return events_of(_xml_records(log))


def _xml_records(log: Log) -> Iterator[Found]:
    """2.x has <run>, <test> and <metric>. 1.x has <platform>, <device>, and a tag for each test and row."""
    device: dict[str, str] = {}
    test: dict[str, str] = {}
    test_tag = None
    for line, tag in log.matches(_TAG):
        name = tag["name"]
        if tag["end"]:
            test_tag = None if name == test_tag else test_tag
            continue
        given = {key: html.unescape(a or b) for key, a, b in _ATTRIBUTE.findall(tag["attributes"])}
        value = tag["text"].strip() if tag["closed"] else ""
        if name == "run":
            device = {key: given.get(key, "") for key in ("backend", "platform", "device", "driver")}
        elif name == "device":
            driver = given.get("driver_version", "")
            device = {"backend": "OpenCL", "device": given.get("name", ""), "driver": driver}
        elif given.get("unit") in UNITS or (name == "test" and "unit" in given):
            test_tag = name
            test = {
                "test": given.get("name", name),
                "display": given.get("display", ""),
                "unit": given["unit"],
            }
            if name == "kernel_launch_latency" and value:
                yield line, ClpeakRecord(metric="", value=value, **test, **device)
        elif test_tag and (value or "status" in given):
            outcome = {"value": value, "status": given.get("status", ""), "reason": given.get("reason", "")}
            yield line, ClpeakRecord(metric=given.get("name", name), **outcome, **test, **device)
        elif name == "metric" and value:
            yield Unread(line, "no <test> above them says which of clpeak's tests they belong to")


_FLAT_OBJECT = re.compile(r'\{(?:[^{}"\\]++|"(?:[^"\\\n]++|\\.)*+")*+\}')
# clpeak writes `inf` and `nan` bare, and up to 2.1.2 its window wrote the locale's decimal comma.
_BARE_VALUE = re.compile(r'("value"\s*+:\s*+)([-+\w.#()]++(?:,\d++)?)')


def read_json(log: Log) -> Iterator[Event]:
    """Reads `--json-file` record by record, so that a part of the file is enough."""
    return events_of(_json_records(log))


def _json_records(log: Log) -> Iterator[Found]:
    for line, found in log.matches(_FLAT_OBJECT):
        if all(key in found[0] for key in ('"device"', '"test"', '"metric"')):
            value = _BARE_VALUE.search(found[0])
            line += found[0].count("\n", 0, value.start() if value else 0)
            try:
                yield line, msgspec.json.decode(_BARE_VALUE.sub(r'\1"\2"', found[0]), type=ClpeakRecord)
            except (msgspec.DecodeError, RecursionError):
                yield Unread(line, "they are damaged records of clpeak's JSON")


# These are format 2's columns, for rows that come without their header. Later columns were added at the end.
_COLUMNS = [
    "format_version", "backend", "platform", "device", "driver", "category", "test", "metric", "unit",
    "status", "value", "reason", "display",
]  # fmt: skip
_NEEDED = {"device", "test", "metric", "unit", "value"}
_UNIT_CELL = re.compile(rf'([,;\t|])[ "]*+(?:unit|{"|".join(UNITS)})[ "]*+(?:[,;\t|]|$)', re.IGNORECASE)
_FOUR_PLACES = re.compile(r".*[.,]\d{4}")


def read_csv(log: Log) -> Iterator[Event]:
    """Reads `--csv-file`, even after a spreadsheet has saved it again."""
    return events_of(_csv_records(log))


def _csv_records(log: Log) -> Iterator[Found]:
    header: list[str] = []
    for line in log.lines:
        cells = _cells(line)
        # A log prefix ends up in the first cell.
        names = [cell.lower().rpartition(" ")[2] for cell in cells]
        if _NEEDED.issubset(names):
            header = names
            continue
        row = dict(zip(header or _COLUMNS, cells, strict=False))
        is_a_row = row.get("unit", "").lower() in UNITS and _NEEDED.issubset(row)
        ends_in_its_value = is_a_row and line.is_cut and list(row)[-1] == "value"
        if ends_in_its_value and not _FOUR_PLACES.fullmatch(row["value"]):
            yield Unread(line.number, "they are cut off")
        elif header and cells and (not is_a_row or any(cells[len(header) :])):
            yield Unread(line.number, "their cells do not fit the header of clpeak's CSV")
        elif is_a_row:
            yield (
                line.number,
                ClpeakRecord(**{key: row[key] for key in ClpeakRecord.__struct_fields__ if key in row}),
            )


def _cells(line: LogLine) -> list[str]:
    if not (unit := _UNIT_CELL.search(line.raw)):
        return []
    return [cell.strip() for cell in next(csv.reader([line.raw], delimiter=unit[1], skipinitialspace=True))]
