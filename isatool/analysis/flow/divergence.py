"""Stretches of code that some lanes may skip, or run more often than others."""

from collections.abc import Iterable
from heapq import heappop, heappush

from isatool.analysis.flow.control_flow import ControlFlow
from isatool.isa.model import Instruction

Span = tuple[int, int]
"""A first instruction, and the one after the last."""


class _OpenSpans:
    """Spans are added by start, and asked about at rising positions."""

    def __init__(self) -> None:
        self._spans: list[Span] = []
        self._stops: list[int] = []

    def add(self, span: Span) -> None:
        self._spans.append(span)
        heappush(self._stops, span[1])

    def common_at(self, position: int) -> Span | None:
        while self._spans and self._spans[-1][1] <= position:
            self._spans.pop()
        while self._stops and self._stops[0] <= position:
            heappop(self._stops)
        return (self._spans[-1][0], self._stops[0]) if self._spans else None


def divergent_spans(instructions: list[Instruction], flow: ControlFlow, branches: set[int]) -> set[Span]:
    """`branches` are those on which lanes may disagree."""
    spans: set[Span] = set()
    skippable = _OpenSpans()
    for block in flow.blocks:
        branch = block.stop - 1
        around = skippable.common_at(branch)
        for target in instructions[branch].targets:
            # A jump out of a stretch that only some lanes entered parts them too, as an `else` does.
            if branch not in branches and (around is None or around[0] <= target <= around[1]):
                continue
            loop, skipped_from = block.loop, branch + 1
            while loop and not loop.start < target < loop.stop:
                spans.add((loop.start, loop.stop))
                skipped_from = loop.stop
                loop = None if target == loop.start else flow.parents[loop]
            if target > skipped_from:
                spans.add((skipped_from, target))
                skippable.add((skipped_from, target))
            elif target <= branch:
                spans.add((target, branch + 1))
    return spans


def tightest_spans(spans: set[Span], positions: Iterable[int]) -> dict[int, Span]:
    """Returns, for each position inside any span, the intersection of all the spans around it."""
    upcoming = sorted(spans, reverse=True)
    opened = _OpenSpans()
    tightest = {}
    for position in sorted(positions):
        while upcoming and upcoming[-1][0] <= position:
            opened.add(upcoming.pop())
        if common := opened.common_at(position):
            tightest[position] = common
    return tightest
