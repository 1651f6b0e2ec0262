"""Statistics, schedule and findings for each program in a listing."""

import os
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from isatool.analysis.widths import result_in_log
from isatool.isa.files import ListingFile, read_listings, read_pasted
from isatool.results.errors import InputError
from isatool.results.listing import Listing
from isatool.results.program import Inspection
from isatool.results.run_folder import RUN_FILE
from isatool.results.text_file import is_text

Listings = str | PathLike[str] | Listing
"""A file, a dump folder, `-` for standard input, text of several lines, or what `dump` or `capture` gave."""


def inspect(listing: Listings, *, generation: str | None = None) -> Inspection:
    """`generation` is for text that does not say which hardware it is for, and is inferred otherwise."""
    return inspect_files(listing_files(listing, generation))


def listing_files(given: Listings, generation: str | None) -> list[ListingFile]:
    if isinstance(given, Listing):
        from isatool.compilers.program import program_of

        known = replace(given.build, generation=generation or given.build.generation)
        return [ListingFile(known.source, given.text, [program_of(replace(given, build=known))])]
    if is_text(given):
        return [read_pasted(str(given), generation)]
    if not isinstance(given, str | PathLike):
        raise InputError(f"Expected a listing, its text or its path, and not a {type(given).__name__}.")
    path = os.fspath(given)
    if os.path.isfile(Path(path, RUN_FILE)):  # noqa: PTH113 (Path raises for a name that is too long)
        from isatool.workflows.saved_runs import require_intact

        require_intact(Path(path))
        # The run's reports and a bug's issue quote the listings too.
        path = str(listings) if (listings := Path(path, "listings")).is_dir() else path
    return read_listings(path, generation)


def inspect_files(files: list[ListingFile]) -> Inspection:
    programs = [
        replace(result_in_log(each, file.programs), file=file.name)
        for file in files
        for each in file.programs
    ]
    return Inspection(programs=programs)
