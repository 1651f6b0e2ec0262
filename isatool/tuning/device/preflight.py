"""Emulates a few workgroups of a variant before it meets a GPU, where a hang can reset the display."""

from collections.abc import Sequence
from concurrent.futures import Future

from msgspec.structs import replace

from isatool.base.errors import IsatoolError
from isatool.base.interruption import Threads
from isatool.case.interface import KernelInterface
from isatool.case.model import Case, Side
from isatool.engine.emulation.job import Effort, has_emulator, job_of
from isatool.engine.emulation.side import profile_side
from isatool.engine.launch import as_launched
from isatool.engine.run.runner import Runner
from isatool.results.emulation import Emulated
from isatool.results.finding import SideName
from isatool.results.listing import Listing
from isatool.toolchain.environment import Environment
from isatool.worker.pool import Workers

# The fewest workgroups show a loop that does not end, or an index that leaves its array.
_SMALLEST_SAMPLE = Effort(sample=0)


class Preflight:
    """Call `start` before `original` or `hazard`."""

    def __init__(self, threads: Threads, deadline: float) -> None:
        self.workers = Workers(Environment(), "The emulator", deadline)
        self._threads, self._deadline = threads, deadline
        self._original: Future[Emulated] | None = None

    def warm_up(self) -> None:
        self._threads.submit(self.workers.call, _imported)

    def start(self, case: Case, name: SideName, original: Runner) -> None:
        """Emulates the original in the background."""
        self._case, self._name = replace(case, on_cpu=None, left=None, right=None), name
        if original.listing:
            self._original = self._threads.submit(self._emulated, case.sides[name], original)

    def original(self, timeout: float | None = None) -> Emulated | None:
        """Returns None if it has no listing, or if its emulation does not end in time."""
        try:
            return self._original.result(timeout) if self._original else None
        except TimeoutError:
            return None
        except IsatoolError as error:
            return Emulated(verified=None, reason=str(error))

    def hazard(self, variant: Runner) -> str | None:
        """Returns why it must not meet a GPU. Kinds of fault that the original has too do not count."""
        if not ((original := self.original()) and original.workgroups):
            why = original.reason if original else "The driver gives no listing."
            return f"It must be emulated before it runs, and the original cannot be. {why}"
        emulated, known = self._emulated(variant.side, variant), {each.kind for each in original.faults}
        faults = (f"In emulation: {each.message}" for each in emulated.faults if each.kind not in known)
        return next(faults, None if emulated.workgroups else f"It could not be emulated. {emulated.reason}")

    def _emulated(self, side: Side, built: Runner) -> Emulated:
        case = replace(self._case, **{self._name: side})
        return self.workers.call(_dry_run, case, self._name, built.listing, built.interfaces, self._deadline)


def _imported() -> None:
    """Calling it makes a worker import this module, and so all that its jobs need."""


def _dry_run(
    case: Case,
    name: SideName,
    listing: Listing | None,
    interfaces: Sequence[KernelInterface],
    deadline: float,
) -> Emulated:
    """It checks no output."""
    if listing is None or not has_emulator(listing):
        return Emulated(verified=None, reason="This GPU's code cannot be emulated.")
    try:
        listings = {name: as_launched(case, name, listing)}
        return profile_side(job_of(case, name, listings, interfaces, _SMALLEST_SAMPLE, deadline))
    except IsatoolError as error:
        return Emulated(verified=None, reason=str(error))
