"""Drops in turn each thing that the user asked of the compiler: a SIMD width, and the unroll hints.

`tune` would require another width or forbid the unrolling, which also overrules the compiler's own choice.
If merely dropping a request closes a gap, that request was the cause.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from isatool.analysis.diff.ratio import share_of_gap
from isatool.base.errors import IsatoolError
from isatool.base.registry import is_binary
from isatool.case.model import EditedFile
from isatool.case.variant import variant_of
from isatool.results.diff import MARGIN
from isatool.results.row import Row
from isatool.results.triage import Workaround, WorkaroundEdit
from isatool.shrinking.subject import Subject
from isatool.tuning.edits import simd_width, unroll_hint
from isatool.tuning.syntax.grammar import descendants
from isatool.tuning.syntax.source import ParsedFile, ParsedSource
from isatool.tuning.syntax.splices import replacement, spliced
from isatool.workflows.bug.triage.estimates import middle_ratio, row_of_subject
from isatool.workflows.bug.triage.workaround import patch_in_archive

_MOST_HINTS = 12
_WIDTH = re.compile(r"__attribute__\s*\(\(\s*intel_reqd_sub_group_size\s*\([^()]*\)\s*\)\)\s*")
_HINT = re.compile(
    r"(\[\[\s*(?:dont_)?unroll\s*\]\]|\[\s*(?:unroll|loop)\s*(?:\([^()]*\))?\s*\]"
    r"|#[ \t]*pragma[ \t]+(?:no)?unroll\b.*?|__attribute__\(\(opencl_unroll_hint[^;{}]*?\)\))"
    r"\s*(?=for\b|while\b)"
)


class _Dropped(NamedTuple):
    edit: WorkaroundEdit
    subject: Subject
    files: Sequence[EditedFile] = ()


def without_requests(subject: Subject, other: Subject | None, gap: float | None) -> Iterator[Workaround]:
    """Yields those that gain. `other` is the faster side, and `gap` the subject's time over that side's."""
    variant = variant_of(subject.side)
    files = [] if is_binary(variant.path) else ParsedSource(variant).files
    if not (candidates := [*_without_width(subject, files), *_without_hints(subject, files)]):
        return
    code, original = subject.compiler().compile().text, row_of_subject(subject, costs_only=True)
    theirs = row_of_subject(other, costs_only=True) if other else None
    for edit, edited, changed in candidates:
        with suppress(IsatoolError):
            if edited.compiler().compile().text == code:
                continue
            row = row_of_subject(edited, costs_only=True)
            verified = row.emulated.verified if row.emulated else None
            if (ratio := _ratio(original, row, theirs)) and ratio * MARGIN < 1 and verified is not False:
                yield Workaround(
                    edits=[edit],
                    ratio=ratio,
                    origin="estimated",
                    gap_closed=gap and share_of_gap(ratio, gap),
                    patch=patch_in_archive(changed, subject.case.path.parent),
                    verified=verified,
                )


def _ratio(original: Row, edited: Row, other: Row | None) -> float | None:
    """Two builds whose loops the model cannot match may each still match the other side's."""
    if (direct := middle_ratio(original, edited)) or other is None:
        return direct
    before, after = middle_ratio(other, original), middle_ratio(other, edited)
    return after / before if before and after else None


def _without_width(subject: Subject, files: Sequence[ParsedFile]) -> Iterator[_Dropped]:
    edit = partial(WorkaroundEdit, edit=simd_width.ID, assumes="the kernel is right at any subgroup size")
    if width := subject.side.options.simd:
        change = "Take `simd` from the case, or the required subgroup size from the program."
        label = f"do not require the subgroup size {width}"
        yield _Dropped(edit(label=label, changes=[change]), subject.without_required_width())
    elif splices := [
        replacement(each.file, *at.span()) for each in files for at in _WIDTH.finditer(each.code)
    ]:
        edited = spliced(splices)
        yield _Dropped(edit(label="remove intel_reqd_sub_group_size"), subject.with_edits(edited), edited)


def _without_hints(subject: Subject, files: Sequence[ParsedFile]) -> Iterator[_Dropped]:
    """Those of the longest loops come first."""
    found = []
    for file in files:
        loops = {each.start_byte: each for each in descendants(file.root, "for_statement", "while_statement")}
        for hint in _HINT.finditer(file.code):
            if loop := loops.get(hint.end()):
                place = f"line {file.file.line_of(hint.start())} of {file.file.path.name}"
                label = f"remove {' '.join(hint[1].split())} from {place}"
                found.append((loop.descendant_count, label, replacement(file.file, *hint.span())))
    for _, label, splice in sorted(found, key=lambda each: -each[0])[:_MOST_HINTS]:
        edited = spliced([splice])
        yield _Dropped(WorkaroundEdit(edit=unroll_hint.ID, label=label), subject.with_edits(edited), edited)
