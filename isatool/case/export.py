"""Writes a case out with everything that it needs, for a run folder or a bug archive."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import get_args

import msgspec
from msgspec.structs import replace

from isatool.base.progress import progress
from isatool.case.arguments import BY_VALUE_KEYS, with_files_at
from isatool.case.build_options import BuildOptions, with_later
from isatool.case.document import Document, Expression, SideTable, Table, read_table
from isatool.case.files import builds_of, data_files_of
from isatool.case.layout import SourceTree
from isatool.case.model import Case, Side
from isatool.case.side import as_seen_by, launch_tables
from isatool.case.value_types import Feature
from isatool.results.finding import SideName


def export_case(
    case: Case, folder: Path, toolchains: Mapping[SideName, str] | None = None, target: str | None = None
) -> Path:
    """Returns the path of the new case file, which has the command line's overrides written in.

    `toolchains` and `target` replace the case's own. No name of a folder above the sources is kept.
    """
    tree = _CaseTree(case)
    tree.write(folder, link_data=case.holds_recorded_data)
    for cause in dict.fromkeys(tree.unsaved):
        progress().say(f"{cause}, so the saved case may not compile on another machine.")
    document, overrides = case.document, case.overrides
    sides = {}
    for name, side in case.sides.items():
        table = _side(name, document, overrides, tree, side)
        table.toolchain = (toolchains or {}).get(name, table.toolchain)
        sides[name] = msgspec.to_builtins(table)
    changed = {name: value for name, value in overrides.defines.items() if name in document.parameters}
    shared = {
        name: entry
        for name, entry in document.arguments.items()
        if any(name not in side.get("arguments", ()) for side in sides.values())
    }
    exported = replace(
        document,
        target=target or document.target,
        parameters=document.parameters | changed,
        cpu_parameters=_without(document.cpu_parameters, overrides.defines),
        left=sides.get("left"),
        right=sides.get("right"),
        launch=[],
        arguments=tree.with_files_moved(shared),
    )
    path = folder / f"{case.name}.toml"
    path.write_bytes(msgspec.toml.encode(exported))
    return path


def _side(
    name: SideName, document: Document, given: BuildOptions, tree: "_CaseTree", side: Side
) -> SideTable:
    overrides = given.for_side(name)
    own = read_table(getattr(document, name), SideTable, name)
    document = as_seen_by(name, own, document)
    own_parameters = [
        key for key in document.parameters if document.independent or f"{name}:{key}" in given.defines
    ]
    launches = [launch for _, launch in launch_tables(name, own, document)]
    entry = overrides.entry if len(launches) <= 1 else None
    for index, launch in enumerate(launches):
        launch.source = tree.moved(launch.source) if launch.source else None
        launch.entry = None if entry else launch.entry
        launch.defines = _without(launch.defines, overrides.defines)
        launch.spec = launch.spec and with_later(launch.spec, overrides.spec)
        launch.listed = index == side.listed and index > 0
    uses_own_source = not launches or any(launch.source is None for launch in launches)
    return replace(
        own,
        source=tree.moved(own.source) if uses_own_source else str(launches[0].source),
        entry=entry or own.entry,
        defines=own.defines | _without(overrides.defines, document.parameters),
        include_dirs=tree.include_dirs([*overrides.include_dirs, *map(tree.resolved, own.include_dirs)]),
        spec=with_later(own.spec, overrides.spec),
        simd=overrides.simd or own.simd,
        robust=overrides.robust or own.robust,
        features=[each for each in get_args(Feature) if each in side.options.features],
        cl_options=f"{own.cl_options} {overrides.cl_options}".strip(),
        # Each parameter may use those above it, so one that is declared here keeps its place.
        parameters=_without(own.parameters, overrides.defines.keys() - own_parameters)
        | {key: value for key, value in overrides.defines.items() if key in own_parameters},
        cpu_parameters=_without(own.cpu_parameters, overrides.defines),
        launch=msgspec.to_builtins(launches) or {},
        arguments=tree.with_files_moved(own.arguments),
    )


def _without(table: Mapping[str, Expression], names: Iterable[str]) -> dict[str, Expression]:
    return {name: value for name, value in table.items() if name not in names}


class _CaseTree(SourceTree):
    """Adds methods for paths as the case file spells them."""

    def __init__(self, case: Case) -> None:
        builds = (build for side in case.sides.values() for build in builds_of(side))
        super().__init__(((build.source, build.options) for build in builds), data_files_of(case))
        self._folder = case.path.parent

    def resolved(self, written: str) -> Path:
        return (self._folder / written).resolve()

    def moved(self, written: str) -> str:
        return self.place(self.resolved(written))

    def with_files_moved(self, arguments: Table) -> Table:
        # TOML puts plain values before tables, and numbers may be matched to parameters by their order.
        if any(isinstance(entry, dict) and entry.keys() & BY_VALUE_KEYS for entry in arguments.values()):
            arguments = {
                name: entry if isinstance(entry, dict) else {"value": entry}
                for name, entry in arguments.items()
            }
        return with_files_at(arguments, self.moved)
