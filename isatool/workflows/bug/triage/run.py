"""The steps of triage, in order. One that fails leaves a note, and the issue is written without it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from msgspec.structs import replace

from isatool.base.errors import InputError, IsatoolError
from isatool.base.progress import progress
from isatool.base.registry import is_binary
from isatool.base.run_folder import read_run_file
from isatool.base.scratch import Scratch
from isatool.case.model import Case
from isatool.compilers.compiler import compiles_for
from isatool.report.issue.blame import Blame, evidence_timing, findings_against, is_measured, slower_side
from isatool.results.comparison import Comparison
from isatool.results.finding import SideName, opposite
from isatool.results.shrink import DEFAULT_KEEP, STEM, Shrunk
from isatool.results.triage import Triage, Workaround
from isatool.results.tune import Tuning
from isatool.shrinking.finding import analyses_of, goal_for
from isatool.shrinking.shrinker import Shrinker
from isatool.shrinking.subject import Subject
from isatool.shrinking.wrong_result import at_checked_size, require_sound, witnesses_of
from isatool.worker.process import DEFAULT_DEADLINE
from isatool.workflows.bug.privacy import Scrubber
from isatool.workflows.bug.triage import workaround
from isatool.workflows.bug.triage.history import Fault, history_of
from isatool.workflows.bug.triage.requests import without_requests
from isatool.workflows.bug.triage.source_cause import shown_by_edit, shown_by_finding
from isatool.workflows.compare.saved import offline_toolchain
from isatool.workflows.shrink import default_jobs

_OF_SPEED = ("slower", "regression", "fixed", "missed-optimisation")


@dataclass(frozen=True)
class TriageRequest:
    quick: bool
    """True to compile nothing."""
    budget: float
    """The seconds that shrinking may take."""
    tuning: Tuning | None
    side: SideName | None
    """The side that the user asked for, against which the issue is then written whatever its cause."""


class Triager:
    """`folder` holds the scrubbed run, and `case` is its confined case, or None if that was refused."""

    def __init__(
        self, run: Comparison, folder: Path, case: Case | None, scrubber: Scrubber, request: TriageRequest
    ) -> None:
        self.found = Triage()
        self.notes: list[str] = []
        self._run, self._folder, self._case = run, folder, case
        self._scrubber, self._request = scrubber, request

    def triage(self, blame: Blame) -> Blame:
        """Returns the blame as it stands afterwards. The shrunk kernel is saved in the folder."""
        blame = self._with_emulation(blame)
        if (side := blame.side) is None or blame.claim not in (*_OF_SPEED, "wrong-results"):
            return blame
        subject = self._subject(side)
        if subject is None and not self._request.quick:
            why = "its case was refused" if self._case is None else "no offline compiler matches its GPU"
            self.notes.append(f"No other version or edit was tried, and nothing was shrunk, since {why}.")
        if blame.claim in _OF_SPEED:
            self._find_workaround(side, subject)
        if self.found.source_cause and not self._request.side:
            return Blame("source", side, proven=True)
        if subject:
            finding = next((each.id for each in findings_against(self._run, side)), None)
            fault = Fault(blame.claim == "wrong-results", self._gap(side, "estimated"), finding)
            with self._step("Trying other versions", "No other version was tried."):
                listing = read_run_file(self._folder, self._run.sides[side].files.listing)
                self.found.history = history_of(subject, fault, listing, default_jobs())
            with self._step("Reducing the kernel", "The source was not shrunk."):
                self.found.shrunk = self._shrunk(subject, fault)
        return blame

    def _with_emulation(self, blame: Blame) -> Blame:
        """A mismatch in emulation becomes a claim once another version of that compiler is verified."""
        verdicts = {name: self._run.program(name).emulated for name in self._run.sides}
        suspects = [name for name, each in verdicts.items() if each and each.verified is False]
        if not suspects or blame.claim in ("wrong-results", "failure"):
            return blame
        confirmed = []
        for subject in filter(None, map(self._subject, suspects)):
            with self._step("Following the suspicion", "The suspicion of a wrong result was not followed."):
                verdict = subject.emulated()
                is_wrong = verdict and verdict.verified is False and not verdict.faults
                if is_wrong and any(witnesses_of(subject, same_target=True)):
                    confirmed.append(subject.name)
        if len(confirmed) == 1 and self._request.side in (None, *confirmed):
            return Blame("wrong-results", confirmed[0], proven=True, emulated=True)
        self.notes.append(
            f"Emulation suspects a wrong result on the {' and the '.join(suspects)}, which no other version "
            "was seen to mend. The issue does not claim it. `isatool shrink --wrong` on your case follows it."
        )
        return blame

    def _find_workaround(self, side: SideName, subject: Subject | None) -> None:
        """One that shows the source to be the cause ends the search. Else a timed one comes first."""
        found, cause_shown_by, known = self.found, partial(shown_by_edit, self._run, side, self._case), []
        for each in filter(None, self._workarounds(side, subject, lambda each: bool(cause_shown_by(each)))):
            if cause := cause_shown_by(each):
                found.workaround, found.source_cause = each, cause
                return
            known.append(each)
        found.workaround = min(known, key=lambda each: (each.origin != "measured", each.ratio), default=None)
        found.source_cause = shown_by_finding(self._run, side) if side == slower_side(self._run) else None

    def _workarounds(
        self, side: SideName, subject: Subject | None, settles: Callable[[Workaround], bool]
    ) -> Iterator[Workaround | None]:
        run, tuning, gap = self._run, self._request.tuning, self._gap(side, "estimated")
        known = [*workaround.experimented(findings_against(run, side))]
        if tuning:
            yield workaround.tuned(tuning, run, side, self._gap(side, tuning.origin), self._scrubber)
        yield from known
        if subject is None:
            return
        hinted, searched = [], None
        with self._step("Dropping each request", "The kernel was not tried without its hints or its width."):
            for each in without_requests(subject, self._subject(opposite(side)), gap):
                hinted.append(each)
                if settles(each):
                    break
        yield from hinted
        if not tuning:
            with self._step("Trying edits", "No edit was tried."):
                searched = workaround.searched(subject, gap, default_jobs(), settles)
                self.found.searched_edits = True
        yield searched

    def _shrunk(self, subject: Subject, fault: Fault) -> Shrunk:
        started, goal = time.monotonic(), None
        if is_binary(subject.side.source):
            raise InputError("It is a SPIR-V module. Compare the shader's source in its place.")
        if fault.is_wrong:
            if not (verdict := subject.emulated()) or verdict.verified is not False:
                raise InputError("The emulator does not give the wrong result.")
            require_sound(subject, verdict)
            subject = at_checked_size(subject, verdict)
        else:
            wanted = [each.id for each in findings_against(self._run, subject.name)]
            analyses = analyses_of(subject, fault.finding)
            if not (shown := [name for name in wanted if any(name in each for each in analyses)]):
                raise InputError(
                    "Its own listing has none of the issue's findings, so there is none to keep."
                )
            goal = goal_for(subject, analyses, shown[0], DEFAULT_KEEP / 100)
        with Scratch() as scratch:
            shrinker = Shrinker(subject, goal, scratch, started)
            shrinker.run(self._request.budget, default_jobs())
            (self._folder / STEM).mkdir()
            shrunk = shrinker.save(self._folder / STEM)
            listing = self._folder / STEM / shrunk.listing
            listing.write_text(self._scrubber.compiler_output(listing.read_text("utf-8")), "utf-8")
        if shrunk.stopped_by == "budget":
            self.notes.append(
                "The time for shrinking ran out. With a larger --budget the source may get shorter."
            )
        paths = {name: f"{STEM}/{getattr(shrunk, name)}" for name in ("source", "case", "listing")}
        return replace(shrunk, original=self._run.sides[subject.name].files.source, **paths)

    def _subject(self, side: SideName) -> Subject | None:
        build = self._run.sides[side].build
        if (
            self._request.quick
            or self._case is None
            or not (build.target and compiles_for(build.target, build.api))
        ):
            return None
        return Subject(self._case, side, offline_toolchain(build), build.target, DEFAULT_DEADLINE)

    def _gap(self, side: SideName, origin: str) -> float | None:
        """Returns the side's time over the other's, from that origin if the run has it."""
        run, timing, gaps = self._run, evidence_timing(self._run), {}
        if side != slower_side(run) or run.may_differ_in_work:
            return None
        if run.gap and run.gap.slower == side:
            gaps["estimated"] = geometric_mean(run.gap.core_ratio or run.gap.ratio)
        if timing and timing.ratio and is_measured(run):
            gaps["measured"] = timing.ratio
        ratio = gaps.get(origin) or next(iter(gaps.values()))
        return max(ratio, 1 / ratio) if ratio != 1 else None

    @contextmanager
    def _step(self, title: str, lack: str) -> Iterator[None]:
        try:
            with progress().step(title):
                yield
        except IsatoolError as error:
            self.notes.append(f"{lack} {str(error).replace(f'{self._folder}/', '')}")
