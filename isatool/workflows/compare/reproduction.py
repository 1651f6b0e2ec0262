"""Compares the rebuilt listings of a saved run with those that were saved."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from isatool.base.run_folder import RUN_FILE, read_run_file
from isatool.case.model import Case
from isatool.isa.read import read_programs
from isatool.report.view.run import build_flags
from isatool.results.comparison import ReproducedSide, Reproduction
from isatool.results.finding import SideName
from isatool.results.listing import Build, Listing
from isatool.results.saved_run import load_run
from isatool.toolchain.request import is_released


def reproduction_of(case: Case, listings: Mapping[SideName, Listing]) -> Reproduction | None:
    """Returns None unless the case is that of a saved run."""
    folder = case.path.parent
    if not case.confined or not (folder / RUN_FILE).is_file():
        return None
    run, sides = load_run(folder), {}
    for name in case.sides:
        new = listings[name]
        # With two versions of one compiler, both sides are the saved one that it compiles.
        alike = (side for side in (run.sides[name], *run.sides.values()) if side.build.api == new.build.api)
        saved = next(alike, run.sides[name])
        sides[name] = ReproducedSide(
            same=instructions_of(read_run_file(folder, saved.files.listing)) == instructions_of(new.text),
            saved_version=saved.build.version,
            differences=list(_differences(name, saved.build, new.build)),
        )
    other = [name for name, side in sides.items() if not side.same]
    verdicts = [
        "Reproduced: both listings have the same instructions as the saved ones.",
        f"Not reproduced: the {''.join(other)} listing differs from the saved one. The other is the same.",
        "Not reproduced: both listings differ from the saved ones.",
    ]
    reasons = [difference for side in sides.values() for difference in side.differences]
    return Reproduction(same=not other, summary=" ".join([verdicts[len(other)], *reasons]), sides=sides)


def instructions_of(listing: str) -> list[str]:
    # A repeated comparison need not load the analyses.
    from isatool.engine.analysis import code_of

    return [text for program in read_programs(listing) for text in code_of(program)]


def _differences(name: SideName, saved: Build, new: Build) -> Iterator[str]:
    if not is_released(saved.toolchain) or saved.version != new.version:
        kind = "the system's driver" if saved.toolchain == "system" else "a custom build"
        origin = saved.toolchain if is_released(saved.toolchain) else kind
        yield (
            f"The saved {name} listing is from {origin}, version {saved.version}; "
            f"this one is from {new.toolchain}, version {new.version}."
        )
    if saved.target != new.target or saved.device != new.device:
        yield f"The saved {name} listing was built {_where(saved)}; this one {_where(new)}."
    # Include folders have other names in each copy of a run.
    before, after = (build_flags(replace(build, include_dirs=[])) for build in (saved, new))
    if missing := [flag for flag in before if flag not in after]:
        yield f"Only the saved {name} build had {' '.join(missing)}."
    if added := [flag for flag in after if flag not in before]:
        yield f"Only this {name} build has {' '.join(added)}."
    if saved.variables.items() - new.variables.items():
        yield "A saved run sets no environment variable here: set those that you trust yourself."


def _where(build: Build) -> str:
    return f"on {build.device}" if build.device else f"offline for {build.target}"
