"""What the program of one API must be able to say. Each API is a module that has these names."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from isatool.case.build_options import BuildOptions
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array
from isatool.case.steps import Dispatch

FOLDER = "reproduce"


class Kernel(NamedTuple):
    variable: str
    """Its name in the program."""
    source: Path
    options: BuildOptions


class Built(NamedTuple):
    before: list[str]
    """Statements that come before the device is opened."""
    statements: list[str]
    files: dict[str, bytes]

    def followed_by(self, other: "Built") -> "Built":
        return Built(self.before + other.before, self.statements + other.statements, self.files | other.files)


class Host(Protocol):
    HEADER: str
    LIBRARY: str

    def build(self, kernel: Kernel, stem: str, folder: Path) -> Built:
        """`stem` starts the name of a file that it needs. `folder` holds the run."""

    def interface(self, kernel: Kernel) -> KernelInterface: ...

    def memory(self, described: str, array: Array, uses: frozenset[ParameterKind]) -> str:
        """An expression that makes the array, which `described` gives as a C `Array`."""

    def dispatch(
        self, kernel: Kernel, interface: KernelInterface, step: Dispatch, memories: dict[str, str]
    ) -> Sequence[str]:
        """`memories` are the variables of the side's arrays."""
