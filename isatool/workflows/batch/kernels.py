"""From what the user named to cases and sources."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from isatool.case.build_options import BuildOptions, is_source
from isatool.case.load import bare_case, load_case
from isatool.case.model import Case, Side
from isatool.results.errors import InputError
from isatool.results.finding import SideName
from isatool.workflows.batch.toolchains import serving

MOST_SOURCES = 100_000
# A .glsl file in a folder is most often a header.
_KERNEL_SUFFIXES = (".cl", ".comp", ".spv")


def sources_in(folder: Path) -> list[Path]:
    """At any depth, without hidden entries, links to folders, and the copies that saved runs hold."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")

    def unreadable(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    found: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=unreadable):
        folders[:] = [
            name for name in folders if name[0] != "." and not Path(parent, name, "run.json").is_file()
        ]
        named = (Path(parent, name) for name in files if name[0] != ".")
        # A link that leads nowhere becomes a failed row. A pipe would be read for ever.
        found += [
            path
            for path in named
            if path.suffix.lower() in _KERNEL_SUFFIXES and (path.is_file() or not path.exists())
        ]
        if len(found) > MOST_SOURCES:
            raise InputError(f"{folder} has more than {MOST_SOURCES:,} sources. Take a part at a time.")
    if not found:
        raise InputError(f"{folder} has no {', '.join(_KERNEL_SUFFIXES)} files.")
    return sorted(found)


def open_case(name: str | Path, options: BuildOptions) -> Case:
    """A bare source is a case with one side, which cannot be run."""
    if is_source(Path(name)):
        return replace(bare_case(name, name, options), left=None)
    return load_case(name, options)


def choose_side(case: Case, wanted: str | None, toolchains: Sequence[str], target: str) -> SideName:
    """The one that the toolchains compile, and the right one if that leaves both."""
    if wanted not in (None, *case.sides):
        raise InputError(f"--side {wanted}: {case.name} has only {' and '.join(case.sides)}.")
    sides = {name: side for name, side in case.sides.items() if wanted in (None, name)}
    fitting = [name for name, side in sides.items() if serving(toolchains, side.api, target) == [*toolchains]]
    if not fitting:
        sources = " or ".join(dict.fromkeys(side.source.name for side in sides.values()))
        raise InputError(f"Not all of {', '.join(toolchains)} compile {sources}. Name those of one compiler.")
    return fitting[-1]


def other_side(case: Case, side: SideName) -> tuple[Case, SideName] | None:
    return next(((case, name) for name in case.sides if name != side), None)


def with_sides(case: Case, left: tuple[Case, SideName] | None, right: SideName) -> Case:
    """The case with one of its sides on the right, and on the left a side of another case, or none."""

    def side_of(owner: Case, name: SideName, on_cpu: bool) -> Side:
        return (owner.on_cpu if on_cpu and owner.on_cpu else owner).sides[name]

    def sides(on_cpu: bool) -> dict[str, Side | None]:
        return {"left": left and side_of(*left, on_cpu), "right": side_of(case, right, on_cpu)}

    return replace(case, **sides(False), on_cpu=case.on_cpu and replace(case.on_cpu, **sides(True)))


def shown(path: Path) -> str:
    """Relative where it lies under the working directory."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def build_arguments(options: BuildOptions) -> list[str]:
    """The options as a command line takes them."""
    pairs = [
        *(("-D", f"{name}={value}") for name, value in options.defines.items()),
        *(("-I", shown(folder)) for folder in options.include_dirs),
        *(("--spec", f"{name}={value}") for name, value in options.spec.items()),
        ("--entry", options.entry),
        ("--simd", options.simd),
        ("--cl-options", options.cl_options),
    ]
    return [str(word) for pair in pairs if pair[1] for word in pair] + ["--robust"] * options.robust
