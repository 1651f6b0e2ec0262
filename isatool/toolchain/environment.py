"""What a process needs in order to load a set of drivers."""

import os
from dataclasses import dataclass
from pathlib import Path

from isatool.base.errors import EnvironmentFailure

C_LIBRARY = "libc.so.6"
LOADER = "ld-linux-x86-64.so.2"
RESERVED_IN_PATHS = frozenset(":;$")
"""The dynamic linker splits or expands a search path at these, and has no way to quote them."""


@dataclass(frozen=True, order=True)
class SupportLibrary:
    """A general library, such as libc or zlib, that the host lacks or has too old. Sorts by age."""

    soname: str
    version: tuple[int, ...]
    suite_glibc: tuple[int, ...]
    """This orders builds of a library whose file name stays the same from release to release."""
    folder: Path


@dataclass(frozen=True)
class Environment:
    """It is hashable, because workers are reused for jobs with an equal environment."""

    library_dirs: tuple[Path, ...] = ()
    preload: tuple[Path, ...] = ()
    variables: tuple[tuple[str, str | None], ...] = ()
    """A later entry wins, and None removes an inherited variable."""
    support: tuple[SupportLibrary, ...] = ()

    def __add__(self, other: "Environment") -> "Environment":
        # A process holds one copy of each library, and only the newest serves drivers of every age.
        newest = {library.soname: library for library in sorted(self.support + other.support)}
        return Environment(
            tuple(dict.fromkeys(self.library_dirs + other.library_dirs)),
            tuple(dict.fromkeys(self.preload + other.preload)),
            self.variables + other.variables,
            tuple(newest.values()),
        )

    @property
    def loader(self) -> Path | None:
        """A private `ld.so`, for libraries that need a newer C library than the host has."""
        return next((each.folder / LOADER for each in self.support if each.soname == C_LIBRARY), None)

    def with_variables(self, **variables: str | None) -> "Environment":
        return self + Environment(variables=tuple(variables.items()))

    def command(self, program: str, *arguments: str) -> list[str]:
        """The command line for `program`, a path. Run it with the variables of `applied_to`."""
        if self.loader is None:
            return [program, *arguments]
        # These are not variables, so that programs started by a driver do not inherit a foreign C library.
        options = ["--library-path", _joined(*self._search_path(), os.environ.get("LD_LIBRARY_PATH"))]
        if self.preload:
            options += ["--preload", _joined(*self._preload_names())]
        # ld.so takes $ORIGIN from the path as given, and Python finds its virtual environment by argv[0].
        return [str(self.loader), *options, "--argv0", program, os.path.realpath(program), *arguments]

    def applied_to(self, inherited: dict[str, str]) -> dict[str, str]:
        merged: dict[str, str | None] = {**inherited, **dict(self.variables)}
        if self.loader is None:
            lists = {"LD_LIBRARY_PATH": self._search_path(), "LD_PRELOAD": self._preload_names()}
            merged |= {name: _joined(*ours, merged.get(name)) for name, ours in lists.items() if ours}
        return {name: value for name, value in merged.items() if value is not None}

    def _search_path(self) -> list[str]:
        support = (library.folder for library in self.support)
        return [str(folder) for folder in (*self.library_dirs, *support, *(p.parent for p in self.preload))]

    def _preload_names(self) -> list[str]:
        """The names have no folders, because ld.so splits its preload list at spaces."""
        return [path.name for path in self.preload]


def _joined(*entries: str | None) -> str:
    return ":".join(filter(None, entries))


def own_library(file: Path) -> Path:
    """Returns one of the C libraries that are compiled when isatool is packaged."""
    if not file.is_file():
        raise EnvironmentFailure(
            f"{file} was not built. In a checkout, run `uv sync --reinstall-package isatool`."
        )
    return file
