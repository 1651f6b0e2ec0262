"""What a process needs in order to load a set of drivers."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Environment:
    """Hashable, because workers are reused for jobs with an equal environment."""

    library_dirs: tuple[Path, ...] = ()
    preload: tuple[Path, ...] = ()
    variables: tuple[tuple[str, str | None], ...] = ()
    """A later entry wins, and None removes an inherited variable."""
    loader: Path | None = None
    """A private `ld.so`, for libraries that need a newer C library than the host has."""

    def __add__(self, other: "Environment") -> "Environment":
        return Environment(
            self.library_dirs + other.library_dirs,
            self.preload + other.preload,
            self.variables + other.variables,
            self.loader or other.loader,
        )

    def with_variables(self, **variables: str | None) -> "Environment":
        return self + Environment(variables=tuple(variables.items()))

    def command(self, program: str, *arguments: str) -> list[str]:
        if self.loader is None:
            return [program, *arguments]
        # As arguments, so that host programs started by a driver do not inherit a foreign C library.
        preload = ["--preload", _joined(self.preload)] if self.preload else []
        return [str(self.loader), "--library-path", _joined(self.library_dirs), *preload, program, *arguments]

    def applied_to(self, inherited: dict[str, str]) -> dict[str, str]:
        merged: dict[str, str | None] = {**inherited, **dict(self.variables)}
        if self.loader is None:
            for name, paths in (("LD_LIBRARY_PATH", self.library_dirs), ("LD_PRELOAD", self.preload)):
                if paths:
                    merged[name] = ":".join(filter(None, [_joined(paths), merged.get(name)]))
        return {name: value for name, value in merged.items() if value is not None}


def _joined(paths: tuple[Path, ...]) -> str:
    return ":".join(map(str, paths))
