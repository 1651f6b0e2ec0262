"""From a toolchain's name to a compiler that can be loaded."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from isatool.toolchain.components import ensure
from isatool.toolchain.environment import Environment
from isatool.toolchain.versions import series

Family = Literal["mesa", "igc"]


@dataclass(frozen=True)
class Toolchain:
    name: str
    family: Family
    version: str
    environment: Environment
    library: Path
    fingerprint: str


def resolve(name: str, family: Family) -> Toolchain:
    (found,) = ensure(name)
    version = found.record.version
    return Toolchain(
        f"{family}-{series(version)}",
        family,
        version,
        found.environment(),
        found.main_file,
        found.record.prefix,
    )
