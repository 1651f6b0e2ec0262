"""`compare --experiments`: finds the slower side, and has its remedies timed or estimated."""

import dataclasses
from statistics import geometric_mean
from typing import NamedTuple

from isatool.base.errors import IsatoolError
from isatool.base.progress import progress
from isatool.engine.listings import Listings
from isatool.results.diff import Diff
from isatool.results.execution import Execution
from isatool.results.finding import SideName
from isatool.tuning.experiments import run_experiments, suspects, with_experiments
from isatool.tuning.lab import DeviceLost
from isatool.tuning.labs import LabRequest, open_lab


class _Gap(NamedTuple):
    slower: SideName
    times: float
    request: LabRequest


def experimented(diff: Diff, request: LabRequest, built: Listings, execution: Execution | None) -> Diff:
    """Whatever goes wrong here, the comparison is still saved."""
    if execution and (execution.verified is False or execution.error):
        return diff
    if not (gap := _gap(diff, request, built, execution)):
        progress().say("Neither side is shown to be slower, so no remedy is tried.")
        return diff
    experiments = {}
    try:
        if findings := suspects(diff, gap.slower):
            with open_lab(dataclasses.replace(gap.request, side=gap.slower)) as lab:
                experiments = run_experiments(lab, findings, gap.times)
    except (IsatoolError, DeviceLost) as error:
        progress().say(f"The experiments failed. {error}")
        return diff
    if not experiments:
        progress().say(
            "No remedy for the slower side's findings could be tried. `isatool tune` tries every edit."
        )
    return with_experiments(diff, gap.slower, experiments)


def _gap(diff: Diff, request: LabRequest, built: Listings, execution: Execution | None) -> _Gap | None:
    """The remedies are tried on the builds that the findings are about."""
    timing = execution.timing if execution else None
    if timing and timing.device_kind == "gpu" and timing.matches_listing:
        if timing.verdict not in ("slower", "faster") or not timing.ratio:
            return None
        return _Gap("right" if timing.ratio > 1 else "left", max(timing.ratio, 1 / timing.ratio), request)
    if not (diff.gap and (slower := diff.gap.slower)) or not (build := built.listings[slower].build).target:
        return None
    ratio = geometric_mean(diff.gap.core_ratio or diff.gap.ratio)
    offline = dataclasses.replace(
        request, device=None, target=build.target, toolchains={slower: build.toolchain}
    )
    return _Gap(slower, max(ratio, 1 / ratio), offline)
