"""Emulates the sides of a case, each in a worker, and checks them against each other."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from isatool.base.errors import IsatoolError
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.case.interface import Interfaces
from isatool.case.model import Case
from isatool.case.variant import variant_of
from isatool.engine.emulation.job import Effort, job_of
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.toolchain.compile_cache import load, stamp, store
from isatool.toolchain.environment import Environment
from isatool.worker.pool import borrow
from isatool.worker.process import DEFAULT_DEADLINE

if TYPE_CHECKING:
    from isatool.engine.emulation.side import SideReport

Emulations = dict[SideName, Emulated]

_DEFAULT_EFFORT = Effort()


def emulate_case(
    case: Case,
    listings: Mapping[SideName, Listing],
    interfaces: Interfaces | None = None,
    deadline: float = DEFAULT_DEADLINE,
    effort: Effort = _DEFAULT_EFFORT,
    *,
    in_workers: bool = True,
) -> Emulations:
    """Returns nothing for a side that has no launch or no listing, or whose ISA has no emulator.

    Whatever else goes wrong ends in "not emulated". `interfaces` are those that a run has found.
    """
    listings = {name: each for name, each in listings.items() if can_emulate(each) and case.runnable}
    if not listings:
        return {}
    key = _inputs(case, listings, effort)
    if known := load(key, Emulations):
        return known
    from isatool.engine.emulation.across import checked_across
    from isatool.engine.emulation.side import SideReport, emulate_side

    failures = []

    def report_of(name: SideName) -> "SideReport":
        try:
            job = job_of(case, name, listings, (interfaces or {}).get(name), effort, deadline)
            if not in_workers:
                return emulate_side(job)
            with borrow(Environment(), "The emulator", deadline) as worker:
                return worker.call(emulate_side, job)
        except Exception as error:
            failures.append(error)
            reason = str(error) if isinstance(error, IsatoolError) else f"{type(error).__name__}: {error}"
            return SideReport(Emulated(verified=None, reason=reason), {})

    with progress().step(f"Emulating {case.name}"), Threads(None if in_workers else 1) as threads:
        reports = dict(zip(listings, threads.map(report_of, listings), strict=True))
    emulations = checked_across(case, reports)
    # A failure may be the machine's, and pass.
    store(None if failures else key, emulations)
    return emulations


def can_emulate(listing: Listing) -> bool:
    return not (listing.build.generation or "").startswith("gfx")


def _inputs(case: Case, listings: Mapping[SideName, Listing], effort: Effort) -> object | None:
    sources = [variant_of(each).inputs() for side in case.sides.values() for each in side.launches]
    files = [
        stamp(file) for side in case.sides.values() for each in side.arrays.values() for file in each.files
    ]
    sides = case.sides, case.on_cpu and case.on_cpu.sides, case.independent
    texts = {name: (each.text, each.build) for name, each in listings.items()}
    return None if None in sources else ("emulated", repr(sides), sources, files, texts, effort)
