"""Writes the cases that reproduce a tuning. The original's files and the edited ones lie apart."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from isatool.case.build_options import with_later
from isatool.case.document import Document, Expressions, LaunchTable, SideTable, Table, read_table
from isatool.case.export import export_case
from isatool.case.files import builds_of, located
from isatool.case.layout import SourceTree
from isatool.case.load import load_case
from isatool.case.model import Choice, Launch, Scalar, Side
from isatool.case.value_types import Feature
from isatool.tuning.edits.protocol import applied
from isatool.tuning.lab import Lab, Recipe
from isatool.tuning.variants import holds_at_any_size

T = TypeVar("T")

_EDITED = "tuned"


class Exported(NamedTuple):
    case: str
    """The name of the case that has the tuned side in place of the original."""
    pair: str
    """That of the case with the original on the left, and the tuned side on the right."""


def export_tuned(lab: Lab[Any], recipe: Recipe, folder: Path) -> Exported:
    case, name, build, tuned = lab.case, lab.side, lab.offline_build, applied(lab.draft, recipe.edits)
    plain = (
        export_case(case, folder, {name: build.toolchain}, build.target)
        if build
        else export_case(case, folder)
    )
    loaded = load_case(plain)
    plain.unlink()
    small = loaded.on_cpu if loaded.parameters != case.parameters else None
    document, as_written = loaded.document, (small or loaded).sides
    tables = {each: read_table(getattr(document, each), SideTable, each) for each in case.sides}
    if not holds_at_any_size(recipe):
        # Only the size that was tuned stays.
        sized: list[SideTable | Document] = [*tables.values(), document]
        for table in sized:
            sizes = document.cpu_parameters | table.cpu_parameters if small else {}
            table.parameters = {key: sizes.get(key, value) for key, value in table.parameters.items()}
            table.cpu_parameters = {}
    originals: dict[str, Table] = {
        each: _changed(tables[each], as_written[each], side) for each, side in case.sides.items()
    }
    edited = _changed(_with_edited_files(tables[name], tuned, folder), as_written[name], tuned)
    stem = case.name.removesuffix("-tuned")
    exported = Exported(f"{stem}-tuned.toml", f"{stem}-before-after.toml")
    for file, sides in zip(
        exported, (originals | {name: edited}, {"left": originals[name], "right": edited}), strict=True
    ):
        (folder / file).write_bytes(msgspec.toml.encode(replace(document, **sides)))
    return exported


def _with_edited_files(table: SideTable, tuned: Side, folder: Path) -> SideTable:
    if not tuned.edits:
        return table
    builds = builds_of(tuned)
    tree = SourceTree([(each.source, each.options) for each in builds], edits=tuned.edits)
    tree.write(folder / _EDITED)
    sources = [f"{_EDITED}/{tree.place(located(each.source))}" for each in builds]
    launches = [
        replace(launch, source=None if source == sources[0] else source)
        for launch, source in zip(_launches(table), sources, strict=False)
    ]
    return replace(
        table,
        source=sources[0],
        include_dirs=[f"{_EDITED}/{each}" for each in tree.include_dirs(tuned.options.include_dirs)],
        launch=msgspec.to_builtins(launches) or {},
    )


def _launches(table: SideTable) -> list[LaunchTable]:
    return [read_table(each, LaunchTable, "launch") for each in table.launch if isinstance(each, dict)]


def _changed(table: SideTable, before: Side, after: Side) -> Table:
    """Writes into a side's table what differs from the side that it gives. Expressions stay otherwise."""
    steps = zip(_launches(table), before.launches, after.launches, strict=True)
    old, new = before.options, after.options
    table = replace(
        table,
        simd=table.simd if old.simd == new.simd else new.simd,
        robust=new.robust,
        features=msgspec.convert(new.features, list[Feature]),
        cl_options=new.cl_options,
        launch=msgspec.to_builtins([_changed_launch(*each) for each in steps]) or {},
    )
    if not after.launches:
        table.defines = table.defines | _new_items(old.defines, new.defines)
        table.spec = with_later(table.spec, _new_items(old.spec, new.spec))
    built: Table = msgspec.to_builtins(table)
    return built


def _changed_launch(table: LaunchTable, before: Launch, after: Launch) -> LaunchTable:
    old, new = before.options, after.options
    mapped = _new_items(before.arguments, after.arguments)
    kept = {name: each for name, each in table.arguments.items() if name in after.arguments}
    table = replace(
        table,
        entry=table.entry if old.entry == new.entry else new.entry,
        defines=table.defines | _new_items(old.defines, new.defines),
        spec=with_later(table.spec, _new_items(old.spec, new.spec)),
        arguments=kept | {name: _written(each) for name, each in mapped.items()},
    )
    if before.group_size != after.group_size:
        table.group_size = [*after.group_size] if after.group_size else None
    if (before.size, before.in_groups) != (after.size, after.in_groups):
        size: Expressions = [*after.size]
        table.items, table.groups = (None, size) if after.in_groups else (size, None)
    return table


def _new_items(before: Mapping[str, T], after: Mapping[str, T]) -> dict[str, T]:
    return {name: value for name, value in after.items() if before.get(name) != value}


def _written(choice: Choice) -> Expressions:
    if isinstance(choice, Scalar):
        return choice.values[0] if len(choice.values) == 1 else [*choice.values]
    return choice if isinstance(choice, str) else [*choice]
