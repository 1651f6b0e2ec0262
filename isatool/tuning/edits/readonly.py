"""Declares the storage buffers that a shader never writes, whose loads may then take a faster path.

In OpenCL C and CUDA, `const` alone changes no code, so the `restrict` edit adds it.
"""

from collections.abc import Iterator

from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.edits.wording import listed
from isatool.tuning.syntax.buffers import buffers_of
from isatool.tuning.syntax.effects import Use
from isatool.tuning.syntax.grammar import GLSL
from isatool.tuning.syntax.splices import insertion

ID = "readonly"

_REMEDIES = ("redundant-access", "per-lane-uniform-load", "exposed-load-latency")


def propose(subject: Subject) -> Iterator[Edit]:
    if not subject.kernel or subject.language != GLSL:
        return
    buffers = buffers_of(subject.kernel, subject.draft.interface)
    only_read = [each for each in buffers if each.uses == {Use.READ}]
    written = {
        each.place
        for each in subject.buffers
        if each.writable and each not in [x.parameter for x in only_read]
    }
    chosen = [
        each
        for each in only_read
        if each.parameter.writable
        and each.parameter.place not in written
        and not {"coherent", "volatile"} & each.qualifiers
    ]
    if chosen:
        yield Edit(
            id=ID,
            label=f"declare {listed(each.parameter.name for each in chosen)} readonly",
            slot="readonly",
            remedies=_REMEDIES,
            promise=0.8,
            splices=tuple(insertion(each.file.file, each.node.start_byte, "readonly ") for each in chosen),
        )
