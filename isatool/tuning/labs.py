"""Chooses where a case's variants are tried."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from isatool.base.errors import InputError
from isatool.case.model import Case
from isatool.compilers.compiler import target_for
from isatool.engine.devices.placement import has_gpu_for
from isatool.engine.toolchains import install_to_compile, install_to_run
from isatool.measure.plan import Plan
from isatool.results.finding import SideName
from isatool.tuning.lab import Lab
from isatool.worker.pool import cores
from isatool.worker.process import DEFAULT_DEADLINE

# One worker verifies and times every variant, and more builders than this only wait for it.
_MOST_JOBS = 8


@dataclass(frozen=True, kw_only=True)
class LabRequest:
    case: Case
    side: SideName | None = None
    """With None, the slower is taken."""
    device: str | None = None
    target: str | None = None
    toolchains: Mapping[SideName, str] = field(default_factory=dict)
    plan: Plan = field(default_factory=Plan)
    deadline: float = DEFAULT_DEADLINE
    jobs: int | None = None


def open_lab(request: LabRequest) -> AbstractContextManager[Lab[Any]]:
    """A device that is named is timed, even a CPU. Otherwise a GPU is, unless a target is named."""
    case, side, deadline = request.case, request.side, request.deadline
    require_trusted(case)
    jobs = request.jobs or min(cores(), _MOST_JOBS)
    if request.device or (case.runnable and not request.target and has_gpu_for(case, deadline)):
        from isatool.tuning.device.session import open_session

        install_to_run(case, request.device, deadline, compilers=[], even_on_a_gpu=False)
        return open_session(case, side, request.device, request.toolchains, request.plan, deadline, jobs)
    from isatool.tuning.estimator import open_estimator

    names = [side] if side else [*case.sides]
    target = request.target or target_for(case.sides[names[-1]].api, case.target)
    install_to_compile(case, [])
    return open_estimator(case, names, target, request.toolchains, deadline, jobs)


def require_trusted(case: Case) -> None:
    if case.confined:
        raise InputError(
            "No edits are tried on a saved run or an archive, which may be someone else's. "
            f"If you have read and trust its files, name its {case.path.name} itself."
        )
