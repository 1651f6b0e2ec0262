"""Listings as `inspect` and `diff` take them: as text, in files, or in a saved run."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TypeGuard

from msgspec.structs import replace

from isatool.analysis.analyse import Analysis, analyse_as_stated
from isatool.base.errors import InputError
from isatool.base.run_folder import RUN_FILE, read_run_file
from isatool.base.text_file import is_text
from isatool.engine.analysis import analyse_listing
from isatool.isa.files import ListingFile, read_listings, read_pasted
from isatool.isa.model import Program
from isatool.report.prose.program import worded_program
from isatool.results.comparison import Comparison
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName
from isatool.results.inspection import Inspection
from isatool.results.listing import Listing

Listings = str | PathLike[str] | Listing
"""A file, a dump folder, `-` for standard input, text of several lines, or a result that has listings."""


@dataclass(frozen=True)
class InputFile(ListingFile):
    """A file of listings, with what its build or its saved run adds to the text."""

    built: Analysis | None = None
    saved_as: tuple[Comparison, SideName] | None = None
    listing: Listing | None = None
    """Set if it was compiled just now."""

    def analyse(self, program: Program) -> Analysis:
        return self.built or analyse_as_stated(program, self._widths.get(program, []))

    @cached_property
    def _widths(self) -> dict[Program, list[Program]]:
        """Mesa's log has a kernel at each SIMD width that was compiled."""
        if len(self.programs) == 1:
            return {}
        from isatool.analysis.diff.pairing import widths_of_kernels

        return {program: widths for widths in widths_of_kernels(self.programs) for program in widths}


def is_path(given: object) -> TypeGuard[str | PathLike[str]]:
    return isinstance(given, str | PathLike) and not (isinstance(given, Listing) or is_text(given))


def inspect_files(files: list[InputFile]) -> Inspection:
    results = ((file, file.analyse(each).result) for file in files for each in file.programs)
    return Inspection(programs=[replace(worded_program(each), file=file.name) for file, each in results])


def listing_files(given: Listings, generation: str | None, may_run: bool) -> list[InputFile]:
    """With `may_run`, the listings of a saved run are emulated if they have not been."""
    if isinstance(given, Listing):
        return [_built(given.build.source, given, generation)]
    if is_text(given):
        files = [read_pasted(str(given), generation)]
    elif not isinstance(given, str | PathLike):
        raise InputError(f"Expected a listing, its text or its path, but got {type(given).__name__}.")
    elif saved := saved_files(os.fspath(given), generation, may_run):
        return saved
    else:
        files = read_listings(os.fspath(given), generation)
    return [InputFile(file.name, file.text, file.programs) for file in files]


def saved_files(path: str, generation: str | None, may_run: bool) -> list[InputFile]:
    """Returns a saved comparison's listings that are at or under the path, each with its build."""
    if run := _saved_run(Path(path)):
        names = {side: str(Path(path, each.files.listing)) for side, each in run.sides.items()}
        return _saved(run, names, generation, may_run)
    # A listing whose run was edited or damaged is still a listing, and is read as bare text.
    with suppress(InputError, ValueError):
        real = Path(os.path.realpath(path))
        for folder in real.parents[:2]:
            if run := _saved_run(folder):
                files = {side: folder / each.files.listing for side, each in run.sides.items()}
                names = {
                    side: str(Path(path, file.relative_to(real)))
                    for side, file in files.items()
                    if real in (file, file.parent)
                }
                return _saved(run, names, generation, may_run)
    return []


def _saved_run(folder: Path) -> Comparison | None:
    if not os.path.isfile(folder / RUN_FILE):  # noqa: PTH113 (Path raises for a name that is too long)
        return None
    from isatool.workflows.saved_runs import saved_comparison

    return saved_comparison(folder)


def _saved(
    run: Comparison, names: dict[SideName, str], generation: str | None, may_run: bool
) -> list[InputFile]:
    """`names` has the sides that are wanted. Both are emulated, since each may be the other's reference."""
    from isatool.workflows.inspect.emulation import emulations_of

    folder = Path(run.folder or "")
    listings = {
        side: Listing(
            text=read_run_file(folder, each.files.listing),
            build=each.build,
            # SASS is launched with its PTX's arguments and its constants.
            intermediates={
                Path(file).name: read_run_file(folder, file)
                for file in each.files.intermediates
                if (folder / file).is_file()
            },
        )
        for side, each in run.sides.items()
    }
    emulations = emulations_of(run, listings, may_run) if names else {}
    return [
        _built(name, listings[side], generation, (run, side), emulations.get(side))
        for side, name in names.items()
    ]


def _built(
    name: str,
    listing: Listing,
    generation: str | None,
    saved_as: tuple[Comparison, SideName] | None = None,
    emulated: Emulated | None = None,
) -> InputFile:
    widths = saved_as[0].sides[saved_as[1]].other_widths if saved_as else None
    if generation and generation != listing.build.generation:
        # The saved widths were compared on the build's own GPU.
        listing, widths = replace(listing, build=replace(listing.build, generation=generation)), None
    analysis = analyse_listing(listing, widths, emulated)
    return InputFile(name, listing.text, [analysis.program], analysis, saved_as)
