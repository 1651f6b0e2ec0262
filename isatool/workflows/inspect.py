"""Statistics, schedule and findings for each program in a listing."""

from pathlib import Path

from msgspec.structs import replace

from isatool.analysis.analyse import analyse
from isatool.isa.files import ListingFile, read_listings
from isatool.results.program import Inspection


def inspect(listing: str | Path, *, generation: str | None = None) -> Inspection:
    """`listing` is a file, a dump folder, or `-` for standard input.

    `generation` is for text that does not say which hardware it is for, and is inferred otherwise.
    """
    return inspect_files(read_listings(listing, generation))


def inspect_files(files: list[ListingFile]) -> Inspection:
    programs = [replace(analyse(each).result, file=file.name) for file in files for each in file.programs]
    return Inspection(programs=programs)
