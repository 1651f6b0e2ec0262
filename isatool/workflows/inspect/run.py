"""Tells what kind of input was given, and inspects it. Reading listings loads no compiler."""

import os
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from isatool.base.errors import InputError
from isatool.base.progress import progress
from isatool.base.registry import is_source
from isatool.base.run_folder import RUN_FILE
from isatool.base.spelling import names_in
from isatool.base.text_file import STANDARD_INPUT
from isatool.case.build_options import BuildOptions, checked_options
from isatool.case.bundled import bundled_cases
from isatool.isa.files import listings_in
from isatool.results.inspection import BuildInspection, FolderInspection, Inspection
from isatool.results.recording import RECORDING_FILE
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.inspect.listings import (
    InputFile,
    Listings,
    inspect_files,
    is_path,
    listing_files,
    saved_files,
)
from isatool.workflows.inspect.request import Request

if TYPE_CHECKING:
    from isatool.report.view.model import View
    from isatool.workflows.inspect.ranking import Ranking


class Detailed(NamedTuple):
    result: Inspection | BuildInspection
    files: list[InputFile]

    def views(self) -> Iterator["View"]:
        from isatool.report.view.listings import view_of_build, view_of_program

        notes = self.result.notes if isinstance(self.result, BuildInspection) else []
        located = ((file, program) for file in self.files for program in file.programs)
        for result, (file, program) in zip(self.result.programs, located, strict=True):
            if file.listing and file.built:
                yield view_of_build(result, (file, program), file.listing, file.built.other_widths, notes)
            else:
                yield view_of_program(result, (file, program))


def inspect(
    listing: Listings,
    *,
    generation: str | None = None,
    target: str | None = None,
    toolchain: str | Path | Iterable[str | Path] | None = None,
    device: str | None = None,
    options: BuildOptions | None = None,
    run: bool = True,
    timeout: float = DEFAULT_DEADLINE,
    jobs: int | None = None,
) -> Inspection | BuildInspection | FolderInspection:
    """Analyses listings or a saved run, or compiles and analyses a source or a case.

    A case's machine code is emulated, unless `run` is false. Nothing runs on a device.

    A folder of any of those, or a recording, is ranked. A kernel in it that fails is a row: see
    `FolderInspection.raise_if_failed`. `generation` is for a listing that does not name its hardware.
    """
    request = Request(
        generation,
        target,
        ",".join(names_in(toolchain)),
        device,
        checked_options(options),
        timeout,
        jobs,
        run,
    )
    found = inspected(listing, request)
    return found.result if isinstance(found, Detailed) else found.with_programs()


def inspected(given: Listings, request: Request) -> "Detailed | Ranking":
    name = os.fspath(given) if is_path(given) else STANDARD_INPUT
    if name != STANDARD_INPUT and os.path.isdir(name):  # noqa: PTH112 (Path raises for a long name)
        return _folder(name, request)
    if _is_kernel(name):
        from isatool.workflows.inspect.kernels import inspect_kernels

        return Detailed(*inspect_kernels(name, request))
    return _listings(listing_files(given, request.generation, request.run), request)


def _is_kernel(name: str) -> bool:
    """A file hides the bundled case of its name."""
    if not os.path.lexists(name):
        if name in (bundled := bundled_cases()):
            return True
        if name.isidentifier() and (near := get_close_matches(name[:100], bundled, n=1, cutoff=0.8)):
            raise InputError(f"There is no file {name[:100]}. Did you mean the bundled case {near[0]!r}?")
        return False
    return os.path.isfile(name) and (is_source(Path(name)) or name.lower().endswith(".toml"))  # noqa: PTH113


def _listings(files: list[InputFile], request: Request) -> Detailed:
    request.refuse_building("a saved run" if files[0].saved_as else "a listing")
    return Detailed(inspect_files(files), files)


def _folder(name: str, request: Request) -> "Detailed | Ranking":
    """A driver dumps sources beside its listings, so listings come first, unless an option is for a build."""
    folder = Path(name)
    if saved := saved_files(name, request.generation, request.run):
        return _listings(saved, request)
    if (folder / RUN_FILE).is_file():
        return _listings(listing_files(name, request.generation, request.run), request)

    from isatool.workflows.inspect import folders, ranking

    if (folder / RECORDING_FILE).is_file():
        return folders.rank_recording(folder, request)
    found = iter(()) if request.build_flags() else listings_in(folder, request.generation)
    first = [InputFile(file.name, file.text, file.programs) for file in islice(found, 2)]
    if not first:
        return folders.rank_kernels(folder, request)
    request.refuse_building("a folder of listings")
    note = folders.uncompiled_note(folder)
    if len(first) == 1:
        if note:
            progress().say(note)
        return _listings(first, request)
    return ranking.rank_listings(folder, chain(first, found), request, [note] if note else [])
