"""Makes one case of two that have a side each. The sides then share nothing."""

import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.arguments import with_files_at
from isatool.case.build_options import BuildOptions
from isatool.case.document import FORMATS, Document, SideTable, Table, read_table
from isatool.case.load import load_case, with_overrides
from isatool.case.model import Case
from isatool.case.side import as_seen_by, launch_tables

_LONGEST_NAME = 50


def joined_case(left: str | os.PathLike[str], right: str | os.PathLike[str], overrides: BuildOptions) -> Case:
    first, second = load_case(left), load_case(right)
    for given, case in ((left, first), (right, second)):
        if len(case.sides) != 1:
            raise InputError(f"{given} has two sides. Compare it alone, or give two cases of one side each.")
    document = Document(
        format=FORMATS[-1],
        target=first.target or second.target,
        independent=True,
        left=_self_contained(first),
        right=_self_contained(second),
    )
    path = first.path.with_name(f"{first.name[:_LONGEST_NAME]}-vs-{second.name[:_LONGEST_NAME]}.toml")
    return with_overrides(replace(first, path=path, document=document), overrides)


def _self_contained(case: Case) -> Table:
    """Returns the table of the case's one side, with all that it took from the top level, and full paths."""

    def full(path: str) -> str:
        return str(Path(case.path.parent, path))

    (name,) = case.sides
    own = read_table(getattr(case.document, name), SideTable, name)
    document = as_seen_by(name, own, case.document)
    launches = [
        replace(launch, source=launch.source and full(launch.source))
        for _, launch in launch_tables(name, own, document)
    ]
    table: Table = msgspec.to_builtins(
        replace(
            own,
            source=full(own.source),
            include_dirs=[*map(full, own.include_dirs)],
            parameters=document.parameters | own.parameters,
            cpu_parameters=document.cpu_parameters,
            flops=document.flops,
            bytes=document.bytes,
            seed=document.seed,
            recording=document.recording,
            launch=msgspec.to_builtins(launches) or {},
            arguments=with_files_at(document.arguments | own.arguments, full),
        )
    )
    return table
