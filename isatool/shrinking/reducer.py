"""Tries cuts in order, keeps each after which the goal still holds, and goes round until none does."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Generic, NamedTuple, TypeVar

from isatool.shrinking.cuts import expressions, folding, inlining, statements, unused
from isatool.shrinking.layout import laid_out
from isatool.shrinking.source import Cut, Source, Span, applied, overlap

T = TypeVar("T")
Pass = Callable[[Source], Iterator[Cut]]

TIDYING: tuple[Pass, ...] = (
    unused.unused_items,
    unused.unused_variables,
    inlining.specialisations,
    inlining.constants,
    folding.constants,
    folding.dead_statements,
    folding.parentheses,
)
"""These seldom change the code, so all of their cuts are first tried in one test."""
CUTTING: tuple[Pass, ...] = (
    statements.statements,
    statements.branches,
    unused.unused_parameters,
    inlining.functions,
    expressions.values,
    statements.loops,
    unused.unused_members,
    inlining.variables,
    statements.braces,
    expressions.operands,
    statements.directives,
)
_LIKELY = (
    *TIDYING,
    unused.unused_parameters,
    unused.unused_members,
    inlining.functions,
    inlining.variables,
    statements.braces,
)
"""Their cuts are tried all at once, and halved on failure. The others' are tried singly at first."""
_SUCCESSES_TO_DOUBLE = 2


class OutOfTime(Exception):
    pass


class _Attempt(NamedTuple):
    cuts: list[Cut]
    rest: list[Cut]
    """The cuts that come after these."""
    text: str


class Reducer(Generic[T]):
    """`test` gives None for a text in which the goal is lost.

    Up to `width` tests run ahead, on the guess that those before them fail. Their answers are taken in order,
    so the result does not depend on the width.
    """

    def __init__(
        self,
        text: str,
        answer: T,
        parse: Callable[[str], Source],
        test: Callable[[str], "Future[T | None]"],
        width: int,
    ) -> None:
        self.best = text, answer
        self.on_test: Callable[[], None] = lambda: None
        self._parse, self._test, self._width = parse, test, width
        self._source = parse(text)
        self._futures: dict[str, Future[T | None]] = {}
        self._failed: set[object] = set()
        self._until = 0.0

    @property
    def tests(self) -> int:
        return sum(each.done() and not each.cancelled() for each in self._futures.values())

    def run(self, until: float) -> None:
        """Raises OutOfTime when `time.monotonic` passes `until`."""
        self._until = until
        is_fresh = True
        while True:
            before = self.best[0]
            self._tidy()
            for each in CUTTING:
                while self._reduce(each):
                    self._tidy()
                    if each not in _LIKELY:
                        break
            if self.best[0] == before and is_fresh:
                return
            # A cut that failed waits until no other is left, since it seldom works later.
            if is_fresh := self.best[0] == before:
                self._failed.clear()

    def _tidy(self) -> None:
        while (text := self._tidied()) != self.best[0]:
            if not self._accepts(text) and not [each for each in TIDYING if self._reduce(each)]:
                return

    def _tidied(self) -> str:
        source = self._current()
        while True:
            self._require_time()
            cuts = [cut for each in TIDYING for cut in self._untried(each, source)]
            spans = [span for cut in _compatible(cuts, [], len(cuts))[0] for span in cut]
            if not spans or (text := laid_out(applied(source.text, spans))) == source.text:
                return source.text
            source = self._parse(text)

    def _current(self) -> Source:
        if self._source.text != self.best[0]:
            self._source = self._parse(self.best[0])
        return self._source

    def _untried(self, cutter: Pass, source: Source) -> list[Cut]:
        return [cut for cut in cutter(source) if _key(cut, source.text) not in self._failed]

    def _reduce(self, cutter: Pass) -> bool:
        """Returns True if it made a cut. All are spans of the text that it starts from."""
        source = self._current()
        cuts, made, successes = self._untried(cutter, source), list[Span](), 0
        size = len(cuts) if cutter in _LIKELY else 1
        while True:
            for attempt in self._started(_attempts(source.text, made, cuts, size)):
                if self._accepts(attempt.text):
                    break
                successes = 0
                if len(attempt.cuts) == 1:
                    self._failed.add(_key(attempt.cuts[0], source.text))
            else:
                return self.best[0] != source.text
            made += [span for cut in attempt.cuts for span in cut]
            cuts, successes = attempt.rest, successes + 1
            size = len(attempt.cuts) * (2 if successes >= _SUCCESSES_TO_DOUBLE else 1)

    def _started(self, attempts: Iterable[_Attempt]) -> Iterator[_Attempt]:
        """Yields each once those that follow it are under way too."""
        waiting: deque[_Attempt] = deque()
        for attempt in attempts:
            self._start(attempt.text)
            waiting.append(attempt)
            if len(waiting) == self._width:
                yield waiting.popleft()
        yield from waiting

    def _start(self, text: str) -> "Future[T | None]":
        self._require_time()
        if text not in self._futures:
            self._futures[text] = self._test(text)
        return self._futures[text]

    def _accepts(self, text: str) -> bool:
        try:
            answer = self._start(text).result(self._until - time.monotonic())
        except TimeoutError:
            raise OutOfTime from None
        if answer is not None:
            self.best = text, answer
        self.on_test()
        return answer is not None

    def _require_time(self) -> None:
        if time.monotonic() > self._until:
            raise OutOfTime


def _attempts(text: str, made: list[Span], cuts: list[Cut], size: int) -> Iterator[_Attempt]:
    """Yields what to try for as long as every test fails: half as many cuts, or else the next one."""
    while True:
        group, rest = _compatible(cuts, made, size)
        if not group:
            return
        yield _Attempt(
            group, rest, laid_out(applied(text, [*made, *(span for cut in group for span in cut)]))
        )
        cuts, size = (cuts, len(group) // 2) if len(group) > 1 else (rest, 1)


def _compatible(cuts: list[Cut], made: list[Span], most: int) -> tuple[list[Cut], list[Cut]]:
    """Returns the first cuts that can be made together, and those that are left."""
    group, rest, taken = list[Cut](), list[Cut](), list[Span]()
    for at, cut in enumerate(cuts):
        if len(group) == most:
            return group, rest + cuts[at:]
        if overlap(cut, taken):
            rest.append(cut)
        elif not overlap(cut, made):
            group.append(cut)
            taken += cut
    return group, rest


def _key(cut: Cut, text: str) -> object:
    """Tells a cut again after others have moved it, by what it replaces and by the rest of its line."""
    start, end, _ = cut[0]
    before, after = text[text.rfind("\n", 0, start) + 1 : start], text[end : text.find("\n", end)]
    return before.strip(), after, *((" ".join(text[a:b].split()), new) for a, b, new in cut)
