"""What an issue calls the compilers and the GPU."""

from pathlib import PurePath
from typing import NamedTuple

from isatool.report.issue.blame import other_side
from isatool.report.issue.model import Tracker
from isatool.report.issue.trackers import IGC, MESA
from isatool.report.view.run import build_flags
from isatool.results.comparison import Comparison
from isatool.results.device import API_NAMES
from isatool.results.finding import SideName
from isatool.results.listing import Api


class Compiler(NamedTuple):
    name: str
    tracker: Tracker | None
    title_prefix: str = ""
    """Mesa's titles start with the driver."""


_IGC = Compiler("IGC", IGC)
_COMPILERS: dict[tuple[str, Api], Compiler] = {
    ("mesa", "vulkan"): Compiler("Mesa", MESA, "anv: "),
    ("iga", "opencl"): _IGC,
    ("amdgcn", "vulkan"): Compiler("Mesa", MESA, "radv: "),
    ("amdgcn", "opencl"): Compiler("clang", None),
}
"""By the listing's dialect and the API."""


def compiler_of(run: Comparison, side: SideName) -> Compiler:
    build = run.sides[side].build
    vendor = (build.device or "").partition(" ")[0]
    return _COMPILERS.get(
        (_dialect(run, side), build.api), Compiler(f"{vendor} {API_NAMES[build.api]}", None)
    )


def is_intels(run: Comparison, side: SideName) -> bool:
    return _dialect(run, side) in ("mesa", "iga")


def compiler_name(run: Comparison, side: SideName) -> str:
    build, compiler = run.sides[side].build, compiler_of(run, side)
    if compiler is _IGC and build.device and build.toolchain == "system":
        return f"IGC of compute-runtime {build.version}"
    return f"{compiler.name} {build.version.removeprefix('Mesa ')}"


def side_name(run: Comparison, side: SideName) -> str:
    """The compiler, and what else it takes to tell the sides apart."""
    name, other = compiler_name(run, side), other_side(side)
    if name != compiler_name(run, other):
        return name
    own, others = (
        [PurePath(run.sides[each].build.source).name, *build_flags(run.sides[each].build)]
        for each in (side, other)
    )
    return f"{name} ({' '.join(part for part in own if part not in others) or side})"


def gpu_name(run: Comparison, side: SideName) -> str:
    build = run.sides[side].build
    has_name = build.target and not build.target.startswith("0x")
    return str(build.target).upper() if has_name else build.device or f"PCI id {build.target}"


def _dialect(run: Comparison, side: SideName) -> str:
    return run.program(side).dialect
