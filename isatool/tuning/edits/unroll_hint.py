"""Asks the compiler to unroll a loop, or not to. A hint never changes a result."""

import re
from collections.abc import Iterator

from isatool.compilers.targets import NVIDIA
from isatool.tuning.edits.hot_loops import PRESSURE, REMEDIES, HotLoop, named
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.syntax.directives import FULLY, NEVER, hint_support, line_break_before, unroll_hint
from isatool.tuning.syntax.grammar import GLSL, HLSL, text_of
from isatool.tuning.syntax.loops import Loop
from isatool.tuning.syntax.splices import Splice, replacement

ID = "unroll-hint"

_FACTORS = {4: 0.85, 16: 0.75, 8: 0.55, 2: 0.5}
_MOST_LONG, _MOST_SHORT = 4, 2


def propose(subject: Subject) -> Iterator[Edit]:
    long, short = subject.loops
    innermost = [each for each in long if each.is_innermost]
    for count, promise in list(_counts(subject).items())[:2]:
        if len(together := [each for each in innermost if each.fits(count)]) > 1:
            yield from _edit(together, count, "loops long", promise * 1.05)
    for each in long[:_MOST_LONG]:
        counts = _counts(subject)
        if subject.language != HLSL and re.search(r"\bmin\b", text_of(each.loop.part("condition"))):
            # A compiler can unroll up to a constant limit, with an exit in each copy.
            counts[FULLY] = 0.8
        for count, promise in counts.items():
            yield from _edit([each] * each.fits(count), count, each.slot, promise * each.weight)
    for each in long[:1]:
        yield from _edit([each], NEVER, each.slot, 0.15)
    unhinted = [each for each in short if not each.loop.hint and each.fits(each.loop.trips or 1)]
    yield from _edit(unhinted, FULLY, "loops short", 0.7)
    for each in [each for each in short if not each.is_innermost or each.tokens > 100][:_MOST_SHORT]:
        yield from _edit([each], NEVER, each.slot, 0.25 * each.weight)
    for each in unhinted[:_MOST_SHORT]:
        yield from _edit([each], FULLY, each.slot, 0.3 * each.weight)


def _counts(subject: Subject) -> dict[int, float]:
    """Vulkan's drivers ignore a factor, but NVIDIA's chooses one. DXC refuses `[unroll]` on such a loop."""
    if subject.language == GLSL:
        return {FULLY: 0.85 if subject.context.vendor == NVIDIA else 0.2}
    return {} if subject.language == HLSL else dict(_FACTORS)


def _edit(loops: list[HotLoop], count: int, slot: str, promise: float) -> Iterator[Edit]:
    if not (loops := [each for each in loops if _hint(each.loop, count).strip() != each.loop.hint]):
        return
    how = {FULLY: "to be unrolled", NEVER: "not to be unrolled"}.get(count, f"to be unrolled by {count}")
    yield Edit(
        id=ID,
        label=f"mark {named(loops)} {how}",
        slot=slot,
        remedies=PRESSURE if count == NEVER else (*REMEDIES, *["private-array"] * (count == FULLY)),
        promise=promise,
        splices=(*hint_support(loops[0].loop.kernel.source), *(_splice(each.loop, count) for each in loops)),
    )


def _hint(loop: Loop, count: int) -> str:
    return unroll_hint(
        loop.kernel.source.language, count, loop.function.file.file.indent_at(loop.node.start_byte)
    )


def _splice(loop: Loop, count: int) -> Splice:
    """It takes in the keyword, so that of two edits of one loop only one is made."""
    file, hint, start = loop.function.file.file, _hint(loop, count), loop.start or 0
    lead = line_break_before(file, start) if hint.startswith("#") else ""
    if file.line_of(start) < file.line_of(loop.node.start_byte):
        # The old hint has a line of its own, and may have a comment after it.
        return replacement(file, start, start + len(loop.hint), lead + hint.strip())
    return replacement(file, start, loop.node.start_byte + len("for"), f"{lead}{hint}for")
