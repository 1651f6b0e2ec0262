"""The stages of shrinking: settle what is to be kept, make the source one text, cut it, and save it."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from isatool.base.errors import EnvironmentFailure, InputError
from isatool.base.progress import budget_step, progress
from isatool.base.wording import counted
from isatool.case.document import read_document
from isatool.case.files import builds_of, data_files_of, included_files
from isatool.case.layout import link_or_copy
from isatool.case.variant import variant_of
from isatool.engine.analysis import program_of
from isatool.engine.batch.executors import LocalExecutor
from isatool.results.shrink import STEM, FindingSize, Shrunk
from isatool.shrinking.finding import FindingGoal
from isatool.shrinking.reducer import OutOfTime, Reducer
from isatool.shrinking.source import Source
from isatool.shrinking.subject import Subject, isolated, self_contained_text
from isatool.shrinking.wrong_result import WrongResultGoal, wrong_result_goal

Goal = FindingGoal | WrongResultGoal

# Each time that the source is down to this share of the lines last told, that is said.
_WORTH_SAYING = 0.75


class Shrinker:
    """Call `run`, and then `save`, which has the best so far even after an interrupt.

    With no `finding`, it keeps a wrong result. `scratch` must last as long as the shrinker. The budget
    counts from `started`, which is a time of `time.monotonic`.
    """

    def __init__(self, original: Subject, finding: FindingGoal | None, scratch: Path, started: float) -> None:
        self._original, self._started = original, started
        self._listing = original.compiler().compile()
        text, launched = self_contained_text(original), not finding or finding.original.basis != "source"
        self._subject = isolated(original, text, scratch, launched=launched)
        try:
            self._subject.compiler().compile()
        except InputError as error:
            raise InputError(
                f"{original.side.source.name} does not compile once it is preprocessed. {error}"
            ) from None
        self._goal: Goal = finding or wrong_result_goal(original, self._subject)
        if (answer := self._goal.test(self._subject)) is None:
            raise InputError(
                f"Too little of the finding is left once {original.side.source.name} is preprocessed and its "
                "case has no `expect`. Lower --keep."
            )
        self._text, self._answer = text, answer
        self._reducer: Reducer[Any] | None = None
        self._stopped_by: Literal["done", "budget", "interrupt"] = "interrupt"
        self._crashes = 0

    def run(self, budget: float, jobs: int) -> None:
        subject, entry = (
            self._subject,
            f"{self._subject.side.options.entry or ''} {self._listing.build.entry}",
        )
        template, executor = variant_of(subject.side), LocalExecutor(jobs, subject.deadline)

        def test(text: str) -> Future[Any]:
            return self._counting_crashes(executor.submit(_test, self._goal, subject, text))

        self._reducer = Reducer(
            self._text,
            self._answer,
            lambda text: Source(text, template, entry, isinstance(self._goal, WrongResultGoal)),
            test,
            jobs,
        )
        try:
            with budget_step("Shrinking", self._started, budget) as update_bar:
                self._reducer.on_test = self._reporter(self._reducer, update_bar)
                self._reducer.run(self._started + budget)
            self._stopped_by = "done"
        except OutOfTime:
            self._stopped_by = "budget"
        finally:
            self._tests, self._seconds = self._reducer.tests, time.monotonic() - self._started
            crashes = self._crashes
            executor.shutdown(cancel_futures=True)
            # The tests that were under way have just been killed.
            self._crashes = crashes

    def _counting_crashes(self, test: Future[Any]) -> Future[Any]:
        """A text on which a compiler crashes or hangs is one that does not keep the goal."""
        answer = Future[Any]()

        def settle(_: object) -> None:
            error = CancelledError() if test.cancelled() else test.exception()
            self._crashes += isinstance(error, EnvironmentFailure)
            if error is None or isinstance(error, EnvironmentFailure):
                answer.set_result(None if error else test.result())
            else:
                answer.set_exception(error)

        test.add_done_callback(settle)
        return answer

    def _reporter(self, reducer: Reducer[Any], update_bar: Callable[[], None]) -> Callable[[], None]:
        said = self._text.count("\n")
        progress().say(f"Preprocessed: {counted(said, 'line')}.")

        def report() -> None:
            nonlocal said
            update_bar()
            lines = reducer.best[0].count("\n")
            if lines <= _WORTH_SAYING * said:
                said = lines
                progress().say(f"Test {reducer.tests}: {counted(lines, 'line')}.")

        return report

    def save(self, folder: Path) -> Shrunk:
        """Writes the source, its listing, and its case with the files that it names."""
        assert self._reducer is not None
        (text, answer), goal, before = self._reducer.best, self._goal, self._listing
        subject = self._subject.with_text(text)
        listing, source = subject.compiler().compile(), subject.side.source.name
        self._save_case(subject, folder)
        (folder / source).write_text(text, "utf-8")
        (folder / f"{STEM}.asm").write_text(listing.text, "utf-8")
        original, whole = self._original.side.source, variant_of(self._original.side).whole_text
        result = Shrunk(
            name=self._original.case.name,
            side=subject.name,
            original=str(original.name if self._original.case.confined else original),
            source=source,
            case=subject.case.path.name,
            listing=f"{STEM}.asm",
            text=text,
            target=str(before.build.target),
            toolchain=before.build.toolchain,
            lines_before=len(whole.splitlines()),
            lines_after=text.count("\n"),
            bytes_before=len(whole.encode()),
            bytes_after=len(text.encode()),
            instructions_before=len(program_of(before).instructions),
            instructions_after=len(program_of(listing).instructions),
            finding=None,
            basis="emulation",
            tests=self._tests,
            crashes=self._crashes,
            seconds=self._seconds,
            stopped_by=self._stopped_by,
        )
        if isinstance(goal, FindingGoal):
            result.finding, result.basis, result.size_before = goal.original[:3]
            result.size_after = answer
        else:
            result.mismatch, result.right_on = answer, goal.right_on
        return result

    def _save_case(self, subject: Subject, folder: Path) -> None:
        case, builds = subject.case, builds_of(subject.side)
        files = [each.source for each in builds if not each.edits] + data_files_of(case)
        files += [
            file for each in builds if not each.edits for file in included_files(each.source, each.options)
        ]
        for file in dict.fromkeys(files):
            link_or_copy(file, folder / file.relative_to(case.path.parent))
        for include_dir in subject.side.options.include_dirs:
            (folder / include_dir.relative_to(case.path.parent)).mkdir(parents=True, exist_ok=True)
        document = read_document(case.path)
        if isinstance(self._goal, WrongResultGoal):
            arguments = document.arguments | getattr(document, subject.name).get("arguments", {})
            for number, (name, values) in enumerate(self._goal.mismatch(subject).expected.items(), 1):
                np.save(folder / f"expected-{number}.npy", values)
                arguments[name] |= {"output": True, "expect": f"expected-{number}.npy"}
        (folder / case.path.name).write_bytes(msgspec.toml.encode(document))


def _test(goal: Goal, subject: Subject, text: str) -> FindingSize | str | None:
    """Runs in a worker. Most texts that fail do not compile, or no longer fit their case."""
    try:
        return goal.test(subject.with_text(text))
    except InputError:
        return None
