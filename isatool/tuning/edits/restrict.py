"""Promises that what a kernel writes overlaps no other buffer, so that loads can move ahead of stores."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from isatool.case.interface import Parameter
from isatool.case.model import Side
from isatool.case.steps import Memory, elements_of
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.edits.wording import listed
from isatool.tuning.syntax.buffers import Buffer, buffers_of
from isatool.tuning.syntax.effects import BARRIER, Use, any_match
from isatool.tuning.syntax.grammar import CUDA, GLSL
from isatool.tuning.syntax.splices import Splice, insertion

ID = "restrict"


def propose(subject: Subject) -> Iterator[Edit]:
    kernel, used = subject.kernel, [each for each in subject.buffers if each.used]
    if not kernel or kernel.is_called:
        return
    buffers = [each for each in buffers_of(kernel, subject.draft.interface) if each.parameter in used]
    only_read = [each.parameter for each in buffers if each.uses <= {Use.READ}]
    written = [each for each in used if each.writable and each not in only_read]
    has_barriers = any_match(BARRIER, kernel.words)
    chosen = [
        each
        for each in buffers
        if not {"restrict", "volatile", "coherent", "constant"} & each.qualifiers
        and not _has_written_alias(each.parameter, used, written)
        # A compiler may keep a value across a barrier, as if no other work-item could write it.
        and not (has_barriers and each.parameter in written and each.uses != {Use.STORED})
    ]
    if chosen and written and len({each.place or each.name for each in used}) > 1:
        splices = tuple(splice for each in chosen for splice in _splices(each, subject.language))
        yield _edit(subject, [each.parameter for each in chosen], written, splices)


def _edit(
    subject: Subject, chosen: list[Parameter], written: list[Parameter], splices: tuple[Splice, ...]
) -> Edit:
    names = [*dict.fromkeys(each.name for each in written)]
    return Edit(
        id=ID,
        label=f"declare {listed(each.name for each in chosen)} restrict",
        slot="restrict",
        remedies=("redundant-access", "exposed-load-latency", "serialised-loads", "narrow-access"),
        promise=0.88,
        assumes=f"{listed(names)} never {'overlap' if names[1:] else 'overlaps'} another buffer",
        contradicted=next(_overlaps(subject, written), None),
        splices=splices,
    )


def _splices(buffer: Buffer, language: str) -> Iterator[Splice]:
    file, (first, *_) = buffer.file.file, buffer.names
    if language == GLSL:
        yield insertion(file, buffer.node.start_byte, "restrict ")
        return
    yield insertion(file, first.identifier.start_byte, "__restrict__ " if language == CUDA else "restrict ")
    if buffer.uses == {Use.READ} and "const" not in buffer.qualifiers and first.type:
        yield insertion(file, first.type.start_byte, "const ")


def _has_written_alias(buffer: Parameter, used: Sequence[Parameter], written: Sequence[Parameter]) -> bool:
    """Blocks that share a binding always overlap."""
    views = [each for each in used if each.place and each.place == buffer.place]
    return len(views) > 1 and any(each in written for each in views)


def _overlaps(subject: Subject, written: list[Parameter]) -> Iterator[str]:
    for side, bound in subject.launches:
        memories = [
            (parameter, at, each)
            for parameter, value in bound.items()
            for at, each in enumerate(elements_of(value))
            if isinstance(each, Memory) and parameter.used
        ]
        for (first, at, a), (second, other_at, b) in combinations(memories, 2):
            is_same_binding = first.place and (first.place, at) == (second.place, other_at)
            if (first in written or second in written) and not is_same_binding and _meet(side, a, b):
                yield f"A launch passes overlapping memory for {first.name} and {second.name}."


def _meet(side: Side, a: Memory, b: Memory) -> bool:
    return a.name == b.name or b.name in side.overlapping(a.name)
