"""What an issue calls the compilers and the GPU."""

from pathlib import PurePath

from isatool.report.issue.blame import other_side
from isatool.report.issue.model import Tracker
from isatool.report.issue.trackers import IGC, MESA
from isatool.report.view.run import build_flags
from isatool.results.comparison import Comparison
from isatool.results.device import API_NAMES
from isatool.results.finding import SideName

_BY_DIALECT = {"mesa": ("Mesa", MESA), "iga": ("IGC", IGC)}


def tracker_of(run: Comparison, side: SideName) -> Tracker | None:
    """None for another vendor's listing."""
    known = _BY_DIALECT.get(getattr(run, side).dialect)
    return known[1] if known else None


def compiler_name(run: Comparison, side: SideName) -> str:
    build = run.sides[side].build
    known = _BY_DIALECT.get(getattr(run, side).dialect)
    if known is None:
        vendor = (build.device or "").partition(" ")[0]
        return f"{vendor} {API_NAMES[build.api]} {build.version}"
    if known[1] is IGC and build.device and build.toolchain == "system":
        return f"IGC of compute-runtime {build.version}"
    return f"{known[0]} {build.version.removeprefix('Mesa ')}"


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
