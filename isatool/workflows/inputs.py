"""From what the user named to a case and its side, and the checks of the options that searches share."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.base.registry import is_source
from isatool.case.build_options import BuildOptions
from isatool.case.load import bare_case, load_case
from isatool.case.model import Case, Side
from isatool.compilers.compiler import compiles_for, target_for
from isatool.compilers.offline import offline_compiler
from isatool.engine.toolchains import toolchains_for
from isatool.results.finding import SideName

_LONGEST_BUDGET, _MOST_JOBS = 86_400, 64


def open_case(name: str | Path, options: BuildOptions) -> Case:
    """A bare source is a case with one side, which cannot be run."""
    if not is_source(Path(name)):
        return load_case(name, options)
    both = bare_case(name, name, options)
    return replace(both, left=None, document=replace(both.document, left=None))


def chosen_sides(case: Case, side: str | None) -> dict[SideName, Side]:
    sides = {name: each for name, each in case.sides.items() if side in (None, name)}
    if not sides:
        raise InputError(f"--side takes {' or '.join(case.sides)} for {case.name}, not {side!r}.")
    return sides


def choose_side(
    case: Case, wanted: str | None, toolchains: Sequence[str], target: str | None
) -> tuple[SideName, str]:
    """Returns the side that the toolchains compile, the right one if that leaves both, and its target."""
    sides = chosen_sides(case, wanted)
    targets = {name: target or target_for(side.api, case.target) for name, side in sides.items()}
    sides = {name: side for name, side in sides.items() if compiles_for(targets[name], side.api)} or sides
    for name, side in reversed(sides.items()):
        offline_compiler(side.api, targets[name])
        if toolchains_for(toolchains, side.api, targets[name]) == [*toolchains]:
            return name, targets[name]
    sources = " or ".join(dict.fromkeys(side.source.name for side in sides.values()))
    raise InputError(f"Not all of {', '.join(toolchains)} compile {sources}. Name those of one compiler.")


def check_budget(budget: float) -> None:
    if not 0 < budget <= _LONGEST_BUDGET:
        raise InputError(
            f"The budget must be above 0 and at most {_LONGEST_BUDGET:,} seconds, not {budget:g}."
        )


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and not 0 < jobs <= _MOST_JOBS:
        raise InputError(f"--jobs takes 1 to {_MOST_JOBS}, not {jobs}.")
