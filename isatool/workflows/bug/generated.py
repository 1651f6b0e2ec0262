"""A recorded case with generated inputs in place of its program's data, which may be private."""

from collections.abc import Iterator

from isatool.case.arguments import is_data_file
from isatool.case.document import Document, Table
from isatool.case.value_types import bits_of, is_float

# Should a kernel turn such a float into an index, that is 0. Its roots and logarithms are finite too.
_FLOATS = {"fill": "random", "low": 0, "high": 1}
# Integers may be indices or counts, and raw bytes may be anything.
_OTHERS = {"fill": 0}


def remove_recorded_data(document: Document) -> None:
    """Afterwards no recorded side names a data file or has an `expect`."""
    sides = [side for side in (document.left, document.right) if side]
    shared = document.arguments
    for side in sides:
        if (recording := side.get("recording", document.recording)) is None:
            continue
        recording["generated"] = True
        entries = shared | side.get("arguments", {})
        everywhere = [shared, *(each.get("arguments", {}) for each in sides)]
        for name, entry in entries.items():
            if isinstance(entry, dict):
                _generate(entry, [*_views_of(name, everywhere)])


def data_files_in(document: Document) -> set[str]:
    tables = [
        document.arguments,
        *(side.get("arguments", {}) for side in (document.left, document.right) if side),
    ]
    entries = (entry for table in tables for entry in table.values() if isinstance(entry, dict))
    return {entry[key] for entry in entries for key in ("fill", "expect") if is_data_file(entry.get(key))}


def _views_of(parent: str, tables: list[Table]) -> Iterator[Table]:
    entries = (entry for table in tables for entry in table.values())
    return (entry for entry in entries if isinstance(entry, dict) and entry.get("view") == parent)


def _generate(entry: Table, views: list[Table]) -> None:
    was_expected = entry.pop("expect", None) is not None
    if was_expected:
        entry["output"] = True
    # With other inputs a kernel may write less, so an output cannot start as poison.
    if is_data_file(entry.get("fill")) or (entry.get("output") and entry.keys().isdisjoint(["fill", "view"])):
        entry |= _FLOATS if _holds_only_floats(entry, views) else _OTHERS


def _holds_only_floats(entry: Table, views: list[Table]) -> bool:
    if "image" in entry:
        return str(entry["image"]).endswith("f")
    element = str(entry["type"])
    return is_float(element) and all(
        view["type"] == element
        and isinstance(offset := view.get("offset", 0), int)
        and offset % (bits_of(element) // 8) == 0
        for view in views
    )
