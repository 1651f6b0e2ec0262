"""A listing, parsed with what its build knows and its text does not say."""

import math
from pathlib import PurePath

from isatool.analysis.analyse import Analysis, analyse
from isatool.base.errors import EnvironmentFailure
from isatool.isa.model import Program
from isatool.isa.read import read_programs
from isatool.results.listing import Listing


def analyse_listing(listing: Listing) -> Analysis:
    return analyse(program_of(listing))


def program_of(listing: Listing) -> Program:
    build = listing.build
    programs = read_programs(listing.text, build.generation)
    if not programs:
        raise EnvironmentFailure(f"isatool cannot read what {build.toolchain} printed for {build.source}.")
    program = programs[0]
    # Nearly every shader's entry point is `main`, so its file tells more.
    program.name = build.entry if build.entry not in (None, "main") else PurePath(build.source).stem
    program.api = build.api
    program.local_memory_bytes = build.local_memory_bytes
    program.workgroup_lanes = math.prod(build.workgroup_size) if build.workgroup_size else None
    return program
