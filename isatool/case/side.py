"""One side of a case: the shared tables, the side's own and the command line's, merged in that order."""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import api_of, language_of
from isatool.base.spelling import suggestion
from isatool.case.arguments import existing_file, read_argument, read_scalar, require_consistent
from isatool.case.build_options import BuildOptions
from isatool.case.document import (
    Document,
    Expression,
    Expressions,
    LaunchTable,
    SideTable,
    Table,
    as_list,
    read_recording,
    read_table,
)
from isatool.case.expression import CONSTANTS, count, number
from isatool.case.model import Argument, Choice, ExpressionFill, Launch, Number, Side

_MOST_LAUNCHES = 64
_MOST_ARGUMENTS = 128
_OWN_IF_INDEPENDENT = ("cpu_parameters", "flops", "bytes", "seed", "recording")
_BITS = re.compile(r"0x[0-9A-Fa-f]+")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def read_parameters(
    declared: Mapping[str, Expression], changes: Mapping[str, Expression]
) -> dict[str, Number]:
    """Evaluates the parameters in order, so that an override also changes those derived from it."""
    parameters: dict[str, Number] = {}
    for name, value in declared.items():
        if not _IDENTIFIER.fullmatch(name):
            raise InputError(f"parameters: {name!r} cannot be a define. Use letters, digits and _.")
        parameters[name] = number(changes.get(name, value), parameters, f"parameters.{name}")
    return parameters


def require_declared(changes: Mapping[str, Expression], document: Document, key: str) -> None:
    for name in changes.keys() - document.parameters.keys():
        raise InputError(f"{key}: {name!r} is not in [parameters]. {suggestion(name, document.parameters)}")


def as_seen_by(name: str, own: SideTable, document: Document) -> Document:
    """Returns the document with an independent side's own keys at its top level."""
    if not document.independent:
        for key in (key for key in _OWN_IF_INDEPENDENT if getattr(own, key)):
            raise InputError(f"{name}.{key}: it goes at the top level, unless independent = true.")
        return document
    for key in (
        key for key in (*_OWN_IF_INDEPENDENT, "parameters", "launch", "arguments") if getattr(document, key)
    ):
        raise InputError(f"{key}: independent sides share nothing. Move it into [left] and [right].")
    return replace(document, **{key: getattr(own, key) for key in (*_OWN_IF_INDEPENDENT, "parameters")})


def read_side(
    name: str, table: Table, document: Document, folder: Path, overrides: BuildOptions, on_cpu: bool
) -> Side:
    own, overrides = read_table(table, SideTable, name), overrides.for_side(name)
    document = as_seen_by(name, own, document)
    require_declared(document.cpu_parameters, document, "cpu_parameters")
    require_declared(own.parameters, document, f"{name}.parameters")
    changes = {**own.parameters, **(document.cpu_parameters if on_cpu else {}), **overrides.defines}
    parameters = read_parameters(document.parameters, changes)
    source = existing_file(folder, own.source, f"{name}.source")
    if own.features and api_of(source) != "vulkan":
        raise InputError(f"{name}.features: only a Vulkan side has them.")
    options = BuildOptions(
        defines=_defines(own.defines, parameters, name),
        include_dirs=tuple(_existing_folder(folder, entry, name) for entry in own.include_dirs),
        entry=own.entry,
        spec=_spec(own.spec, parameters, name),
        simd=None if own.simd is None else count(own.simd, parameters, f"{name}.simd"),
        robust=own.robust,
        features=own.features,
        cl_options=own.cl_options,
    )
    side = Side(
        source=source,
        api=api_of(source),
        options=options,
        toolchain=own.toolchain,
        parameters=parameters,
        flops=_work(document.flops, parameters, "flops"),
        traffic_bytes=_work(document.bytes, parameters, "bytes"),
        arguments=_arguments(name, own, document, parameters, folder),
        recording=read_recording(document.recording, "recording"),
        binds_by_place=document.format >= 2,
    )
    tables = launch_tables(name, own, document)
    launches = [_launch(launch, key, side, folder) for key, launch in tables]
    listed = _listed([launch for _, launch in tables], overrides.entry)
    # In a sequence, --entry picks the launch to list and changes none.
    final_overrides = replace(
        overrides,
        defines=overrides.defines | {key: str(value) for key, value in parameters.items()},
        entry=overrides.entry if len(launches) <= 1 else None,
    )
    launches = [replace(launch, options=_final(launch, final_overrides)) for launch in launches]
    if not launches:
        return replace(side, options=_final(side, final_overrides))
    shown = launches[listed]
    return replace(side, source=shown.source, options=shown.options, launches=tuple(launches), listed=listed)


def launch_tables(name: str, own: SideTable, document: Document) -> list[tuple[str, LaunchTable]]:
    """Returns the side's launches, each with the key to name in a message."""
    if isinstance(own.launch, list):
        key, tables = f"{name}.launch", own.launch
    else:
        read_table(own.launch, LaunchTable, f"{name}.launch")
        shared = document.launch if isinstance(document.launch, list) else [document.launch]
        key, tables = "launch", [_merged(table, own.launch) for table in shared or [{}] * bool(own.launch)]
    if len(tables) > _MOST_LAUNCHES:
        raise InputError(f"{key}: a case may have at most {_MOST_LAUNCHES} launches.")
    keys = [key] if len(tables) == 1 else [f"{key}[{index + 1}]" for index in range(len(tables))]
    return [(key, read_table(table, LaunchTable, key)) for key, table in zip(keys, tables, strict=True)]


