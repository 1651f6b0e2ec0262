"""Finds the kernels in a folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from isatool.base.errors import InputError
from isatool.base.registry import KERNEL_APIS, SUFFIXES, api_of, api_title, is_source
from isatool.case.build_options import BuildOptions
from isatool.case.files import included_files
from isatool.compilers.compiler import compiles_for, target_for
from isatool.languages.protocol import front_end_of

MOST_SOURCES = 100_000
_A_CASE = "a case is taken only by name"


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
