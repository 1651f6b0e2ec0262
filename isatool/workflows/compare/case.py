"""From what the user named to a case with two sides."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from isatool.base.archive import is_saved_run
from isatool.base.errors import InputError
from isatool.base.registry import api_title, is_source
from isatool.case.build_options import BuildOptions
from isatool.case.defines import avoid_redefinitions
from isatool.case.join import joined_case
from isatool.case.load import bare_case, load_case, mirrored
from isatool.case.model import Case
from isatool.compilers.offline import compiles_api
from isatool.results.finding import SideName


def named_toolchains(left: str | None, right: str | None) -> dict[SideName, str]:
    named: dict[SideName, str | None] = {"left": left, "right": right}
    return {name: os.fspath(toolchain) for name, toolchain in named.items() if toolchain}


@contextmanager
def opened_case(
    first: str | Path, second: str | Path | None, options: BuildOptions, toolchains: Mapping[SideName, str]
) -> Iterator[Case]:
    """Opens a case, sources, a run folder or an archive. The case lasts as long as the `with` block."""
    if second is None and is_saved_run(Path(first)):
        from isatool.workflows.compare.saved import saved_case

        with saved_case(Path(first), options) as case:
            yield avoid_redefinitions(_paired(case, toolchains))
    else:
        yield avoid_redefinitions(two_sided_case(os.fspath(first), second, options, toolchains))


def two_sided_case(
    first: str | Path, second: str | Path | None, options: BuildOptions, toolchains: Mapping[SideName, str]
) -> Case:
    if second is not None and ".toml" in (Path(first).suffix.lower(), Path(second).suffix.lower()):
        return require_compatible(joined_case(first, second, options), toolchains)
    if second is not None:
        return require_compatible(bare_case(first, second, options), toolchains)
    case = bare_case(first, first, options) if is_source(Path(first)) else load_case(first, options)
    if not toolchains and (is_source(Path(first)) or len(case.sides) == 1):
        kind = "source" if is_source(Path(first)) else "case"
        raise InputError(
            f"{first} is one side only. Add a second {kind}, or two toolchains with --left and --right."
        )
    if len(case.sides) == 1:
        return require_compatible(mirrored(case, next(iter(case.sides))), toolchains)
    return _paired(case, toolchains)


def _paired(case: Case, toolchains: Mapping[SideName, str]) -> Case:
    """Two versions of one compiler can only mean the side that it compiles, on both sides."""
    served = [
        name
        for name, side in case.sides.items()
        if all(compiles_api(t, side.api) for t in toolchains.values())
    ]
    if len(toolchains) == 2 and len(served) == 1:
        return mirrored(case, served[0])
    return require_compatible(case, toolchains)


def require_compatible(case: Case, toolchains: Mapping[SideName, str]) -> Case:
    for name, toolchain in toolchains.items():
        if (side := case.sides.get(name)) is None:
            raise InputError(f"--{name} {toolchain}: {case.path.name} has no {name} side.")
        if not compiles_api(toolchain, side.api):
            raise InputError(
                f"--{name} {toolchain} cannot compile {side.source.name}, which is {api_title(side.api)}. "
                "To compare two versions of one compiler, give both --left and --right."
            )
    return case
