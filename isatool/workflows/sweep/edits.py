"""The lines to change in order to get a setting."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import reduce
from pathlib import Path
from typing import Any

import tomlkit

from isatool.base.registry import is_source
from isatool.case.files import included_files, text_of
from isatool.case.model import Side
from isatool.case.variant import variant_of
from isatool.report.prose.findings.schedule import how_to_require
from isatool.results.sweep import AUTO, GROUP_SIZE, SIMD, LineEdit, SweepRow
from isatool.workflows.quoting import shown
from isatool.workflows.sweep.axes import Setting, defines_in, resizing, size_of, spec_in
from isatool.workflows.sweep.points import Sweeper


def changes_for(sweeper: Sweeper, row: SweepRow, changed: Setting) -> tuple[list[LineEdit], list[str]]:
    """Returns the edits, and advice for the settings that no file here holds."""
    name, constants, edits, advice = sweeper.side, sweeper.constants, [], []
    side, file = sweeper.case.sides[name], None if is_source(Path(sweeper.name)) else sweeper.case.path
    for define, value in defines_in(changed).items():
        tables = (name, f"{name}.parameters", f"{name}.defines", "parameters")
        found = [*_in_case(file, tables, define, value), *_in_source(side, define, value)]
        edits += found
        advice += [] if found else [f"Compile it with -D {define}={value}."]
    for constant, value in spec_in(changed).items():
        edits += _in_case(file, (f"{name}.spec",), constants.key_in_case(constant), value)
        called = constants.describe(constant)
        advice.append(f"Set the specialisation constant {called} to {value} when creating the pipeline.")
    if GROUP_SIZE in changed:
        variants = variant_of(side), resizing(side, size_of(changed[GROUP_SIZE]))
        lines = enumerate(zip(*(each.own_text.split("\n") for each in variants), strict=True), 1)
        edits += [
            LineEdit(file=shown(side.source), line=at, before=old, after=new) for at, (old, new) in lines
        ]
        advice.append(f"Launch it in groups of {changed[GROUP_SIZE]}, with as many work-items as before.")
    if (width := changed.get(SIMD, AUTO)) != AUTO:
        edits += _in_case(file, (name,), "simd", width, add=True)
        advice.append(how_to_require(width, row.generation, side.api))
    return [edit for edit in edits if edit.after != edit.before], advice


def _in_case(
    file: Path | None, tables: tuple[str, ...], key: str, value: str, add: bool = False
) -> Iterator[LineEdit]:
    """Changes the first of the tables that sets the key. With `add`, the first table gains it."""
    if file is None:
        return
    before = text_of(file, file)
    document = tomlkit.parse(before)
    for path in tables:
        table: Any = reduce(lambda outer, name: outer.get(name, {}), path.split("."), document)
        if add or key in table:
            is_bare = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?|true|false", value)
            table[key] = tomlkit.value(value) if is_bare else value
            break
    old, new = before.split("\n"), document.as_string().split("\n")
    for kind, start, stop, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        for offset, line in enumerate(new[first:last] if kind != "equal" else ()):
            is_new = start + offset >= stop
            yield LineEdit(
                file=shown(file),
                line=stop if is_new else start + offset + 1,
                before=None if is_new else old[start + offset],
                after=line,
            )


def _in_source(side: Side, name: str, value: str) -> Iterator[LineEdit]:
    definition = re.compile(rf"\s*#\s*define\s+{re.escape(name)}\s+(.+?)\s*(?://.*|/\*.*)?$")
    for file in (side.source, *included_files(side.source, side.options)):
        for number, line in enumerate(text_of(file, file).split("\n"), 1):
            if match := definition.match(line):
                after = line[: match.start(1)] + value + line[match.end(1) :]
                yield LineEdit(file=shown(file), line=number, before=line, after=after)
