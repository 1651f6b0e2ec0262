"""The most important lines of a loop, for where the whole of it does not fit."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from isatool.base.wording import counted
from isatool.isa.model import Kind
from isatool.report.view.model import ListingLine

_NOUNS = {Kind.MAD: "mad", Kind.MATRIX: "matrix op", Kind.SEND: "send"}
_MOST_WASTEFUL = 2


class Fold(NamedTuple):
    """Stands for instructions that are not shown."""

    text: str


def excerpt(
    lines: Sequence[ListingLine], most: int, evidence: Collection[int] = ()
) -> list[ListingLine | Fold]:
    """Returns at most `most` rows: loads and their first uses, after the evidence or wasteful messages."""
    if len(lines) <= most:
        return list(lines)
    wanted = _by_importance(lines, evidence)
    best = _folded(lines, set(wanted[:1]))
    for amount in range(2, min(len(wanted), most) + 1):
        rows = _folded(lines, set(wanted[:amount]))
        if len(rows) <= most:
            best = rows
    return best


def _by_importance(lines: Sequence[ListingLine], evidence: Collection[int]) -> list[int]:
    """Ranks the positions of the lines, the most important first. A load is followed by its first use."""
    position = {line.instruction.line: index for index, line in enumerate(lines)}
    loads = [index for index, line in enumerate(lines) if line.load and not line.never_ran]
    proof = sorted(position[number] for number in evidence if number in position)
    # Of the loads, those of the commonest kind make the loop what it is.
    kinds = Counter(line.load.description for line in lines if line.load and not line.never_ran)
    loads.sort(key=lambda index: -kinds[load.description] if (load := lines[index].load) else 0)
    wasteful = [index for index, line in enumerate(lines) if line.counts and line.counts.is_wasteful]
    wanted: list[int] = []
    for index in (proof or [*wasteful[:_MOST_WASTEFUL], *loads])[:64]:
        wanted.append(index)
        load = lines[index].load
        if load and load.first_use in position:
            wanted.append(position[load.first_use])
    others = [index for index, line in enumerate(lines) if not line.never_ran] or [0]
    return list(dict.fromkeys([*wanted, *loads[:64], *others[:64]]))


def _folded(lines: Sequence[ListingLine], shown: set[int]) -> list[ListingLine | Fold]:
    rows: list[ListingLine | Fold] = []
    start = 0
    for index in [*sorted(shown), len(lines)]:
        hidden = lines[start:index]
        rows += hidden if len(hidden) <= 1 else [_fold(hidden)]
        rows += lines[index : index + 1]
        start = index + 1
    return rows


def _fold(hidden: Sequence[ListingLine]) -> Fold:
    ran = [line for line in hidden if not line.never_ran]
    nouns = Counter("load" if line.load else _NOUNS.get(line.instruction.kind) for line in ran)
    others = nouns.pop(None, 0)
    parts = [counted(amount, noun) for noun, amount in nouns.items() if noun]
    if others:
        parts.append(f"{others:,} other" if parts else counted(others, "instruction"))
    if skipped := len(hidden) - len(ran):
        parts.append(f"{skipped:,} that never ran")
    return Fold(", ".join(parts))
