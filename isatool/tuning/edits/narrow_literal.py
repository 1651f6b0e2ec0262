"""Writes `0.5f` for `0.5`, which in C is a double and drags the arithmetic round it along."""

import re
from collections.abc import Iterator

from isatool.case.c_tokens import DIRECTIVE
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.syntax.grammar import SHADERS
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.source import ParsedFile
from isatool.tuning.syntax.splices import replacement

ID = "narrow-literal"

_DOUBLE = re.compile(
    r'"(?:\\.|[^"\n])*"|(?<![\w.])((?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)(?![\w.])'
)
_LEAST, _MOST = 1.2e-38, 3.4e38


def propose(subject: Subject) -> Iterator[Edit]:
    kernel = subject.kernel
    if not kernel or subject.language in SHADERS or any("double" in word for word in kernel.words):
        return
    splices = tuple(
        replacement(file.file, *found.span(), f"{found[1]}f")
        for file, code, start, end in _ranges(kernel)
        for found in _DOUBLE.finditer(code, start, end)
        if found[1] and (float(found[1]) == 0 or _LEAST < float(found[1]) < _MOST)
    )
    if splices:
        yield Edit(
            id=ID,
            label="make the double literals floats",
            slot="literals",
            remedies=("wide-arithmetic",),
            promise=0.8,
            assumes="single precision is enough where a literal made the arithmetic double",
            splices=splices,
        )


def _ranges(kernel: Kernel) -> Iterator[tuple[ParsedFile, str, int, int]]:
    """Yields the functions that the kernel runs, and the definitions of the macros in them."""
    for function in kernel.functions:
        yield function.file, function.file.parsed_code, function.body.start_byte, function.body.end_byte
    for file in kernel.source.files:
        for directive in DIRECTIVE.finditer(file.code):
            name = re.match(r"\s*(\w*)", directive[2])
            if directive[1] == "define" and name and name[1] in kernel.words:
                yield file, file.code, *directive.span(2)
