"""What a comparison proves against which compiler."""

from typing import NamedTuple

from isatool.report.issue.model import Claim
from isatool.results.comparison import Comparison
from isatool.results.finding import SideName
from isatool.results.timing import Timing
from isatool.results.verification import Check
from isatool.toolchain.request import release_of

_SLOWER_BY_VERDICT: dict[str, SideName | None] = {"slower": "right", "faster": "left", "same": None}


class Blame(NamedTuple):
    claim: Claim
    side: SideName | None
    proven: bool
    """Whether the run itself points at that side."""


def other_side(side: SideName) -> SideName:
    return "left" if side == "right" else "right"


def blame(run: Comparison, asked: SideName | None) -> Blame:
    if run.execution and run.execution.error is not None:
        return Blame("failure", asked, proven=False)
    if failed_checks(run):
        wrong = _wrong_side(run)
        return Blame("wrong-results", asked or wrong, proven=wrong is not None and asked in (None, wrong))
    slower = slower_side(run)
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
    """Whether a measurement reached a verdict, which then overrules the estimate."""
    timing = evidence_timing(run)
    return timing is not None and timing.verdict in _SLOWER_BY_VERDICT


def slower_side(run: Comparison) -> SideName | None:
    if run.timing and is_measured(run):
        return _SLOWER_BY_VERDICT[str(run.timing.verdict)]
    return run.gap.slower if run.gap else None


def newer_side(run: Comparison) -> SideName | None:
    """None unless the sides are one kernel, built alike by two known versions of one compiler."""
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
    """The only one that fails on its own or against numpy, if its listed code is what ran."""
    wrong = {check.side for check in failed_checks(run) if check.against != "left"}
    return side if len(wrong) == 1 and ran_as_listed(run, side := wrong.pop()) else None
