"""What a search asks of the place where variants are tried: a GPU, or the compilers and the model."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Generic, Literal, NamedTuple, TypeVar

from isatool.base.errors import reason_of
from isatool.base.interruption import Threads
from isatool.case.model import Case
from isatool.results.finding import SideName
from isatool.results.listing import Build, Listing
from isatool.results.timing import Interval
from isatool.results.tune import Failure
from isatool.tuning.edits.protocol import Context, Draft, Edit

Built = TypeVar("Built")


class Recipe:
    """A set of edits with distinct slots. The empty one is the original."""

    def __init__(self, edits: Iterable[Edit] = ()) -> None:
        """Of two edits for one slot, the later stays."""
        self.edits = tuple(sorted({each.slot: each for each in edits}.values(), key=lambda each: each.slot))
        self._labels = tuple(each.label for each in self.edits)

    def plus(self, *edits: Edit) -> "Recipe":
        return Recipe((*self.edits, *edits))

    def minus(self, edit: Edit) -> "Recipe":
        return Recipe(each for each in self.edits if each.label != edit.label)

    def __contains__(self, edit: Edit) -> bool:
        return edit.label in self._labels

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and self._labels == other._labels

    def __hash__(self) -> int:
        return hash(self._labels)

    def __repr__(self) -> str:
        return "; ".join(self._labels) or "the original"


ORIGINAL = Recipe()


class Trial(NamedTuple):
    recipe: Recipe
    ratio: float | None
    """Its time over the original's. None if it failed."""
    failure: Failure | None = None
    reason: str | None = None
    code: str | None = None
    """It is equal for variants that have the same ISA and the same launch."""


class Check(NamedTuple):
    verified: bool | None
    reason: str | None = None
    inputs: tuple[str, ...] = ()
    """Those on which it passed, in words."""


class Gain(NamedTuple):
    ratio: float
    interval: Interval | None
    holds: bool
    seconds: tuple[float, float] | None = None
    note: str | None = None


class Rejected(Exception):
    def __init__(self, failure: Failure, reason: str | None) -> None:
        super().__init__(reason)
        self.failure, self.reason = failure, reason


class DeviceLost(Exception):
    """A variant hung the device or crashed its driver, so the lab can run nothing more."""

    def __init__(self, reason: str, is_hang: bool) -> None:
        super().__init__(reason)
        self.reason, self.is_hang = reason, is_hang


class Lab(ABC, Generic[Built]):
    """Builds variants in parallel, and judges them one at a time. Equal code is judged once."""

    origin: Literal["measured", "estimated"]
    least_gain: float
    """A smaller share of the time cannot be told from noise, or from the model's error."""
    on_gpu = False
    offline_build: Build | None = None
    """How the original was compiled, where no device runs it."""
    case: Case
    """Each launch has the workgroup size that it takes from the other side written in."""
    side: SideName
    where: str
    draft: Draft
    context: Context
    caveat: str | None = None
    """What is amiss with the original, if the search goes on all the same."""

    def __init__(self, threads: Threads, width: int) -> None:
        self.width = width
        """How many variants to keep under way."""
        self.pending: dict[Recipe, Future[tuple[str, Built]]] = {}
        self.trials = {ORIGINAL: Trial(ORIGINAL, 1.0)}
        self.lost: DeviceLost | None = None
        """It is set by the trial that caused it."""
        self._threads = threads
        self._by_code: dict[str, Trial] = {}

    def submit(self, recipe: Recipe) -> None:
        if recipe not in self.pending and recipe not in self.trials:
            self.pending[recipe] = self._threads.submit(self._build, recipe)

    def next_trial(self, to_beat: float, timeout: float | None) -> Trial | None:
        """Takes the first that is built, so a slow one holds up no other. None if none is in time."""
        if not (done := wait(self.pending.values(), timeout, FIRST_COMPLETED).done):
            return None
        recipe = next(each for each, future in self.pending.items() if future in done)
        trial = self.trials[recipe] = self._trial(recipe, self.pending.pop(recipe), to_beat)
        return trial

    def drop_pending(self) -> None:
        while self.pending:
            self.pending.popitem()[1].cancel()

    def end_search(self) -> None:
        """Frees what only new variants need."""
        self.drop_pending()

    def resume(self, trials: Mapping[Recipe, Trial]) -> None:
        """Takes over what a lab that lost its device had found."""
        self.trials = {**trials, **self.trials}
        self._by_code = {each.code: each for each in trials.values() if each.code} | self._by_code

    @abstractmethod
    def check(self, recipe: Recipe) -> Check:
        """Verifies a winner on other inputs than the search's, at the real size."""

    @abstractmethod
    def gain(self, recipe: Recipe, over: Recipe = ORIGINAL) -> Gain:
        """Owes nothing to the search's samples."""

    @abstractmethod
    def gap(self, recipe: Recipe) -> float | None:
        """Returns the variant's time over that of the case's other side, if that is known."""

    @abstractmethod
    def _build(self, recipe: Recipe) -> tuple[str, Built]:
        """Runs in any thread. Returns `Trial.code` too."""

    @abstractmethod
    def _judge(self, recipe: Recipe, built: Built, to_beat: float) -> float:
        """Returns the ratio of a variant whose results are right, or raises Rejected or DeviceLost."""

    def _set_original(self, code: str) -> None:
        self.trials[ORIGINAL] = self._by_code[code] = Trial(ORIGINAL, 1.0, code=code)

    def _trial(self, recipe: Recipe, building: Future[tuple[str, Built]], to_beat: float) -> Trial:
        """Whatever goes wrong with one variant, even in isatool's own edit of it, is only its failure."""
        code = None
        try:
            code, built = building.result()
            if code in self._by_code:
                return self._by_code[code]._replace(recipe=recipe)
            trial = Trial(recipe, self._judge(recipe, built, to_beat), code=code)
        except Rejected as error:
            trial = Trial(recipe, None, error.failure, error.reason, code)
        except DeviceLost as error:
            self.lost, trial = error, Trial(recipe, None, "failed", error.reason, code)
        except Exception as error:
            trial = Trial(recipe, None, "failed", reason_of(error), code)
        # Equal code may yet come from edits that need no emulation.
        if code and trial.failure != "unsafe":
            self._by_code[code] = trial
        return trial


def code_of(listing: Listing | None, *rest: object) -> str:
    """Hashes a listing's instructions and what they are given, without names, comments or source lines."""
    if listing:
        from isatool.engine import analysis

        program = analysis.program_of(listing)
        memory = listing.build.local_memory_bytes, listing.intermediates.get("constants.json")
        rest = (analysis.code_of(program), program.reported.registers, memory, *rest)
    return hashlib.sha256(repr(rest).encode()).hexdigest()
