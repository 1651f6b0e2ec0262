"""Cuts a kernel's source down to what a finding or a wrong result needs, and saves it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from isatool.base.archive import is_saved_run
from isatool.base.errors import InputError
from isatool.base.interruption import Interrupted
from isatool.base.progress import progress
from isatool.base.registry import is_binary
from isatool.base.run_folder import RUN_FILE, check_destination, new_run_folder
from isatool.base.scratch import Scratch
from isatool.base.spelling import suggestion
from isatool.case.build_options import BuildOptions, checked_options
from isatool.case.defines import avoid_redefinitions
from isatool.case.model import Case
from isatool.compilers.compiler import target_for
from isatool.compilers.offline import compiles_api, for_target
from isatool.compilers.targets import find_target
from isatool.engine.toolchains import newest
from isatool.report.prose.findings import EXPECTED
from isatool.results.encoding import to_json
from isatool.results.shrink import DEFAULT_BUDGET, DEFAULT_KEEP, Shrunk
from isatool.shrinking.finding import FindingGoal, analyses_of, goal_for
from isatool.shrinking.shrinker import Shrinker
from isatool.shrinking.subject import Subject
from isatool.shrinking.wrong_result import at_checked_size, require_sound, witnesses_of
from isatool.worker.pool import cores
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.inputs import check_budget, check_jobs, chosen_sides, open_case

# Tests run ahead on the guess that those before them fail, and that seldom holds for more than these.
_USEFUL_JOBS = 8


def shrink(
    case: str | os.PathLike[str],
    *,
    finding: str | None = None,
    wrong: bool = False,
    side: str | None = None,
    target: str | None = None,
    toolchain: str | None = None,
    keep: float = DEFAULT_KEEP,
    budget: float = DEFAULT_BUDGET,
    jobs: int | None = None,
    out: str | Path | None = None,
    options: BuildOptions | None = None,
    timeout: float = DEFAULT_DEADLINE,
) -> Shrunk:
    """Cuts down a source, or a side of a case or of a saved run, for at most `budget` seconds.

    The `finding` keeps `keep` percent of its size, or with `wrong` the emulated result stays wrong. With
    neither, it is a wrong result if there is one, and else the costliest finding. On Ctrl-C the shortest
    source so far is saved, and is the `result` of the KeyboardInterrupt.
    """
    started, destination = time.monotonic(), None if out is None else Path(out)
    check_budget(budget)
    _check_goal(finding, wrong, keep)
    check_jobs(jobs)
    check_destination(destination)
    with opened_case(os.fspath(case), checked_options(options)) as loaded, Scratch() as scratch:
        subjects = subjects_of(loaded, side, target, toolchain and os.fspath(toolchain), timeout)
        with progress().step(f"Analysing {loaded.name}"):
            subject = None if finding else _wrong_subject(subjects, is_required=wrong)
            subject, goal = (subject, None) if subject else _finding_goal(subjects, finding, keep / 100)
        kept = goal.original.id if goal else "the wrong result"
        progress().say(
            f"Keeping {kept} in {subject.side.source.name}, with {subject.toolchain} for {subject.target}."
        )
        shrinker = Shrinker(subject, goal, scratch, started)
        try:
            shrinker.run(budget, jobs or default_jobs())
        except KeyboardInterrupt:
            best = _saved(shrinker, loaded, destination)
            raise Interrupted(f"The shortest source so far is {best.source}.", best) from None
        return _saved(shrinker, loaded, destination)


def default_jobs() -> int:
    return min(cores(), _USEFUL_JOBS)


def _check_goal(finding: str | None, wrong: bool, keep: float) -> None:
    if finding and wrong:
        raise InputError("--finding keeps a finding and --wrong a wrong result. Give only one.")
    if finding is not None and finding not in EXPECTED:
        raise InputError(f"--finding: no finding is called {finding!r}. {suggestion(finding, EXPECTED)}")
    if not 0 < keep <= 100:
        raise InputError(f"--keep takes a percentage above 0 and up to 100, not {keep:g}.")


@contextmanager
def opened_case(path: str, options: BuildOptions) -> Iterator[Case]:
    if is_saved_run(Path(path)):
        from isatool.workflows.compare.saved import saved_case

        with saved_case(Path(path), options) as case:
            yield avoid_redefinitions(case)
    else:
        yield avoid_redefinitions(open_case(path, options))


def subjects_of(
    case: Case, side: str | None, target: str | None, toolchain: str | None, deadline: float
) -> list[Subject]:
    sides = chosen_sides(case, side)
    sides = {name: each for name, each in sides.items() if not toolchain or compiles_api(toolchain, each.api)}
    if not sides:
        raise InputError(f"--toolchain {toolchain} cannot compile the kernel that is to be shrunk.")
    modules = [each.source.name for each in sides.values() if is_binary(each.source)]
    if len(modules) == len(sides):
        raise InputError(
            f"{modules[0]} is a SPIR-V module, and only a source can be shrunk. Give the case the shader's "
            "source in its place, with its defines."
        )
    subjects = []
    for name, each in sides.items():
        model = target or target_for(each.api, case.target)
        if not is_binary(each.source) and (
            len(sides) == 1 or target_for(each.api, model) == find_target(model).name
        ):
            compiler = toolchain or for_target(each.toolchain, each.api, model) or newest(each.api, model)
            subjects.append(Subject(case, name, compiler, model, deadline))
    if not subjects:
        raise InputError(f"There is no offline compiler of either side of {case.name} for {target}.")
    return subjects


def _wrong_subject(subjects: list[Subject], is_required: bool) -> Subject | None:
    verdicts = [(each, each.emulated()) for each in subjects]
    wrong = [(each, verdict) for each, verdict in verdicts if verdict and verdict.verified is False]
    if len(wrong) > 1:
        # Of two sides that differ, the wrong one is that for which another compiler makes them agree.
        reason, wrong = (
            wrong[0][1].reason,
            [each for each in wrong if any(witnesses_of(each[0], same_target=True))],
        )
        if len(wrong) != 1:
            raise InputError(f"Emulation suspects both sides, so choose one with --side. {reason}")
    for subject, verdict in wrong:
        subject = at_checked_size(subject, verdict)
        require_sound(subject, verdict)
        return subject
    if not is_required:
        return None
    if not subjects[0].case.runnable:
        raise InputError("--wrong needs a case with a launch, to emulate. `isatool new` writes one.")
    said = []
    for subject, found in verdicts:
        said.append(f"{subject.side.source.name} is {found.status if found else 'not emulated'}.")
        said += [found.reason] if found and found.reason else []
    raise InputError(f"There is no wrong result to keep. {' '.join(said)}")


def _finding_goal(subjects: list[Subject], finding: str | None, keep: float) -> tuple[Subject, FindingGoal]:
    """Takes the side in which the finding costs most."""
    goals, offers = [], []
    for subject in subjects:
        analyses = analyses_of(subject, finding)
        shown = [name for name, each in analyses[-1].items() if not each.is_minor]
        offers.append(f"{subject.side.source.name} has {', '.join(shown) or 'none'}")
        if (wanted := finding or next(iter(shown), None)) and any(wanted in each for each in analyses):
            goals.append((subject, goal_for(subject, analyses, wanted, keep)))
    if not goals:
        where = (
            f"with {' or '.join(dict.fromkeys(each.toolchain for each in subjects))} for {subjects[0].target}"
        )
        raise InputError(f"There is no {finding or 'finding'} to keep, {where}: {'; '.join(offers)}.")
    return max(goals, key=lambda each: (not each[1].original.is_minor, each[1].original.share))


def _saved(shrinker: Shrinker, case: Case, out: Path | None) -> Shrunk:
    with new_run_folder(f"{case.name}-shrunk", out, private=case.holds_recorded_data) as folder:
        result = shrinker.save(folder.path)
        (folder.path / RUN_FILE).write_bytes(to_json(result))
    paths = {name: str(folder.path / getattr(result, name)) for name in ("source", "case", "listing")}
    return replace(result, folder=str(folder.path), **paths)
