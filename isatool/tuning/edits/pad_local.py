"""Pads an array in local memory, so that the elements of a column fall in different banks.

Rows get one more element. An array of one dimension gets a gap after each round of the banks, and its
subscripts skip the gaps. Either is done only if code never sees more than one element at a time.
"""

import re
from collections.abc import Iterator
from functools import partial

from isatool.languages.spirv.layout import Layouts
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.spirv.code import Code
from isatool.tuning.spirv.local_arrays import paddable_arrays, padded
from isatool.tuning.syntax.effects import Mention, Use
from isatool.tuning.syntax.grammar import ancestors, descendants, parse_expression, part_of, text_of
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.preprocessor import Arm
from isatool.tuning.syntax.source import Declaration, ParsedFile
from isatool.tuning.syntax.splices import Copy, Splice, replacement

ID = "pad-local"

_FINDING = "local-bank-conflicts"
_BANK_BYTES = 128
_LOCAL = frozenset({"local", "shared", "groupshared"})
_IDS = re.compile(r"get_(local|global|group)_(id|size)|u?int|min|max")
_MOST_ARRAYS = 3

_edit = partial(Edit, id=ID, remedies=(_FINDING,), needs_emulation=True)


def propose(subject: Subject) -> Iterator[Edit]:
    has_conflicts = subject.has_finding(_FINDING)
    if subject.module:
        yield from [*_in_module(subject, subject.module, has_conflicts)][:_MOST_ARRAYS]
    elif subject.kernel:
        yield from [*_in_source(subject.kernel, has_conflicts)][:_MOST_ARRAYS]


def _in_source(kernel: Kernel, has_conflicts: bool) -> Iterator[Edit]:
    for array in kernel.source.declarations:
        if not _is_paddable(kernel, array) or not (size := part_of(array.wrappers[-1], "size")):
            continue
        file, span = array.file, (size.start_byte, size.end_byte)
        edit = partial(_edit, slot=f"padding {array.name}", promise=0.9 if has_conflicts else 0.45)
        if len(array.wrappers) > 1:
            length = kernel.source.constant(text_of(size), file, span[0], kernel.constants)
            if has_conflicts or not (length or 0) % 2:
                splice = replacement(file.file, *span, *_operand(file, *span), " + 1")
                yield edit(label=f"pad the rows of {array.name} by one element", splices=(splice,))
        elif has_conflicts:
            indices = [(each.file, *each.subscripts[0]) for each in kernel.effects.mentions_of(array)]
            period = _period(_element_bytes(kernel.source.type_name(array)))
            if all(_is_repeatable(*each) for each in indices):
                splices = tuple(_spread(*each, period) for each in ((file, *span), *indices))
                yield edit(label=f"pad {array.name} after every {period} elements", splices=splices)


def _is_paddable(kernel: Kernel, array: Declaration) -> bool:
    rank = len(array.wrappers)
    if (
        not rank
        or array.name not in kernel.words
        or not _LOCAL & array.qualifiers
        or "extern" in array.qualifiers
        or "parameter" in array.node.type
    ):
        return False
    if array.is_local and not any(each.node in ancestors(array.node) for each in kernel.functions):
        return False
    if array.is_member or array.value or any(each.type != "array_declarator" for each in array.wrappers):
        return False
    namesakes = [x for x in kernel.source.named(array.name) if x is not array and not x.is_member]
    if any(
        not array.is_local or array.scope.start_byte < x.node.start_byte < array.scope.end_byte
        for x in namesakes
    ):
        return False
    return not kernel.effects.is_in_macro(array.name) and all(
        len(each.subscripts) >= rank
        and each.use != Use.ESCAPED
        and not (rank > 1 and _may_run_past_row(kernel, each, rank))
        and (rank > 1 or each.file.preprocessed.arms[each.start] == Arm.PARSED)
        for each in kernel.effects.mentions_of(array)
    )


def _may_run_past_row(kernel: Kernel, mention: Mention, rank: int) -> bool:
    """`tile[0][i]` is a common way to reach every element, though no language allows it."""
    row, column = (
        kernel.source.constant(mention.file.code[start:end], mention.file, start, {})
        for start, end in mention.subscripts[rank - 2 : rank]
    )
    return row == 0 and column is None


def _is_repeatable(file: ParsedFile, start: int, end: int) -> bool:
    """True if the subscript has no effect, and reads no memory that another work-item could change."""
    node = parse_expression(file.source.preprocessor.expanded(file.code[start:end]))
    effects = (
        "update_expression",
        "assignment_expression",
        "comma_expression",
        "subscript_expression",
        "pointer_expression",
    )
    if not node or any(descendants(node, *effects)):
        return False
    names = (file.source.resolve(text_of(each), file, start) for each in descendants(node, "identifier"))
    if any(each and (_LOCAL | {"volatile", "buffer"}) & each.qualifiers for each in names):
        return False
    return all(
        _IDS.fullmatch(text_of(part_of(each, "function"))) for each in descendants(node, "call_expression")
    )


def _spread(file: ParsedFile, start: int, end: int, period: int) -> Splice:
    index = _operand(file, start, end)
    return replacement(file.file, start, end, *index, " + ", *index, f" / {period}")


def _operand(file: ParsedFile, start: int, end: int) -> list[str | Copy]:
    is_word = re.fullmatch(r"\s*[\w.]+\s*", file.source.preprocessor.expanded(file.code[start:end]))
    return [Copy(start, end)] if is_word else ["(", Copy(start, end), ")"]


def _element_bytes(type_name: str) -> int:
    lanes = re.fullmatch(r"(?:float|u?int|[iu]?vec)([24])", type_name)
    return 4 * int(lanes[1]) if lanes else 4


def _period(element_bytes: int) -> int:
    return max(_BANK_BYTES >> (max(element_bytes, 4) - 1).bit_length(), 2)


def _in_module(subject: Subject, code: Code, has_conflicts: bool) -> Iterator[Edit]:
    values = subject.constants
    layouts = Layouts(code.module, values, subject.draft.side.source.name)
    for array in paddable_arrays(code):
        lengths = [values.get(each) for each in array.lengths]
        is_even = len(lengths) > 1 and isinstance(lengths[-1], int) and not lengths[-1] % 2
        if None in lengths or not (has_conflicts or is_even):
            continue
        shape = layouts.shape(array.element)
        period, number = _period(shape.size or 0), code.local_variables.index(array.variable) + 1
        name = code.module.names.get(array.variable) or f"shared array {number}"
        declared = f"{name}, of {' x '.join(map(str, lengths))} elements of {shape.size} bytes"
        yield _edit(
            label=f"pad the rows of {name} by one element"
            if lengths[1:]
            else f"pad {name} after every {period} elements",
            slot=f"padding {array.variable}",
            promise=0.9 if has_conflicts else 0.45,
            source_change=f"In {declared}, add 1 to the last dimension."
            if lengths[1:]
            else f"In {declared}, replace the length and each subscript i with i + i / {period}.",
            rewrite_module=partial(padded, array=array, shift=period.bit_length() - 1),
        )
