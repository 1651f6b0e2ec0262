"""Rewrites a counted loop as whole blocks of passes, and then the original loop for what is left.

A block is a loop of constant length that is marked for unrolling. The blocks are counted beforehand in
unsigned arithmetic, which cannot overflow, so they run exactly the passes that the original begins with.
"""

from tree_sitter import Node

from isatool.tuning.syntax.directives import FULLY, unroll_hint
from isatool.tuning.syntax.grammar import CUDA, GLSL, HLSL, OPENCL, SHADERS, integer_of, text_of
from isatool.tuning.syntax.loads import EarlyLoads
from isatool.tuning.syntax.loops import Counter, Loop
from isatool.tuning.syntax.splices import Copy, Splice, replacement

Parts = list[str | Copy]

_UNSIGNED = {
    OPENCL: ("uint", "ulong"),
    CUDA: ("unsigned", "unsigned long long"),
    GLSL: ("uint", "uint64_t"),
    HLSL: ("uint", "uint64_t"),
}


def unrolled(loop: Loop, counter: Counter, factor: int, early: EarlyLoads | None = None) -> Splice:
    """With `early`, each block makes those loads for all of its passes before the first one runs."""
    file, kernel, step = loop.function.file, loop.kernel, loop.function.indent_step
    indent, language = file.file.indent_at(loop.node.start_byte), kernel.source.language
    outer, inner, innermost = (f"\n{indent}{step * depth}" for depth in (1, 2, 3))
    blocks, index, saved = (
        kernel.unused_name(f"{counter.name}_{name}") for name in ("blocks", "pass", "first")
    )
    condition, update, first = (
        _copy(loop.part("condition")),
        _copy(loop.part("update")),
        loop.part("initializer"),
    )
    hint = unroll_hint(language, FULLY, inner[1:])
    passes: Parts = [f"{inner}{hint}for (int {index} = 0; {index} < {factor}; {index}++, ", update, ")"]

    parts: Parts = ["{"]
    if first:
        parts += [
            outer,
            Copy(file.start_of(first), first.end_byte),
            "" if first.type == "declaration" else ";",
        ]
    parts += [
        f"{outer}{_UNSIGNED[language][counter.is_wide]} {blocks} = ",
        *_block_count(loop, counter, factor),
    ]
    parts += [f";{outer}for (; {blocks} > 0u; {blocks}--) {{"]
    done, body = loop.header_end, Parts()
    if early:
        arrays = [kernel.unused_name(f"{counter.name}_loaded{at}") for at in range(len(early.loads))]
        parts += [
            f"{inner}{load.type} {array}[{factor}];" for load, array in zip(early.loads, arrays, strict=True)
        ]
        parts += [f"{inner}{counter.type} {saved} = {counter.name};", *passes, " {"]
        for each in early.declarations:
            parts += [innermost, Copy(file.start_of(each), each.end_byte)]
        for load, array in zip(early.loads, arrays, strict=True):
            parts += [f"{innermost}{array}[{index}] = ", _copy(load.node), ";"]
            body += [Copy(done, load.node.start_byte, step * 2), f"{array}[{index}]"]
            done = load.node.end_byte
        parts += [f"{inner}}}{inner}{counter.name} = {saved};"]
    parts += [*passes, *body, Copy(done, loop.node.end_byte, step * 2), f"{outer}}}"]
    parts += [
        f"{outer}for (; ",
        condition,
        "; ",
        update,
        ")",
        Copy(loop.header_end, loop.node.end_byte, step),
    ]
    return replacement(file.file, loop.start or 0, loop.node.end_byte, *parts, f"\n{indent}}}")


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


def _copy(node: Node | None) -> Copy:
    assert node is not None
    return Copy(node.start_byte, node.end_byte)
