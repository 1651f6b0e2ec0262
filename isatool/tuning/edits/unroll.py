"""Unrolls a loop in the source, for compilers that ignore a factor in a hint.

The loop becomes whole blocks of passes, each a loop of constant length that is marked for unrolling, and then
the original loop for what is left. The blocks are counted beforehand in unsigned arithmetic, which cannot
overflow, so they run exactly the passes that the original would have begun with.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from isatool.tuning.edits.hot_loops import REMEDIES, HotLoop, named
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.syntax.directives import FULLY, hint_support, unroll_hint
from isatool.tuning.syntax.grammar import CUDA, GLSL, HLSL, OPENCL, SHADERS, integer_of, text_of
from isatool.tuning.syntax.loops import Counter, Loop, counter_of
from isatool.tuning.syntax.splices import Copy, Splice, replacement

ID = "unroll"

Parts = list[str | Copy]

_FACTORS = {4: 0.9, 8: 0.7, 2: 0.6, 16: 0.55}
_UNSIGNED = {
    OPENCL: ("uint", "ulong"),
    CUDA: ("unsigned", "unsigned long long"),
    GLSL: ("uint", "uint64_t"),
    HLSL: ("uint", "uint64_t"),
}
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


def unrolled(loop: Loop, counter: Counter, factor: int) -> Splice:
    file, language = loop.function.file.file, loop.kernel.source.language
    outer, step = file.indent_at(loop.node.start_byte), loop.function.indent_step
    condition, update = (_copy(loop.part(name)) for name in ("condition", "update"))
    first = loop.part("initializer")
    blocks, copy = (loop.kernel.unused_name(f"{counter.name}_{name}") for name in ("blocks", "pass"))
    parts: Parts = ["{"]
    if first:
        start = Copy(loop.function.file.start_of(first), first.end_byte)
        parts += [f"\n{outer}{step}", start, "" if first.type == "declaration" else ";"]
    parts += [
        f"\n{outer}{step}{_UNSIGNED[language][counter.is_wide]} {blocks} = ",
        *_block_count(loop, counter, factor),
        f";\n{outer}{step}for (; {blocks} > 0u; {blocks}--) {{",
        f"\n{outer}{step * 2}{unroll_hint(language, FULLY, outer + step * 2)}",
        f"for (int {copy} = 0; {copy} < {factor}; {copy}++, ",
        update,
        ")",
        _body(loop, step * 2),
        f"\n{outer}{step}}}\n{outer}{step}for (; ",
        condition,
        "; ",
        update,
        ")",
        _body(loop, step),
        f"\n{outer}}}",
    ]
    return replacement(file, loop.start or 0, loop.node.end_byte, *parts)


def _block_count(loop: Loop, counter: Counter, factor: int) -> Parts:
    language = loop.kernel.source.language
    type_name = _UNSIGNED[language][counter.is_wide]

    def unsigned(value: str | Copy) -> Parts:
        return [f"{type_name}(" if language in SHADERS else f"({type_name})(", value, ")"]

    ends = [unsigned(_copy(counter.bound)), unsigned(counter.name)]
    high, low = ends if counter.comparison[0] == "<" else reversed(ends)
    guard: Parts = [_copy(loop.part("condition"))]
    is_strict = "=" not in counter.comparison
    if counter.step is None:
        trips: Parts = [*high, " - ", *low, "" if is_strict else " + 1u"]
    else:
        is_positive = (integer_of(text_of(counter.step)) or 0) > 0
        guard += [] if is_positive else [" && (", _copy(counter.step), ") > 0"]
        trips = [
            "(",
            *high,
            " - ",
            *low,
            " - 1u) / " if is_strict else ") / ",
            *unsigned(_copy(counter.step)),
            " + 1u",
        ]
    return [*guard, " ? (", *trips, f") / {factor}u : 0u"]


def _body(loop: Loop, indent: str) -> Copy:
    """A line that a backslash continues may be inside a word, so it is not indented."""
    is_continued = re.search(r"\\\s*\n", loop.function.file.code[loop.header_end : loop.node.end_byte])
    return Copy(loop.header_end, loop.node.end_byte, "" if is_continued else indent)


def _copy(node: Node | None) -> Copy:
    assert node is not None
    return Copy(node.start_byte, node.end_byte)
