"""Declares the storage buffers that a shader never writes, whose loads may then take a faster path.

That path need not see what the launch stores through another binding: NVIDIA's is not coherent.
In OpenCL C and CUDA, `const` alone changes no code, so the `restrict` edit adds it.
"""

from collections.abc import Iterator
from functools import partial

from isatool.languages.spirv.module import Decoration
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.restrict import why_overlap
from isatool.tuning.edits.subject import Subject
from isatool.tuning.edits.wording import names_of
from isatool.tuning.spirv.buffers import ModuleBuffer, decorated
from isatool.tuning.syntax.buffers import Buffer
from isatool.tuning.syntax.splices import insertion

ID = "readonly"


def propose(subject: Subject) -> Iterator[Edit]:
    chosen = [
        each
        for each in subject.buffers
        if each.parameter.writable
        and not subject.writes(each.parameter)
        and not {"coherent", "volatile", "aliased"} & each.qualifiers
    ]
    if not chosen or subject.draft.side.api != "vulkan":
        return
    names = names_of(each.parameter for each in chosen)
    variables = [each.variable for each in chosen if isinstance(each, ModuleBuffer)]
    yield Edit(
        id=ID,
        label=f"declare {names} readonly",
        slot="readonly",
        remedies=("redundant-access", "per-lane-uniform-load", "exposed-load-latency"),
        promise=0.8,
        assumes=f"nothing that is written overlaps {names}",
        contradicted=why_overlap(subject, [each.parameter for each in chosen]),
        splices=tuple(
            insertion(x.file.file, x.node.start_byte, "readonly ") for x in chosen if isinstance(x, Buffer)
        ),
        rewrite_module=partial(decorated, variables=variables, decoration=Decoration.NON_WRITABLE)
        if variables
        else None,
        source_change=f"Put `readonly` before `buffer` in the blocks of {names}." if variables else None,
    )
