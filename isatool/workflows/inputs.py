"""From what the user named to cases and sources."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import KERNEL_APIS, SUFFIXES, api_of, api_title, is_source
from isatool.case.build_options import BuildOptions
from isatool.case.files import included_files
from isatool.case.load import bare_case, load_case
from isatool.case.model import Case
from isatool.compilers.compiler import compiles_for, target_for
from isatool.compilers.offline import offline_compiler
from isatool.engine.toolchains import toolchains_for
from isatool.languages.protocol import front_end_of
from isatool.results.finding import SideName

MOST_SOURCES = 100_000
_A_CASE = "a case is taken only by name"
_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


def sources_in(folder: Path, targets: Sequence[str] = ()) -> tuple[list[Path], dict[Path, str]]:
    """Returns the kernels at any depth, and what is left out with the reason for each.

    With no `targets`, a folder of several APIs' kernels is taken for the first API's default target.
    """
    found, left_out = kernel_files_in(folder)
    apis = {api_of(path) for path in found}
    targets = targets or [target_for(api) for api in KERNEL_APIS if api in apis][:1]
    for api in (api for api in apis if not any(compiles_for(target, api) for target in targets)):
        why = f"{api_title(api)} is not compiled for {' or '.join(targets)}"
        left_out |= {path: why for path in found if api_of(path) == api}
    if not (found := [path for path in found if path not in left_out]):
        cases = [path for path, why in left_out.items() if why == _A_CASE]
        hint = f" A case, such as {cases[0]}, must be named." if cases else ""
        where = f" for {' or '.join(targets)}" if apis else ""
        raise InputError(f"{folder} has no kernel{where}. Sources end in {', '.join(SUFFIXES)}.{hint}")
    return sorted(found), dict(sorted(left_out.items()))


def kernel_files_in(folder: Path) -> tuple[list[Path], dict[Path, str]]:
    """Returns the kernels of every API, and each other file or folder with the reason."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")

    def unreadable(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    found: list[Path] = []
    left_out: dict[Path, str] = {}
    for parent, folders, files in os.walk(folder, onerror=unreadable):
        for path in (Path(parent, name) for name in [*folders, *files]):
            if why := _why_left_out(path):
                left_out[path] = why
            elif not path.is_dir():
                found.append(path)
        folders[:] = [name for name in folders if Path(parent, name) not in left_out]
        if len(found) > MOST_SOURCES:
            raise InputError(f"{folder} has more than {MOST_SOURCES:,} sources. Take a part at a time.")
    left_out |= _no_kernels(found)
    return sorted(path for path in found if path not in left_out), left_out


def _why_left_out(path: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if path.is_dir() and path.is_symlink():
        return "a link to a folder"
    if path.is_dir():
        return "a saved run" if (path / "run.json").is_file() else None
    if not is_source(path):
        return _A_CASE if path.suffix.lower() == ".toml" else "not a compute kernel's source"
    # A link that leads nowhere becomes a failed row. A pipe would be read for ever.
    return None if path.is_file() or not path.exists() else "not a plain file"


def _no_kernels(sources: list[Path]) -> Iterator[tuple[Path, str]]:
    """Headers and graphics shaders have the suffixes of kernels. An unreadable file becomes a failed row."""

    @cache
    def included() -> set[Path]:
        files: set[Path] = set()
        for source in sources:
            with suppress(InputError, OSError):
                files.update(each.resolve() for each in included_files(source, BuildOptions()))
        return files

    for path in sources:
        with suppress(InputError, OSError):
            if why := front_end_of(path).why_no_kernel(path, lambda file: file.resolve() in included()):
                yield path, why


def escaped(path: str | Path) -> str:
    """JSON and TOML cannot hold a file name that is not UTF-8. Escapes keep two such names apart."""
    return os.fsencode(path).decode(errors="backslashreplace")


def unescaped(name: str) -> str:
    return os.fsdecode(_ESCAPED_BYTE.sub(lambda digits: bytes.fromhex(digits[1].decode()), name.encode()))


def open_case(name: str | Path, options: BuildOptions) -> Case:
    """A bare source is a case with one side, which cannot be run."""
    if is_source(Path(name)):
        return replace(bare_case(name, name, options), left=None)
    return load_case(name, options)


def choose_side(
    case: Case, wanted: str | None, toolchains: Sequence[str], target: str | None
) -> tuple[SideName, str]:
    """Returns the side that the toolchains compile, the right one if that leaves both, and its target."""
    if wanted not in (None, *case.sides):
        raise InputError(f"--side {wanted}: {case.name} has only {' and '.join(case.sides)}.")
    sides = {name: side for name, side in case.sides.items() if wanted in (None, name)}
    targets = {name: target or target_for(side.api, case.target) for name, side in sides.items()}
    sides = {name: side for name, side in sides.items() if compiles_for(targets[name], side.api)} or sides
    for name, side in reversed(sides.items()):
        offline_compiler(side.api, targets[name])
        if toolchains_for(toolchains, side.api, targets[name]) == [*toolchains]:
            return name, targets[name]
    sources = " or ".join(dict.fromkeys(side.source.name for side in sides.values()))
    raise InputError(f"Not all of {', '.join(toolchains)} compile {sources}. Name those of one compiler.")


def shown(path: Path) -> str:
    """Makes a path relative if it lies under the working directory."""
    return escaped(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def path_argument(path: Path) -> str:
    """Spells a path so that a command cannot take it for an option."""
    return "./" * str(path).startswith("-") + escaped(path)


def build_arguments(options: BuildOptions) -> list[str]:
    """Spells the options as a command line takes them."""
    pairs = [
        *(("-D", f"{name}={value}") for name, value in options.defines.items()),
        *(("-I", shown(folder)) for folder in options.include_dirs),
        *(("--spec", f"{name}={value}") for name, value in options.spec.items()),
        ("--entry", options.entry),
        ("--simd", options.simd),
        ("--cl-options", options.cl_options),
    ]
    return [str(word) for pair in pairs if pair[1] for word in pair] + ["--robust"] * options.robust
