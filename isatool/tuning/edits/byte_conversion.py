"""Turns bytes into floats by two additions. NVIDIA's own conversion has an eighth of a mad's rate."""

import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from isatool.compilers.targets import NVIDIA
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.spirv.conversions import (
    BIAS,
    BIAS_BITS,
    converts_narrow_integers,
    without_narrow_conversions,
)
from isatool.tuning.syntax.grammar import GLSL, descendants, part_of, text_of
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.splices import Copy, Splice, insertion, replacement

ID = "byte-conversion"

_SUBTRACTION = f"intBitsToFloat(bytes + 0x{BIAS_BITS:X}) - {BIAS:.1f}"
_HELPER = """\
// Equals vec{size}(bytes) for small integers, and needs no conversion instruction.
vec{size} {name}(ivec{size} bytes) {{
    precise vec{size} floats = {subtraction};
    return floats;
}}

"""

_edit = partial(
    Edit,
    id=ID,
    label="convert bytes to floats by adding",
    slot="conversions",
    remedies=("excess-moves",),
    promise=0.7,
)


def propose(subject: Subject) -> Iterator[Edit]:
    if subject.context.vendor != NVIDIA:
        return
    if subject.module and converts_narrow_integers(subject.module.spirv):
        yield _edit(
            source_change="Where 8-bit or 16-bit integers become floats, widen them to `int` as `bytes`, "
            f"and compute `{_SUBTRACTION}` into a `precise` variable.",
            rewrite_module=without_narrow_conversions,
        )
    elif subject.language == GLSL and subject.kernel and (splices := tuple(_splices(subject.kernel))):
        yield _edit(splices=splices)


def _splices(kernel: Kernel) -> Iterator[Splice]:
    """Each function gets helpers of its own, since another's may be in an arm that a build leaves out."""
    if "unpack8" in {*kernel.source.preprocessor.macros, *(each.name for each in kernel.source.functions)}:
        return
    for number, function in enumerate(kernel.functions):
        file, sizes = function.file, set[str]()
        calls = [*filter(_is_vector_of_bytes, descendants(function.body, "call_expression"))]
        name = kernel.unused_name("floats_of")
        if any(_has_calls(each.body) for each in kernel.functions[:number]):
            name += f"_{number}"
        for call in calls:
            vector, start, end = text_of(part_of(call, "function")), call.start_byte, call.end_byte
            sizes.add(vector[-1])
            yield replacement(file.file, start, end, f"{name}(i{vector}", Copy(start + len(vector), end), ")")
        if helpers := [
            _HELPER.format(size=each, name=name, subtraction=_SUBTRACTION) for each in sorted(sizes)
        ]:
            yield insertion(file.file, file.start_of(function.node), "".join(helpers))


def _has_calls(body: Node) -> bool:
    return any(map(_is_vector_of_bytes, descendants(body, "call_expression")))


def _is_vector_of_bytes(call: Node) -> bool:
    """True for `vec4(unpack8(x))` and `vec2(unpack8(x).xy)`, where the source shows the type."""
    arguments = part_of(call, "arguments")
    if not re.fullmatch("vec[234]", text_of(part_of(call, "function"))) or not arguments:
        return False
    only = arguments.named_children[0] if arguments.named_child_count == 1 else None
    if only and only.type == "field_expression":
        only = part_of(only, "argument")
    return (
        only is not None
        and only.type == "call_expression"
        and text_of(part_of(only, "function")) == "unpack8"
    )
