"""Climbs from the best variant so far by one edit at a time, with many such steps under way at once."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from isatool.results.tune import Failure
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.lab import ORIGINAL, Lab, Recipe, Trial

_MOST_STRIKES = 6
"""An edit may pay only beside another, so it is tried again as the best changes, until it has this many."""
_NO_GAIN, _CLEAR_LOSS, _FAILED_BESIDE_OTHERS = 2, 3, 3
_CLEARLY_SLOWER = 1.05


class Search:
    """It outlives its lab, so the best so far is still known after a hang."""

    def __init__(
        self, edits: Sequence[Edit], lab: Lab[Any], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.best = ORIGINAL
        self.trials = lab.trials
        self.steps: dict[str, tuple[Trial, Trial]] = {}
        """For each edit's label, the last variant that it was added to, and the result."""
        self.on_try: Callable[[], None] = lambda: None
        self._edits, self._lab, self._clock = edits, lab, clock
        self._least = 1 - lab.least_gain
        self._strikes: Counter[str] = Counter()
        self._under_way: dict[Recipe, tuple[Recipe, Edit | None]] = {}
        self._seen = {ORIGINAL}
        self._first_winner: Recipe | None = None

    def move_to(self, lab: Lab[Any]) -> None:
        """Goes on in a new lab. What was under way in the old one is tried again."""
        lab.resume(self.trials)
        self._lab, self.trials = lab, lab.trials
        self._seen -= self._under_way.keys()
        self._under_way.clear()

    def ratio(self, recipe: Recipe) -> float:
        trial = self.trials.get(recipe)
        return math.inf if trial is None or trial.ratio is None else trial.ratio

    def effect(self, edit: Edit) -> float | None:
        """Returns the time with the edit over the time without it, as last seen."""
        if edit in self.best:
            without = self.ratio(self.best.minus(edit))
            if without < math.inf:
                return self.ratio(self.best) / without
        before, after = self.steps.get(edit.label, (None, None))
        return after.ratio / before.ratio if before and before.ratio and after and after.ratio else None

    def climb(self, until: float) -> bool:
        """Returns False if the time ran out before every step from the best was tried."""
        lab = self._lab
        while True:
            while len(lab.pending) < lab.width and (step := next(self._steps_from_best(), None)):
                recipe, edit = step
                self._seen.add(recipe)
                self._under_way[recipe] = self.best, edit
                lab.submit(recipe)
                if recipe in self.trials:
                    self._record(self.trials[recipe])
            if not lab.pending:
                return True
            if not self._judge_next(until):
                return False

    def prune(self, may_try: bool = True) -> None:
        """Drops the edits that add nothing. Without `may_try`, it goes by the variants that it knows."""
        limit = self.ratio(self.best) / self._least
        while self.best.edits:
            shorter = [self.best.minus(edit) for edit in self.best.edits]
            if may_try:
                self.try_all(shorter)
            if self.ratio(cheapest := min(shorter, key=self.ratio)) >= limit:
                return
            dropped = self.best.edits[shorter.index(cheapest)]
            self.steps[dropped.label] = self.trials[cheapest], self.trials[self.best]
            self.best = cheapest

    def try_beside_best(self, edits: Sequence[Edit], until: float) -> list[Edit]:
        """Returns those that gain, the most first. The best stays as it is."""
        try:
            self.try_all((self.best.plus(edit) for edit in edits), until)
        finally:
            for edit in edits:
                if trial := self.trials.get(self.best.plus(edit)):
                    self.steps[edit.label] = self.trials[self.best], trial
        return self.gainers(edits)

    def reject_best(self, failure: Failure, reason: str | None) -> None:
        """Falls back on the fastest known variant that has only some of the first winner's edits."""
        rejected = self.best
        if self._first_winner is None:
            self._first_winner = rejected
        self.trials[rejected] = Trial(rejected, None, failure, reason)
        parts = (each for each in self.trials if all(edit in self._first_winner for edit in each.edits))
        self.best = min(parts, key=self.ratio)
        self.prune(may_try=False)
        for edit in rejected.edits:
            if edit not in self.best:
                self.steps[edit.label] = self.trials[self.best], self.trials[rejected]

    def try_all(self, recipes: Iterable[Recipe], until: float | None = None) -> None:
        for recipe in recipes:
            self._lab.submit(recipe)
        while self._lab.pending:
            self._judge_next(until)

    def _judge_next(self, until: float | None) -> bool:
        """Returns False, and drops all that is under way, if the time is up."""
        lab, left = self._lab, None if until is None else until - self._clock()
        if (left is not None and left <= 0) or not (trial := lab.next_trial(self.ratio(self.best), left)):
            lab.drop_pending()
            self._under_way.clear()
            return False
        if trial.recipe in self._under_way:
            self._record(trial)
        self.on_try()
        if lab.lost:
            lab.drop_pending()
            raise lab.lost
        return True

    def gainers(self, edits: Iterable[Edit]) -> list[Edit]:
        gaining = (each for each in edits if (self.effect(each) or 1) < self._least)
        return sorted(gaining, key=lambda each: self.effect(each) or 1)

    def _steps_from_best(self) -> Iterator[tuple[Recipe, Edit | None]]:
        """Edits that have gained come first, then those not yet tried, then the least bad of the rest."""
        busy = {edit.label for _, edit in self._under_way.values() if edit}
        spare = [each for each in self._edits if each not in self.best]
        gainers = self.gainers(spare)
        taken = {each.slot for each in self.best.edits}
        # Gains often add up, and trying them all at once saves a round of builds for each.
        together = self.best.plus(*(each for each in gainers[::-1] if each.slot not in taken))
        if together not in self._seen and len(together.edits) > len(self.best.edits) + 1:
            yield together, None
        untried = [each for each in spare if each.label not in self.steps]
        for edit in (*gainers, *untried, *sorted(spare, key=lambda each: self.effect(each) or math.inf)):
            is_open = edit.label not in busy and self._strikes[edit.label] < _MOST_STRIKES
            if is_open and (recipe := self.best.plus(edit)) not in self._seen:
                yield recipe, edit

    def _record(self, trial: Trial) -> None:
        parent, edit = self._under_way.pop(trial.recipe)
        if edit:
            self.steps[edit.label] = self.trials[parent], trial
            self._strikes[edit.label] += self._strikes_for(
                self.ratio(trial.recipe) / self.ratio(parent), parent
            )
        if self.ratio(trial.recipe) < self.ratio(self.best) * self._least:
            self.best = trial.recipe

    def _strikes_for(self, effect: float, parent: Recipe) -> int:
        if effect == math.inf:
            return _FAILED_BESIDE_OTHERS if parent.edits else _MOST_STRIKES
        return 0 if effect < self._least else _CLEAR_LOSS if effect > _CLEARLY_SLOWER else _NO_GAIN
