"""The stages of a tuning: search, drop what adds nothing, verify the winner anew, and time it afresh."""

import dataclasses
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from isatool.base.errors import DeadlineExceeded, IsatoolError
from isatool.base.progress import budget_step, progress
from isatool.results.tune import EditStatus, Stop, TriedEdit, Tuning
from isatool.tuning.edits.catalogue import propose
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.lab import ORIGINAL, Check, DeviceLost, Gain, Lab, Recipe
from isatool.tuning.labs import LabRequest, open_lab
from isatool.tuning.search import Search

ALL = "all"
_MOST_LABS = 4
"""A lab is opened anew each time that a variant takes the driver with it."""
_SHARE_FOR_OFFERS = 0.2
_MOST_OFFERS = 5


class Tuner:
    """Call `run`. Once `lab` is set, `result` has the best so far, even after an interrupt."""

    def __init__(self, request: LabRequest, assumed: Collection[str], budget: float) -> None:
        self.lab: Lab[Any] | None = None
        self._request, self._assumed, self._budget = request, assumed, budget
        self._edits: list[Edit] = []
        self._search: Search
        self._stop: Stop = "done"
        self._is_searched = False
        self._spent = 0.0
        self._optional: list[Edit] = []
        """The edits that assume something, until they have been tried beside the winner."""
        self._gainers: list[Edit] = []
        self._offers: dict[str, float | None] = {}
        """The ratio of each optional edit that was timed afresh, or None if its gain did not hold."""
        self._checks: dict[Recipe, Check] = {}
        self._gain: Gain | None = None
        self._gap: tuple[float, float] | None = None
        self._notes: list[str] = []

    @property
    def winner(self) -> Recipe:
        return ORIGINAL if self._gain and not self._gain.holds else self._search.best

    def run(self) -> None:
        try:
            for _ in range(_MOST_LABS):
                if self._run_in_one_lab():
                    return
        except KeyboardInterrupt:
            self._stop = "interrupt"
            raise
        except IsatoolError as error:
            if self.lab is None:
                raise
            self._notes.append(f"The device could not be used again. {error}")
        finally:
            if self.lab and not self._is_searched:
                self._search.prune(may_try=False)
        self._stop = "hang"

    def result(self) -> Tuning:
        lab, search, winner = self.lab, self._search, self.winner
        assert lab is not None
        result = Tuning(
            name=lab.case.name,
            side=lab.side,
            source=str(lab.draft.side.source),
            where=lab.where,
            origin=lab.origin,
            on_gpu=lab.on_gpu,
            gap=self._gap,
            edits=[*map(self._tried, self._edits)],
            tries=len(search.trials) - 1,
            search_seconds=self._spent,
            stopped_by=self._stop,
            notes=[*self._notes],
        )
        if winner == ORIGINAL:
            return result
        check = self._checks.get(winner, Check(None, "It was verified only on the inputs of the search."))
        result.ratio, result.verified, result.doubt = search.ratio(winner), check.verified, check.reason
        result.checked_on = [*check.inputs]
        if self._gain:
            result.ratio, result.ratio_range, _, result.seconds, note = self._gain
            result.notes += filter(None, [note])
            result.proven = lab.on_gpu and check.verified is True
        return result

    def _run_in_one_lab(self) -> bool:
        """Returns False if the lab lost its device."""
        with open_lab(self._request) as lab:
            self._enter(lab)
            try:
                if not self._is_searched:
                    self._search_in_budget()
                # These are built while the winner is verified.
                for edit in self._optional:
                    lab.submit(self._search.best.plus(edit))
                if not self._verify_best(lab):
                    return False
                if self._optional:
                    self._try_optional()
            except DeviceLost as lost:
                # The labs that are left are for the winner's proof.
                if lost.is_hang or self._is_searched:
                    self._optional = []
                if lost.is_hang:
                    self._stop, self._is_searched = "hang", True
                    self._search.prune(may_try=False)
                return False
            lab.end_search()
            self._time_afresh(lab)
        return True

    def _enter(self, lab: Lab[Any]) -> None:
        if self.lab:
            self._search.move_to(lab)
        else:
            self._request = dataclasses.replace(self._request, side=lab.side)
            with progress().step(f"Reading {lab.draft.side.source.name}"):
                self._edits = propose(lab.draft, lab.context)
            self._search = Search([*filter(self._is_allowed, self._edits)], lab)
            self._optional = [
                each for each in self._edits if not (each.contradicted or self._is_allowed(each))
            ]
            self._notes += filter(None, [lab.caveat])
            self._notes += [
                f"No {name} edit applies to this kernel."
                for name in self._assumed
                if name != ALL and all(each.id != name for each in self._edits)
            ]
        self.lab = lab

    def _is_allowed(self, edit: Edit) -> bool:
        is_assumed = ALL in self._assumed or edit.id in self._assumed
        return not edit.contradicted and (edit.assumes is None or is_assumed)

    def _search_in_budget(self) -> None:
        kept = _SHARE_FOR_OFFERS * self._budget * bool(self._optional)
        until = time.monotonic() + self._budget - self._spent - kept
        with self._showing_progress("Trying edits"):
            is_done = self._search.climb(until)
            self._search.prune()
        self._stop, self._is_searched = "done" if is_done else "budget", True

    def _try_optional(self) -> None:
        seconds = max(self._budget - self._spent, _SHARE_FOR_OFFERS * self._budget)
        with self._showing_progress("Trying edits that assume something"):
            self._gainers = self._search.try_beside_best(self._optional, time.monotonic() + seconds)
        if any(each.label not in self._search.steps for each in self._optional):
            self._stop = "budget"
        self._optional = []

    @contextmanager
    def _showing_progress(self, title: str) -> Iterator[None]:
        """The bar is the share of the budget that is spent. Each new best is said."""
        search, started, said = self._search, time.monotonic(), self._search.best

        def on_try() -> None:
            nonlocal said
            update_bar()
            if search.ratio(search.best) < search.ratio(said):
                said = search.best
                progress().say(f"Try {len(search.trials) - 1}: {search.ratio(said):.3f}x the time. {said!r}")

        with budget_step(title, started - self._spent, self._budget) as update_bar:
            search.on_try = on_try
            try:
                yield
            finally:
                self._spent += time.monotonic() - started

    def _verify_best(self, lab: Lab[Any]) -> bool:
        """Returns False if the lab lost its device."""
        search = self._search
        while search.best != ORIGINAL and search.best not in self._checks:
            try:
                with progress().step("Verifying the winner"):
                    check = lab.check(search.best)
            except IsatoolError as error:
                if isinstance(error, DeadlineExceeded):
                    self._stop, self._optional = "hang", []
                search.reject_best("failed", str(error))
                return False
            if check.verified is False:
                search.reject_best("wrong", check.reason)
                lab.drop_pending()
            else:
                self._checks[search.best] = check
        return True

    def _time_afresh(self, lab: Lab[Any]) -> None:
        best = self._search.best
        with progress().step("Timing the winner"):
            self._gain = lab.gain(best) if best != ORIGINAL else None
            if before := lab.gap(ORIGINAL):
                self._gap = before, (self.winner != ORIGINAL and lab.gap(best)) or before
            # Of those that exclude each other, only the best is offered.
            distinct = {each.slot: each for each in reversed(self._gainers)}
            for edit in [each for each in self._gainers if distinct[each.slot] is each][:_MOST_OFFERS]:
                gain = lab.gain(best.plus(edit), over=best)
                self._offers[edit.label] = gain.ratio if gain.holds else None

    def _tried(self, edit: Edit) -> TriedEdit:
        status, reason = self._status(edit)
        return TriedEdit(
            edit=edit.id,
            label=edit.label,
            status=status,
            ratio=self._offers.get(edit.label) or self._search.effect(edit),
            assumes=edit.assumes,
            remedies=[*edit.remedies],
            host_change=edit.host_change,
            source_change=edit.source_change,
            reason=reason,
        )

    def _status(self, edit: Edit) -> tuple[EditStatus, str | None]:
        if edit in self.winner:
            return "applied", None
        if self._offers.get(edit.label):
            return "offered", None
        if edit.contradicted:
            return "refused", edit.contradicted
        if edit in self._search.best or edit.label in self._offers:
            return "no-gain", "Its gain did not hold in a new timing."
        if edit.label not in self._search.steps:
            return "untried", None
        before, after = self._search.steps[edit.label]
        if after.failure:
            return after.failure, after.reason
        if not self._is_allowed(edit) and self._search.gainers([edit]):
            return "untried", "It gained in the search, but was not timed afresh."
        return "same-code" if after.code == before.code else "no-gain", None
