"""Emulates the sides of a case at once, and checks them against each other."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from isatool.base.errors import IsatoolError, TooLarge
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.case.files import data_files_of
from isatool.case.interface import Interfaces
from isatool.case.model import Case
from isatool.case.variant import variant_of
from isatool.compilers.offline import OfflineCompiler, for_target
from isatool.engine.emulation.job import Effort, has_emulator, job_of
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.toolchain.compile_cache import load, stamp, store
from isatool.toolchain.environment import Environment
from isatool.worker.pool import borrow, cores
from isatool.worker.process import DEFAULT_DEADLINE

if TYPE_CHECKING:
    from isatool.engine.emulation.across import SideReport

Emulations = dict[SideName, Emulated]

_DEFAULT_EFFORT = Effort()


def emulate_case(
    case: Case,
    listings: Mapping[SideName, Listing],
    interfaces: Interfaces | None = None,
    deadline: float = DEFAULT_DEADLINE,
    effort: Effort = _DEFAULT_EFFORT,
    *,
    inputs: object | None = None,
) -> Emulations:
    """Returns nothing for a side that has no launch or no listing, or whose ISA has no emulator.

    Whatever else goes wrong ends in "not emulated". `interfaces` are those that a run has found. `inputs`
    takes the place of `inputs_of`, for a case that is a temporary copy.
    """
    listings = {name: each for name, each in listings.items() if case.runnable and has_emulator(each)}
    if not listings:
        return {}
    inputs = inputs or inputs_of(case)
    key = inputs and (inputs, {name: (each.text, each.build) for name, each in listings.items()}, effort)
    if known := load(key, Emulations):
        return known
    failures = []

    def report_of(name: SideName, built: Mapping[SideName, Listing], in_worker: bool = False) -> "SideReport":
        from isatool.engine.emulation.across import SideReport
        from isatool.engine.emulation.side import emulate_side

        try:
            job = job_of(case, name, built, (interfaces or {}).get(name), effort, deadline)
            if not in_worker:
                return emulate_side(job)
            with borrow(Environment(), "The emulator", deadline) as worker:
                return worker.call(emulate_side, job)
        except Exception as error:
            failures.append(error)
            return SideReport(Emulated(verified=None, reason=_reason(error, case)), {})

    with progress().step(f"Emulating {case.name}"), Threads() as threads:
        # Threads would take turns at numpy, and a second worker takes longer to start than it saves.
        *others, last = sorted(listings)
        running = {name: threads.submit(report_of, name, listings, cores() > 1) for name in others}
        reports = {last: report_of(last, listings)} | {name: each.result() for name, each in running.items()}
        if any(each.unchecked for each in reports.values()) and not case.independent:
            built = listings | _references(case, listings, deadline)
            reports |= {name: report_of(name, built) for name in built.keys() - reports.keys()}
    from isatool.engine.emulation.across import checked_across

    emulations = {
        name: each for name, each in sorted(checked_across(case, reports).items()) if name in listings
    }
    # A failure may be the machine's, and pass.
    store(None if failures else key, emulations)
    return emulations


def inputs_of(case: Case) -> object | None:
    """Returns all of a case that its emulation depends on, or None if that is not fully known."""
    try:
        sources = [variant_of(each).inputs() for side in case.sides.values() for each in side.launches]
        files = [*map(stamp, data_files_of(case))]
    except (IsatoolError, OSError):
        return None
    sides = case.sides, case.on_cpu and case.on_cpu.sides, case.independent
    return None if None in sources else ("emulated", repr(sides), sources, files)


def _references(case: Case, listings: Mapping[SideName, Listing], deadline: float) -> dict[SideName, Listing]:
    """Builds the side that was not asked for, since an output with no `expect` is checked against it."""
    built, target = {}, next(iter(listings.values())).build.target
    for name, side in case.sides.items():
        if target and name not in listings:
            with suppress(IsatoolError):
                toolchain = for_target(side.toolchain, side.api, target)
                built[name] = OfflineCompiler(variant_of(side), toolchain, target, deadline).compile()
    return built


def _reason(error: Exception, case: Case) -> str:
    """The message of an unexpected error may quote what a buffer holds."""
    if case.holds_recorded_data and type(error) is not TooLarge:
        return "The emulator failed. Its message is left out, since it may quote the recorded data."
    message = str(error) if isinstance(error, IsatoolError) else f"{type(error).__name__}: {error}"
    return " ".join(message.replace(f"{case.path.parent}/", "").split())
