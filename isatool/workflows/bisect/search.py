"""Chooses which entries of an ordered list to try, and finds where their answers change."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from isatool.results.bisection import Answer, BisectRow, Turn

ALL_TRIED_UP_TO = 8
"""Compilers do not get steadily better or worse, so a list this short is tried in full."""


def search(length: int, ask: Callable[[int], Answer]) -> None:
    """A longer list whose ends differ gets a binary search, which assumes that the answer changes once."""
    ends = {ask(0), ask(length - 1)}
    if length <= ALL_TRIED_UP_TO or ends != {"yes", "no"}:
        for index in range(length):
            ask(index)
        return
    between = list(range(1, length - 1))
    while between:
        middle = len(between) // 2
        answer = ask(between[middle])
        if answer == "unknown":
            del between[middle]
        else:
            between = between[middle + 1 :] if answer == ask(0) else between[:middle]


def turns_in(rows: Sequence[BisectRow]) -> list[Turn]:
    known = [index for index, row in enumerate(rows) if row.answer in ("yes", "no")]
    return [
        Turn(
            direction="comes" if rows[after].answer == "yes" else "goes",
            last_before=str(rows[before].toolchain),
            first=str(rows[after].toolchain),
            undecided=[str(row.toolchain) for row in rows[before + 1 : after]],
        )
        for before, after in pairwise(known)
        if rows[before].answer != rows[after].answer
    ]
