"""Which loops are worth a try at unrolling, and by how much."""

import re
from collections.abc import Sequence
from itertools import islice
from math import prod
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from isatool.case.c_tokens import tokens_of
from isatool.results.source_line import SourceLine
from isatool.tuning.edits.wording import listed
from isatool.tuning.syntax.effects import BARRIER, any_match
from isatool.tuning.syntax.grammar import text_of
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.loops import Loop, loops_of

REMEDIES = ("loop-overhead", "exposed-load-latency", "serialised-loads", "address-arithmetic")
PRESSURE = ("spills", "fallback-scheduler", "low-occupancy")
"""The findings that less unrolling may remove."""

_UNKNOWN_TRIPS, _FEW_TRIPS = 32, 4
_MOST_LOOPS = 256
_HOTTEST_LINES = 3
# Past this size, a body takes long to compile and seldom gains.
_MOST_TOKENS = 20_000
_NEXT_LOOP = 0.75
_OUTER_LOOP = 0.4


class HotLoop(NamedTuple):
    loop: Loop
    weight: float
    """It is 1 for the likeliest."""
    tokens: int
    """The size of its body, once the short loops in it are unrolled."""
    is_innermost: bool
    """True if it has no barrier, and no loop inside but short ones."""
    looks_short: bool

    @property
    def slot(self) -> str:
        return f"loop {self.loop.function.file.file.path}:{self.loop.node.start_byte}"

    def fits(self, copies: int) -> bool:
        return self.tokens * copies <= _MOST_TOKENS and not (copies > _FEW_TRIPS and self.looks_short)


class HotLoops(NamedTuple):
    """Each list has the likeliest to gain first."""

    long: list[HotLoop]
    """Their trip count is large, or is known only at run time."""
    short: list[HotLoop]


def hot_loops(kernel: Kernel, hot_lines: Sequence[SourceLine]) -> HotLoops:
    loops = list(islice(loops_of(kernel), _MOST_LOOPS))
    inner = {loop: [each for each in loops if loop.holds(each)] for loop in loops}
    around = {loop: [each for each in loops if loop in inner[each]] for loop in loops}
    uncounted = {loop for loop in loops if loop.trips is None}
    likely_short = set(filter(_looks_short, uncounted))
    likely_long = uncounted - likely_short
    passes = {loop: loop.trips for loop in loops if loop.trips is not None}
    passes |= dict.fromkeys(likely_short, _FEW_TRIPS) | dict.fromkeys(likely_long, _UNKNOWN_TRIPS)

    def tokens(loop: Loop) -> int:
        called = [each.body for each in kernel.functions if each.name in loop.words]
        repeats = (
            _size(each.node)
            * (passes[each] - 1)
            * prod(passes[x] for x in around[each] if x in inner[loop] and x.trips)
            for each in inner[loop]
            if each.trips
        )
        return sum(map(_size, [loop.node, *called])) + sum(repeats)

    def heat(loop: Loop) -> tuple[int, int]:
        """The compiler's lines come before a guess from the nesting."""
        file = loop.function.file.file
        lines = range(file.line_of(loop.node.start_byte), file.line_of(loop.node.end_byte) + 1)
        is_hot = any(
            each.line in lines and Path(each.file).name == file.path.name
            for each in hot_lines[:_HOTTEST_LINES]
        )
        return is_hot, prod(passes[each] for each in (loop, *around[loop])) * tokens(loop)

    def ranked(chosen: list[Loop]) -> list[HotLoop]:
        is_innermost = {
            loop: likely_long.isdisjoint(inner[loop])
            and loop not in likely_short
            and not any_match(BARRIER, loop.words)
            for loop in chosen
        }
        chosen.sort(key=lambda loop: (is_innermost[loop], heat(loop)), reverse=True)
        return [
            HotLoop(
                loop,
                _NEXT_LOOP**rank * (1 if is_innermost[loop] else _OUTER_LOOP),
                tokens(loop),
                is_innermost[loop],
                loop in likely_short,
            )
            for rank, loop in enumerate(chosen)
        ]

    free = [loop for loop in loops if loop.start is not None and all(passes[each] for each in around[loop])]
    return HotLoops(
        ranked([loop for loop in free if loop.trips is None]),
        ranked([loop for loop in free if (loop.trips or 0) > 1]),
    )


def _looks_short(loop: Loop) -> bool:
    """Its author counts from 0 and asks to unroll it all, so its bound is likely a caller's constant."""
    from_zero = re.search(r"=\s*0u?\s*;?$", text_of(loop.part("initializer")))
    return bool(from_zero and re.fullmatch(r"\W*(pragma\s+)?unroll\W*", loop.hint))


def _size(node: Node) -> int:
    return len(tokens_of(text_of(node)))


def named(loops: list[HotLoop]) -> str:
    places = [
        each.loop.place
        for each in sorted(loops, key=lambda each: each.loop.function.file.position(each.loop.node))
    ]
    if len(places) == 1:
        return f"the loop at {places[0]}"
    if len(places) > 4:
        return f"the loop at {places[0]} and {len(places) - 1} more"
    if any(" of " in each for each in places):
        return f"the loops at {listed(places)}"
    return f"the loops at {listed(places)}".replace("at line", "at lines", 1).replace(" line ", " ")