def _merged(shared: Table, own: Table) -> Table:
    resized = own.keys() & {"items", "groups"}
    merged = {key: value for key, value in shared.items() if not (resized and key in ("items", "groups"))}
    for key, value in own.items():
        merged[key] = (
            merged[key] | value if isinstance(value, dict) and isinstance(merged.get(key), dict) else value
        )
    return merged


def options_for(source: Path, options: BuildOptions) -> BuildOptions:
    """Drops the features and the `--entry` that a source cannot take, since they are for the other side."""
    options = options if api_of(source) == "vulkan" else replace(options, features=())
    return options if "--entry" in language_of(source).flags else replace(options, entry=None)


def _final(build: Launch | Side, overrides: BuildOptions) -> BuildOptions:
    return options_for(build.source, build.options.overridden_by(overrides))


def _launch(table: LaunchTable, key: str, side: Side, folder: Path) -> Launch:
    size = table.items if table.groups is None else table.groups
    if size is None or None not in (table.items, table.groups):
        raise InputError(f"{key}: give either `items` (work-items) or `groups` (workgroups).")
    source = side.source if table.source is None else existing_file(folder, table.source, f"{key}.source")
    if api_of(source) != side.api:
        raise InputError(f"{key}.source: one side cannot mix APIs. Give each side its own launches.")
    own = BuildOptions(
        defines=_defines(table.defines, side.parameters, key),
        entry=table.entry,
        spec=_spec(table.spec, side.parameters, key),
    )
    return Launch(
        source=source,
        options=side.options.overridden_by(own),
        size=_extent(size, side.parameters, f"{key}.{'items' if table.groups is None else 'groups'}"),
        in_groups=table.groups is not None,
        group_size=None
        if table.group_size is None
        else _extent(table.group_size, side.parameters, f"{key}.group_size"),
        arguments={
            name: _choice(value, f"{key}.arguments.{name}", side) for name, value in table.arguments.items()
        },
    )


def _choice(value: Expressions, key: str, side: Side) -> Choice:
    if isinstance(value, str) and value in side.arguments:
        return value
    words = [part for part in as_list(value) if isinstance(part, str)]
    numbers = {**CONSTANTS, **side.parameters}
    for word in words:
        if _IDENTIFIER.fullmatch(word) and word not in numbers and word not in side.arguments:
            hint = suggestion(word, [*side.parameters, *side.arguments])
            raise InputError(f"{key}: {word!r} is not known. {hint}")
    if words and words == value and all(word in side.arguments and word not in numbers for word in words):
        return tuple(words)
    return read_scalar(value, key, side.parameters)


def _listed(tables: list[LaunchTable], entry: str | None) -> int:
    marked = [index for index, table in enumerate(tables) if table.listed]
    if len(marked) > 1:
        raise InputError("launch: only one launch can have listed = true.")
    entries = [table.entry for table in tables]
    if entry is not None and entry in entries:
        return entries.index(entry)
    if entry is not None and len(tables) > 1 and any(entries):
        raise InputError(f"--entry: no launch runs {entry!r}. {suggestion(entry, filter(None, entries))}")
    return marked[0] if marked else 0


def _arguments(
    name: str, own: SideTable, document: Document, parameters: dict[str, Number], folder: Path
) -> dict[str, Argument]:
    entries = document.arguments | own.arguments
    if len(entries) > _MOST_ARGUMENTS:
        raise InputError(f"arguments: a case may have at most {_MOST_ARGUMENTS}.")
    arguments = {}
    for argument, entry in entries.items():
        key = f"{name}.arguments.{argument}" if argument in own.arguments else f"arguments.{argument}"
        arguments[argument] = read_argument(entry, key, parameters, folder, document.seed)
        fill = getattr(arguments[argument], "fill", None)
        known = ["random", "range", *parameters, *arguments]
        if (
            isinstance(fill, ExpressionFill)
            and fill.text.isidentifier()
            and fill.text not in (*known, *CONSTANTS)
        ):
            raise InputError(f"{key}.fill: {fill.text!r} is not known. {suggestion(fill.text, known)}")
    require_consistent(arguments)
    return arguments


def _work(value: Expression | None, parameters: dict[str, Number], key: str) -> float | None:
    if value is None:
        return None
    work = float(number(value, parameters, key))
    if not 0 < work < float("inf"):
        raise InputError(f"{key}: the work must be more than 0. Leave the key out if it is not known.")
    return work


def _extent(sizes: Expressions, parameters: dict[str, Number], key: str) -> tuple[int, ...]:
    if not 1 <= len(as_list(sizes)) <= 3:
        raise InputError(f"{key}: give one to three sizes.")
    return tuple(count(size, parameters, key) for size in as_list(sizes))


def _defines(table: dict[str, Expression], parameters: dict[str, Number], key: str) -> dict[str, str]:
    for name in table.keys() & parameters.keys():
        raise InputError(f"{key}.defines: {name} is a parameter. Set it under the side's `parameters`.")
    return {name: str(int(value) if isinstance(value, bool) else value) for name, value in table.items()}


def _spec(table: dict[str, Expression], parameters: dict[str, Number], key: str) -> dict[str, str]:
    return {
        name: str(value if _BITS.fullmatch(str(value)) else number(value, parameters, f"{key}.spec.{name}"))
        for name, value in table.items()
    }


def _existing_folder(folder: Path, name: str, key: str) -> Path:
    if "\0" in name or not (folder / name).is_dir():
        raise InputError(f"{key}.include_dirs: there is no folder {folder / name}.")
    return (folder / name).resolve()
