"""What an issue calls the compilers and the GPU."""

from pathlib import PurePath

from isatool.base.registry import api_title
from isatool.report.issue.blame import other_side
from isatool.report.issue.model import Compiler
from isatool.report.issue.trackers import COMPILERS, RUSTICL
from isatool.report.view.run import build_flags
from isatool.results.comparison import Comparison
from isatool.results.finding import SideName


def compiler_of(run: Comparison, side: SideName) -> Compiler:
    build = run.sides[side].build
    # ROCm gives no listing of a build on a device, so that of a Radeon is rusticl's.
    if (run.program(side).dialect, build.api) == ("amdgcn", "opencl") and build.device:
        return RUSTICL
    vendor = (build.device or "").partition(" ")[0]
    unlisted = Compiler(f"{vendor} {api_title(build.api)}", None)
    return COMPILERS.get((run.program(side).dialect, build.api), unlisted)


def compiler_name(run: Comparison, side: SideName) -> str:
    build, compiler = run.sides[side].build, compiler_of(run, side)
    if compiler.runtime and build.device and build.toolchain == "system":
        return f"{compiler.name} of {compiler.runtime} {build.version}"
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
