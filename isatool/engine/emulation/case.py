"""Emulates the sides of a case, and checks them against each other."""

from collections.abc import Callable, Mapping
from concurrent.futures import as_completed
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from isatool.base.errors import InputError, IsatoolError, reason_of
from isatool.base.interruption import Threads
from isatool.base.progress import progress
from isatool.case.files import data_files_of
from isatool.case.interface import Interfaces
from isatool.case.model import Case
from isatool.case.variant import variant_of
from isatool.compilers.offline import OfflineCompiler, for_target
from isatool.engine.emulation.job import Effort, Job, has_emulator, job_of
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.toolchain.compile_cache import digest_of, load, stamp, store
from isatool.worker.process import DEFAULT_DEADLINE

if TYPE_CHECKING:
    from isatool.engine.emulation.across import SideReport

Emulations = dict[SideName, Emulated]

_DEFAULT_EFFORT = Effort()
_last_reference: dict[bytes | None, "SideReport"] = {}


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
    codes = {name: (each.text, replace(each.build, no_source_lines=None)) for name, each in listings.items()}
    key = inputs and (inputs, codes, effort)
    if known := load(key, Emulations):
        return known
    from isatool.engine.emulation.across import SideReport, checked_across
    from isatool.engine.emulation.side import load_side, not_emulated

    reports, failures = dict[SideName, SideReport](), list[Exception]()

    def loaded(name: SideName, built: Mapping[SideName, Listing]) -> Callable[[], SideReport]:
        job = job_of(case, name, built, (interfaces or {}).get(name), effort, deadline)
        return load_side(job) if name in listings else _load_reference(job, case)

    def emulate(built: Mapping[SideName, Listing]) -> None:
        """The drivers load the sides at once. They run in turn, since a worker costs more than it saves."""
        loading = {threads.submit(loaded, name, built): name for name in built.keys() - reports.keys()}
        for future in as_completed(loading):
            try:
                reports[loading[future]] = future.result()()
            except Exception as error:
                failures.append(error)
                reports[loading[future]] = not_emulated(_reason(error, case))

    with progress().step(f"Emulating {case.name}"), Threads() as threads:
        emulate(listings)
        if any(each.unchecked for each in reports.values()) and not case.independent:
            emulate(listings | _references(case, listings, deadline))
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


def _load_reference(job: Job, case: Case) -> Callable[[], "SideReport"]:
    """The last one's outputs are kept, since a search checks every variant against the same original."""
    from isatool.engine.emulation.side import load_side

    inputs = inputs_of(replace(case, left=job.real.side, right=None, on_cpu=None))
    if (key := digest_of(inputs and (inputs, repr(job)))) and (known := _last_reference.get(key)):
        return lambda: known
    emulate = load_side(job)

    def remembered() -> "SideReport":
        _last_reference.clear()
        report = _last_reference[key] = emulate()
        return report

    return remembered


def _reason(error: Exception, case: Case) -> str:
    """The message of an unexpected error may quote what a buffer holds."""
    if case.holds_recorded_data and not isinstance(error, InputError):
        return "The emulator failed. Its message is left out, since it may quote the recorded data."
    return " ".join(reason_of(error).replace(f"{case.path.parent}/", "").split())
