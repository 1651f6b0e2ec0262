"""Unrolls a loop in the source, for compilers that ignore a factor in a hint."""

from collections.abc import Iterator

from isatool.tuning.edits.hot_loops import REMEDIES, HotLoop, named
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.syntax.directives import hint_support
from isatool.tuning.syntax.grammar import SHADERS
from isatool.tuning.syntax.loops import counter_of
from isatool.tuning.syntax.unrolling import unrolled

ID = "unroll"

_FACTORS = {4: 0.9, 8: 0.7, 2: 0.6, 16: 0.55}
_MOST_LOOPS = 3
_WHERE_HINTS_WORK = 0.3


def propose(subject: Subject) -> Iterator[Edit]:
    counters = {each: counter for each in subject.loops.long if (counter := counter_of(each.loop))}
    scale = 1 if subject.language in SHADERS else _WHERE_HINTS_WORK

    def edit(loops: list[HotLoop], factor: int, slot: str, weight: float) -> Edit:
        splices = (unrolled(each.loop, counters[each], factor) for each in loops)
        return Edit(
            id=ID,
            label=f"unroll {named(loops)} by {factor} in the source",
            slot=slot,
            remedies=REMEDIES,
            promise=_FACTORS[factor] * weight * scale,
            splices=(*hint_support(loops[0].loop.kernel.source), *splices),
        )

    for factor in _FACTORS:
        fitting = [each for each in counters if each.fits(factor)]
        if len(innermost := [each for each in fitting if each.is_innermost]) > 1:
            yield edit(innermost, factor, "loops long", 1.05)
        yield from (edit([each], factor, each.slot, each.weight) for each in fitting[:_MOST_LOOPS])
