"""Statistics, schedule and findings for each program in a listing."""

import os
from os import PathLike
from pathlib import Path

from msgspec.structs import replace

from isatool.analysis.widths import result_in_log
from isatool.base.errors import InputError
from isatool.base.run_folder import RUN_FILE
from isatool.base.text_file import is_text
from isatool.isa.files import ListingFile, read_listings, read_pasted
from isatool.results.listing import Listing
from isatool.results.program import Inspection

Listings = str | PathLike[str] | Listing
"""A file, a dump folder, `-` for standard input, text of several lines, or a result that has listings."""


def inspect(listing: Listings, *, generation: str | None = None) -> Inspection:
    """`generation` is for text that does not say which hardware it is for, and is inferred otherwise."""
    return inspect_files(listing_files(listing, generation))


def listing_files(given: Listings, generation: str | None) -> list[ListingFile]:
    if isinstance(given, Listing):
        return [_with_its_build(given.build.source, given, generation)]
    if is_text(given):
        return [read_pasted(str(given), generation)]
    if not isinstance(given, str | PathLike):
        raise InputError(f"Expected a listing, its text or its path, but got {type(given).__name__}.")
    path = os.fspath(given)
    if os.path.isfile(Path(path, RUN_FILE)):  # noqa: PTH113 (Path raises for a name that is too long)
        from isatool.workflows.saved_runs import saved_listings

        if saved := saved_listings(Path(path)):
            return [_with_its_build(str(file), listing, generation) for file, listing in saved.items()]
    return read_listings(path, generation)


def _with_its_build(name: str, listing: Listing, generation: str | None) -> ListingFile:
    """A build knows what the text does not say, so the figures are those that `compare` gives."""
    from isatool.engine.analysis import program_of

    build = replace(listing.build, generation=generation or listing.build.generation)
    return ListingFile(name, listing.text, [program_of(replace(listing, build=build))])


def inspect_files(files: list[ListingFile]) -> Inspection:
    programs = [
        replace(result_in_log(each, file.programs), file=file.name)
        for file in files
        for each in file.programs
    ]
    return Inspection(programs=programs)
