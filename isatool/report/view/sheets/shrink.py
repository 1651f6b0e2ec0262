"""A shrunk source: what it keeps, and how to see that again."""

from pathlib import PurePath

from isatool.base.wording import counted
from isatool.report.prose.shrink import inspect_command, kept_in, size_of
from isatool.report.view.model import Statement
from isatool.report.view.sheets.model import Cell, Sheet, Snippet
from isatool.results.shrink import Shrunk

_SOURCE_LINES = 100
_STOPS = {
    "budget": "The time ran out, so it may shrink further. Raise --budget, or shrink the new case.",
    "interrupt": "It was interrupted, so it may shrink further.",
}


def sheet_of_shrunk(result: Shrunk) -> Sheet:
    notes = [
        f"{counted(result.tests, 'test')} in {result.seconds:.0f} s. {_STOPS.get(result.stopped_by, '')}"
    ]
    if result.crashes:
        notes.append(
            f"A compiler or a driver crashed or ran out of time in {counted(result.crashes, 'test')}."
        )
    if result.finding:
        notes.append("It no longer computes what the original did, and was not checked for running on a GPU.")
    return Sheet(
        title=f"Shrunk {PurePath(result.original).name}",
        subtitle=f"for {result.target}, with {result.toolchain}",
        statements=[
            Statement(size_of(result), "counted"),
            Statement(kept_in(result), "estimated" if result.finding else "emulated"),
        ],
        sections=[
            Snippet(PurePath(result.source).name, [*map(Cell, result.text.splitlines())], _SOURCE_LINES),
            Snippet("To see it", [Cell(inspect_command(result))]),
        ],
        records=[],
        notes=[each.strip() for each in notes],
    )
