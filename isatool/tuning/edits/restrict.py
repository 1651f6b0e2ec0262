"""Promises that what a kernel writes overlaps no other buffer, so that loads can move ahead of stores."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

from isatool.case.interface import Parameter
from isatool.case.steps import Memory, elements_of
from isatool.languages.spirv.module import Decoration
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject, key_of
from isatool.tuning.edits.wording import names_of
from isatool.tuning.spirv.buffers import ModuleBuffer, decorated
from isatool.tuning.syntax.buffers import Buffer
from isatool.tuning.syntax.effects import Use
from isatool.tuning.syntax.grammar import CUDA, GLSL
from isatool.tuning.syntax.splices import Splice, insertion

ID = "restrict"

_NOT_FOR = frozenset({"restrict", "aliased", "volatile", "coherent", "constant"})


def propose(subject: Subject) -> Iterator[Edit]:
    written, keys = subject.written, [key_of(each.parameter) for each in subject.buffers]
    if (
        not written
        or len({*keys, *map(key_of, written)}) < 2
        or (subject.kernel and subject.kernel.is_called)
    ):
        return

    def is_safe(buffer: Buffer | ModuleBuffer) -> bool:
        """Blocks of one binding overlap, and a compiler may keep a restricted value across a barrier."""
        is_shared = subject.has_barriers and buffer.uses != {Use.STORED}
        return not subject.writes(buffer.parameter) or not (
            is_shared or keys.count(key_of(buffer.parameter)) > 1
        )

    chosen = [each for each in subject.buffers if not _NOT_FOR & each.qualifiers and is_safe(each)]
    overlaps = list(_overlapping(subject))
    assumes = f"{names_of(written)} never {'overlap' if written[1:] else 'overlaps'} another buffer"
    yield from _edit(subject, chosen, assumes, why_overlap(subject))
    refuted = {key_of(each) for pair in overlaps for each in pair}
    rest = [
        each
        for each in chosen
        if key_of(each.parameter) not in refuted and not subject.writes(each.parameter)
    ]
    if overlaps and rest:
        yield from _edit(
            subject, rest, f"nothing that is written overlaps {names_of(each.parameter for each in rest)}"
        )


def why_overlap(subject: Subject, among: Sequence[Parameter] = ()) -> str | None:
    """With `among`, only an overlap of one of those counts."""
    keys = {*map(key_of, among)}
    pairs = (pair for pair in _overlapping(subject) if not keys or keys & {*map(key_of, pair)})
    return next((f"A launch passes overlapping memory for {names_of(pair)}." for pair in pairs), None)


def _overlapping(subject: Subject) -> Iterator[tuple[Parameter, Parameter]]:
    """Yields the buffers that share memory in some launch, where one of them is written."""
    for side, bound in subject.launches:
        memories = [
            (parameter, (key_of(parameter), at), each.name)
            for parameter, value in bound.items()
            for at, each in enumerate(elements_of(value))
            if isinstance(each, Memory) and parameter.used
        ]
        for (first, place, a), (second, other_place, b) in combinations(memories, 2):
            is_written = subject.writes(first) or subject.writes(second)
            if is_written and place != other_place and (a == b or b in side.overlapping(a)):
                yield first, second


def _edit(
    subject: Subject, chosen: Sequence[Buffer | ModuleBuffer], assumes: str, contradicted: str | None = None
) -> Iterator[Edit]:
    if not chosen:
        return
    names = names_of(each.parameter for each in chosen)
    variables = [each.variable for each in chosen if isinstance(each, ModuleBuffer)]
    yield Edit(
        id=ID,
        label=f"declare {names} restrict",
        slot="restrict",
        remedies=("redundant-access", "exposed-load-latency", "serialised-loads", "narrow-access"),
        promise=0.88,
        assumes=assumes,
        contradicted=contradicted,
        splices=tuple(
            x for each in chosen if isinstance(each, Buffer) for x in _splices(each, subject.language)
        ),
        rewrite_module=partial(decorated, variables=variables, decoration=Decoration.RESTRICT)
        if variables
        else None,
        source_change=f"Put `restrict` before `buffer` in the blocks of {names}." if variables else None,
    )


def _splices(buffer: Buffer, language: str) -> Iterator[Splice]:
    file, (first, *_) = buffer.file.file, buffer.names
    if language == GLSL:
        yield insertion(file, buffer.node.start_byte, "restrict ")
        return
    yield insertion(file, first.identifier.start_byte, "__restrict__ " if language == CUDA else "restrict ")
    if buffer.uses == {Use.READ} and "const" not in buffer.qualifiers and first.type:
        yield insertion(file, first.type.start_byte, "const ")
