"""`--csv-file`, also as a spreadsheet saves it again."""

import csv
import re
from collections.abc import Iterator

from isatool.probes.logs.clpeak.meanings import UNITS
from isatool.probes.logs.clpeak.records import Found, Record, events_of
from isatool.probes.logs.model import Event, Line, Log, Unread

# Of format 2, for rows that come without their header. Later columns were added at the end.
_COLUMNS = [
    "format_version", "backend", "platform", "device", "driver", "category", "test", "metric", "unit",
    "status", "value", "reason", "display",
]  # fmt: skip
_NEEDED = {"device", "test", "metric", "unit", "value"}
_UNIT_CELL = re.compile(rf'([,;\t|])[ "]*+(?:unit|{"|".join(UNITS)})[ "]*+(?:[,;\t|]|$)', re.IGNORECASE)
_FOUR_PLACES = re.compile(r".*[.,]\d{4}")


def read_csv(log: Log) -> Iterator[Event]:
    return events_of(_records(log))


def _records(log: Log) -> Iterator[Found]:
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
            yield line.number, Record(**{key: row[key] for key in Record.__struct_fields__ if key in row})


def _cells(line: Line) -> list[str]:
    if not (unit := _UNIT_CELL.search(line.raw)):
        return []
    return [cell.strip() for cell in next(csv.reader([line.raw], delimiter=unit[1], skipinitialspace=True))]
