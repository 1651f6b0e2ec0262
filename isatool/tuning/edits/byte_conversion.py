"""Turns every other byte into a float by way of a half, since NVIDIA's conversion of integers is slow.

If all four bytes took that way, its longer code would cost most of what it wins.
"""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from isatool.compilers.targets import NVIDIA
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.spirv.conversions import (
    EVEN_BYTES,
    SIGNED,
    UNSIGNED,
    Bias,
    converts_four_bytes,
    with_shared_conversions,
)
from isatool.tuning.syntax.grammar import GLSL, descendants, part_of, text_of
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.source import Function
from isatool.tuning.syntax.splices import Copy, Splice, insertion, replacement

ID = "byte-conversion"

_COMMENT = "// These equal vec4(unpack8(word)), with half as many conversions of integers.\n"
_HELPER = """\
vec4 {name}({type} word) {{
    precise vec2 even = {even};
    return vec4(even, unpack8(word).yw).xzyw;
}}
"""

_edit = partial(
    Edit,
    id=ID,
    label="convert every other byte by way of a half",
    slot="conversions",
    remedies=("excess-moves",),
    promise=0.7,
)


def propose(subject: Subject) -> Iterator[Edit]:
    if subject.context.vendor != NVIDIA:
        return
    if subject.module and converts_four_bytes(subject.module.spirv):
        yield _edit(
            source_change="In each `vec4(unpack8(word))`, take x and z from the `precise` value "
            f"`{_even('word', UNSIGNED)}`. For signed bytes it is `{_even('uint(word)', SIGNED)}`.",
            rewrite_module=with_shared_conversions,
        )
    elif subject.language == GLSL and subject.kernel and (splices := tuple(_splices(subject.kernel))):
        yield _edit(splices=splices)


def _even(word: str, bias: Bias) -> str:
    return f"unpackHalf2x16(({word} & 0x{EVEN_BYTES:08X}u) ^ 0x{bias.bits:X}u) - {bias.value}"


def _splices(kernel: Kernel) -> Iterator[Splice]:
    """Each function gets helpers of its own, since another's may be in an arm that a build leaves out."""
    if "unpack8" in {*kernel.source.preprocessor.macros, *(each.name for each in kernel.source.functions)}:
        return
    found = [(function, words) for function in kernel.functions if (words := [*_unpacked(function)])]
    for number, (function, words) in enumerate(found):
        file, name = function.file, kernel.unused_name("floats_of") + f"_{number + 1}" * bool(number)
        for call, word in words:
            yield replacement(file.file, call.start_byte, call.end_byte, name, Copy(*word.byte_range))
        unsigned = _HELPER.format(name=name, type="uint", even=_even("word", UNSIGNED))
        signed = _HELPER.format(name=name, type="int", even=_even("uint(word)", SIGNED))
        yield insertion(file.file, file.start_of(function.node), f"{_COMMENT}{unsigned}{signed}\n")


def _unpacked(function: Function) -> Iterator[tuple[Node, Node]]:
    """Yields each `vec4(unpack8(word))`, with its `(word)`. The source shows the types of no other form.

    A directive in the call or in the function's head may give another build other code.
    """
    file, body = function.file, function.body
    if "#" in file.code[file.start_of(function.node) : body.start_byte]:
        return
    for call in descendants(body, "call_expression"):
        if "#" in file.code[call.start_byte : call.end_byte]:
            continue
        outer = _arguments_of(call, "vec4")
        if (
            outer
            and outer.named_child_count == 1
            and (word := _arguments_of(outer.named_children[0], "unpack8"))
        ):
            yield call, word


def _arguments_of(node: Node, function: str) -> Node | None:
    return part_of(node, "arguments") if text_of(part_of(node, "function")) == function else None
