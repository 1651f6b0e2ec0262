"""The lines to change in order to get a setting."""

import re
from collections.abc import Iterator
from pathlib import Path

from isatool.case.files import included_files, text_of
from isatool.case.model import Case, Side
from isatool.isa.machines import MACHINES
from isatool.results.finding import SideName
from isatool.results.sweep import AUTO, GROUP_SIZE, SIMD, Edit, SweepRow
from isatool.workflows.batch.kernels import shown
from isatool.workflows.sweep.axes import Setting, defines_in, spec_in
from isatool.workflows.sweep.group_size import resized_text, size_of

_TABLE = re.compile(r"\s*\[+\s*([\w.]+)\s*\]")


def changes_for(case: Case, name: SideName, row: SweepRow, changed: Setting) -> tuple[list[Edit], list[str]]:
    """The edits, and advice for what no file here holds."""
    side, edits, advice = case.sides[name], [], []
    for define, value in defines_in(changed).items():
        tables = (name, f"{name}.parameters", f"{name}.defines", "parameters")
        found = [*_in_case(case, tables, define, value), *_in_source(side, define, value)]
        edits += found
        advice += [] if found else [f"Compile it with -D {define}={value}."]
    for constant, value in spec_in(changed).items():
        edits += _in_case(case, (f"{name}.spec",), constant, value)
        advice.append(f"Set the specialisation constant {constant} to {value} when creating the pipeline.")
    if GROUP_SIZE in changed:
        edits += _resizing(side, size_of(changed[GROUP_SIZE]))
        advice.append(f"Launch it in groups of {changed[GROUP_SIZE]}, with as many work-items as before.")
    if (width := changed.get(SIMD, AUTO)) != AUTO:
        edits += list(_in_case(case, (name,), "simd", width)) or _added(case, name, f"simd = {width}")
        machine = MACHINES.get(row.generation or "")
        advice.append(machine.require_width.format(width=width) if machine else f"Require SIMD{width}.")
    return [edit for edit in edits if edit.after != edit.before], advice


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    return enumerate(text_of(file, file).split("\n"), 1)


def _case_lines(case: Case, table: str) -> Iterator[tuple[int, str]]:
    """The table's header and its lines."""
    current = None
    for number, line in _lines(case.path) if _has_file(case) else ():
        if header := _TABLE.match(line):
            current = header[1]
        if current == table:
            yield number, line


def _has_file(case: Case) -> bool:
    """A bare source's case has the source on both sides of its document, and only the right one loaded."""
    return case.left is not None or case.document.left is None


def _in_case(case: Case, tables: tuple[str, ...], key: str, value: str) -> Iterator[Edit]:
    """The first place that sets the key, with the tables in the order in which they win."""
    assignment = re.compile(rf"""((?:^\s*|[{{,.]\s*){re.escape(key)}\s*=\s*)("[^"]*"|'[^']*'|[^\s,}}#]+)""")
    written = value if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", value) else f"'{value}'"
    for number, line in (each for table in tables for each in _case_lines(case, table)):
        if match := assignment.search(line.partition("#")[0]):
            after = line[: match.start(2)] + written + line[match.end(2) :]
            yield Edit(file=shown(case.path), line=number, before=line, after=after)
            return


def _added(case: Case, table: str, line: str) -> list[Edit]:
    last = [number for number, text in _case_lines(case, table) if text.strip()][-1:]
    return [Edit(file=shown(case.path), line=number, before=None, after=line) for number in last]


def _in_source(side: Side, name: str, value: str) -> Iterator[Edit]:
    definition = re.compile(rf"\s*#\s*define\s+{re.escape(name)}\s+(.+?)\s*(?://.*|/\*.*)?$")
    for file in (side.source, *included_files(side.source, side.options)):
        for number, line in _lines(file):
            if match := definition.match(line):
                after = line[: match.start(1)] + value + line[match.end(1) :]
                yield Edit(file=shown(file), line=number, before=line, after=after)


def _resizing(side: Side, size: tuple[int, ...]) -> Iterator[Edit]:
    if text := resized_text(side, size):
        for (number, before), after in zip(_lines(side.source), text.split("\n"), strict=True):
            if before != after:
                yield Edit(file=shown(side.source), line=number, before=before, after=after)
