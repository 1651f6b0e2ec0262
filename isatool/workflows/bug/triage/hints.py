"""Drops each unroll hint of the source in turn.

`tune` would forbid the unrolling, which also overrules the compiler's own choice. If merely dropping a hint
closes a gap, that hint was the cause.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from isatool.analysis.diff.ratio import share_of_gap
from isatool.base.errors import IsatoolError
from isatool.base.registry import is_binary
from isatool.case.variant import Variant, variant_of
from isatool.results.diff import MARGIN
from isatool.results.row import Row
from isatool.results.triage import Workaround, WorkaroundEdit
from isatool.shrinking.subject import Subject
from isatool.tuning.edits import unroll_hint
from isatool.tuning.syntax.grammar import descendants
from isatool.tuning.syntax.source import ParsedSource
from isatool.tuning.syntax.splices import Splice, replacement, spliced
from isatool.workflows.bug.triage.estimates import middle_ratio, row_of_subject
from isatool.workflows.bug.triage.workaround import patch_in_archive

_MOST_HINTS = 12
_HINT = re.compile(
    r"(\[\[\s*(?:dont_)?unroll\s*\]\]|\[\s*(?:unroll|loop)\s*(?:\([^()]*\))?\s*\]"
    r"|#[ \t]*pragma[ \t]+(?:no)?unroll\b.*?|__attribute__\(\(opencl_unroll_hint[^;{}]*?\)\))"
    r"\s*(?=for\b|while\b)"
)


def without_hints(subject: Subject, other: Subject | None, gap: float | None) -> Iterator[Workaround]:
    """Yields those that gain. `other` is the faster side, and `gap` the subject's time over that side's."""
    if not (hints := _hints(variant_of(subject.side))):
        return
    code, original = subject.compiler().compile().text, row_of_subject(subject, costs_only=True)
    theirs = row_of_subject(other, costs_only=True) if other else None
    for label, splice in hints:
        edited = subject.with_edits(files := spliced([splice]))
        with suppress(IsatoolError):
            if edited.compiler().compile().text == code:
                continue
            row = row_of_subject(edited, costs_only=True)
            verified = row.emulated.verified if row.emulated else None
            if (ratio := _ratio(original, row, theirs)) and ratio * MARGIN < 1 and verified is not False:
                yield Workaround(
                    edits=[WorkaroundEdit(edit=unroll_hint.ID, label=label)],
                    ratio=ratio,
                    origin="estimated",
                    gap_closed=gap and share_of_gap(ratio, gap),
                    patch=patch_in_archive(files, subject.case.path.parent),
                    verified=verified,
                )


def _ratio(original: Row, edited: Row, other: Row | None) -> float | None:
    """Two builds whose loops the model cannot match may each still match the other side's."""
    if (direct := middle_ratio(original, edited)) or other is None:
        return direct
    before, after = middle_ratio(other, original), middle_ratio(other, edited)
    return after / before if before and after else None


def _hints(variant: Variant) -> list[tuple[str, Splice]]:
    """Those of the longest loops come first."""
    found = []
    for file in () if is_binary(variant.path) else ParsedSource(variant).files:
        loops = {each.start_byte: each for each in descendants(file.root, "for_statement", "while_statement")}
        for hint in _HINT.finditer(file.code):
            if loop := loops.get(hint.end()):
                place = f"line {file.file.line_of(hint.start())} of {file.file.path.name}"
                label = f"remove {' '.join(hint[1].split())} from {place}"
                found.append((loop.descendant_count, label, replacement(file.file, *hint.span())))
    return [each[1:] for each in sorted(found, key=lambda each: -each[0])[:_MOST_HINTS]]
