"""Which compiler a comparison blames, and what an issue calls the compilers and the GPU."""

from pathlib import PurePath
from typing import NamedTuple

from isatool.base.registry import api_title
from isatool.report.issue.model import COMPILERS, RUSTICL, Claim, CompilerProject
from isatool.report.view.run import build_flags
from isatool.results.comparison import Comparison
from isatool.results.finding import Finding, SideName, opposite
from isatool.results.timing import Timing
from isatool.results.verification import Check
from isatool.toolchain.request import release_of

_SLOWER_BY_VERDICT: dict[str, SideName | None] = {"slower": "right", "faster": "left", "same": None}


class Blame(NamedTuple):
    claim: Claim
    side: SideName | None
    proven: bool
    """True if the run itself points at that side."""
    emulated: bool = False
    """True for a wrong result that only emulation shows."""


def blame(run: Comparison, asked: SideName | None) -> Blame:
    if run.execution and run.execution.error is not None:
        return Blame("failure", asked, proven=False)
    if failed_checks(run):
        wrong = _wrong_side(run)
        return Blame("wrong-results", asked or wrong, proven=wrong is not None and asked in (None, wrong))
    slower = None if run.may_differ_in_work else slower_side(run)
    side = asked or slower
    if side is None:
        return Blame("none", None, proven=False)
    if side != slower:
        has_findings = bool(run.program(side).findings)
        return Blame("missed-optimisation" if has_findings else "none", side, proven=False)
    newer = newer_side(run)
    return Blame("slower" if newer is None else "regression" if newer == side else "fixed", side, proven=True)


def evidence_timing(run: Comparison) -> Timing | None:
    """Only a GPU's times for both of the very builds that are listed say anything about them."""
    timing = run.timing
    if timing is None or timing.ratio is None:
        return None
    return timing if timing.device_kind == "gpu" and timing.matches_listing else None


def is_measured(run: Comparison) -> bool:
    """True if a measurement reached a verdict, which then overrules the estimate."""
    timing = evidence_timing(run)
    return timing is not None and timing.verdict in _SLOWER_BY_VERDICT


def slower_side(run: Comparison) -> SideName | None:
    if run.timing and is_measured(run):
        return _SLOWER_BY_VERDICT[str(run.timing.verdict)]
    return run.gap.slower if run.gap else None


def findings_against(run: Comparison, side: SideName) -> list[Finding]:
    """Returns the findings that tell the sides apart, or else those of the side alone."""
    apart = [finding for finding in run.findings if finding.side == side]
    return apart if apart or side == slower_side(run) else run.program(side).findings


def newer_side(run: Comparison) -> SideName | None:
    """Returns None unless the sides are one kernel, built alike by two known versions of one compiler."""
    builds = run.sides["left"].build, run.sides["right"].build
    left, right = (release_of(build.version) for build in builds)
    # A live OpenCL build has the runtime's version, which cannot be ordered against IGC's.
    sources_of_version = {
        build.api == "opencl" and build.toolchain == "system" and bool(build.device) for build in builds
    }
    if (
        not builds[0].is_of_same_kernel(builds[1])
        or not left
        or not right
        or left == right
        or len(sources_of_version) > 1
    ):
        return None
    return "left" if left > right else "right"


def failed_checks(run: Comparison) -> list[Check]:
    return run.execution.verification.failures if run.execution and run.execution.verification else []


def ran_as_listed(run: Comparison, side: SideName) -> bool:
    return run.sides[side].build.device is not None


def _wrong_side(run: Comparison) -> SideName | None:
    """Returns the only side that fails alone or against numpy, if its listed code is what ran."""
    wrong = {check.side for check in failed_checks(run) if check.against != "left"}
    return side if len(wrong) == 1 and ran_as_listed(run, side := wrong.pop()) else None


def compiler_of(run: Comparison, side: SideName) -> CompilerProject:
    build = run.sides[side].build
    # ROCm gives no listing of a build on a device, so that of a Radeon is rusticl's.
    if (run.program(side).dialect, build.api) == ("amdgcn", "opencl") and build.device:
        return RUSTICL
    vendor = (build.device or "").partition(" ")[0]
    unlisted = CompilerProject(f"{vendor} {api_title(build.api)}".strip(), None)
    return COMPILERS.get((run.program(side).dialect, build.api), unlisted)


def compiler_name(run: Comparison, side: SideName) -> str:
    build, compiler = run.sides[side].build, compiler_of(run, side)
    if compiler.runtime and build.device and build.toolchain == "system":
        return f"{compiler.name} of {compiler.runtime} {build.version}"
    return f"{compiler.name} {build.version.removeprefix('Mesa ')}"


def side_name(run: Comparison, side: SideName) -> str:
    """Returns the compiler's name, with whatever else tells the sides apart."""
    name, other = compiler_name(run, side), opposite(side)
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
