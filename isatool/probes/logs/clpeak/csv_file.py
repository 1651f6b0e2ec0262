"""`--csv-file`, also as a spreadsheet saves it again."""

import csv
import re
from collections.abc import Iterator

from isatool.probes.logs.clpeak.meanings import UNITS
from isatool.probes.logs.clpeak.records import Record, events_of
from isatool.probes.logs.model import Event, Line, Log, Unread

# Of format 2, for rows that come without their header. Later columns were added at the end.
_COLUMNS = [
    "format_version", "backend", "platform", "device", "driver", "category", "test", "metric", "unit",
    "status", "value", "reason", "display",
]  # fmt: skip
_NEEDED = {"device", "test", "metric", "unit", "value"}
_UNIT_CELL = re.compile(rf"""([,;\t|]) *"? *(?:unit|{"|".join(UNITS)}) *"? *(?:[,;\t|]|$)""", re.IGNORECASE)


def read_csv(log: Log) -> Iterator[Event]:
    misfits: list[Event] = []
    yield from events_of(_records(log, misfits))
    yield from misfits


def _records(log: Log, misfits: list[Event]) -> Iterator[tuple[int, Record]]:
    header: list[str] = []
    for line in log.lines:
        if not (cells := _cells(line)):
            continue
        # A log prefix ends up in the first cell.
        names = [cell.lower().rpartition(" ")[2] for cell in cells]
        if set(names) >= _NEEDED:
            header = names
            continue
        columns = header or _COLUMNS
        row = dict(zip(columns, cells, strict=False))
        if row.get("unit", "").lower() not in UNITS or not row.keys() >= _NEEDED:
            continue
        # The value is whole if a cell follows it, or the line ends.
        is_cut = line.is_cut and columns[len(row) - 1] == "value" and len(row) == len(cells)
        if (is_cut and not re.search(r"[.,]\d{4}$", row["value"])) or any(
            cells[len(header) :] if header else ()
        ):
            misfits.append(Unread(line.number, "they are cut off, or have more cells than their header"))
        else:
            yield line.number, Record(**{key: row[key] for key in Record.__struct_fields__ if key in row})


def _cells(line: Line) -> list[str]:
    if not (unit := _UNIT_CELL.search(line.raw)):
        return []
    return [cell.strip() for cell in next(csv.reader([line.raw], delimiter=unit[1], skipinitialspace=True))]
