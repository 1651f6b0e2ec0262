"""What the searches over one kernel's source, such as `tune` and `shrink`, accept from the user."""

from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import is_source
from isatool.case.build_options import BuildOptions
from isatool.case.defines import avoid_redefinitions
from isatool.case.load import bare_case, load_case
from isatool.case.model import Case, Side
from isatool.results.finding import SideName

_LONGEST_BUDGET, _MOST_JOBS = 86_400, 64


def check_budget(budget: float) -> None:
    if not 0 < budget <= _LONGEST_BUDGET:
        raise InputError(
            f"The budget must be above 0 and at most {_LONGEST_BUDGET:,} seconds, not {budget:g}."
        )


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and not 0 < jobs <= _MOST_JOBS:
        raise InputError(f"--jobs takes 1 to {_MOST_JOBS}, not {jobs}.")


def case_or_source(path: str, options: BuildOptions) -> Case:
    """A source becomes a case of one side."""
    if not is_source(Path(path)):
        return avoid_redefinitions(load_case(path, options))
    both = bare_case(path, path, options)
    return replace(both, left=None, document=replace(both.document, left=None))


def chosen_sides(case: Case, side: str | None) -> dict[SideName, Side]:
    sides = {name: each for name, each in case.sides.items() if side in (None, name)}
    if not sides:
        raise InputError(f"--side takes {' or '.join(case.sides)} for {case.name}, not {side!r}.")
    return sides
