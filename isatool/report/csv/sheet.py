"""A sheet's rows as CSV. A column's name is its path in the JSON, and so says where its figure is from."""

import csv
import io
import re
from collections.abc import Iterator

import msgspec

from isatool.report.plain import printable
from isatool.report.view.sheets.model import Sheet

_ENDS = {2: ("low", "high"), 3: ("low", "middle", "high")}
_FORMULA = re.compile(r"\s*[-=+@\uff0d\uff1d\uff0b\uff20]|\t")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")


def paint_csv(sheet: Sheet) -> str:
    """An unknown value is an empty cell. Rows are flattened twice, so that only one is held at a time."""
    names = list(
        {name: None for record in sheet.records for name, _ in _cells(msgspec.to_builtins(record), "")}
    )
    groups = {name[:at] for name in names for at, character in enumerate(name) if character == "."}
    tops = list(dict.fromkeys(name.partition(".")[0] for name in names))
    # A table that is null in one row has its columns from another.
    names = sorted(
        (name for name in names if name not in groups), key=lambda name: tops.index(name.split(".")[0])
    )
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(names)
    for record in sheet.records:
        writer.writerow(map(dict(_cells(msgspec.to_builtins(record), "")).get, names))
    return text.getvalue()


def _cells(value: object, name: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, tuple) and len(value) in _ENDS:
        value = dict(zip(_ENDS[len(value)], value, strict=True))
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _cells(each, f"{name}.{key}" if name else key)
    elif name.endswith(("estimated.parts", "estimated.guesses")):
        return  # A table of loops fits no cell. The JSON has it.
    elif isinstance(value, list):
        yield name, _as_text(" ".join(each["message"] if isinstance(each, dict) else each for each in value))
    else:
        yield name, _as_text(value) if isinstance(value, str) else value


def _as_text(text: str) -> str:
    """A spreadsheet would run a file name such as `=cmd()` as a formula, but not after an apostrophe."""
    return "'" * bool(_FORMULA.match(text) and not _NUMBER.fullmatch(text)) + printable(text)
