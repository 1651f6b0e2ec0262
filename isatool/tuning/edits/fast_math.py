"""Lets the compiler reorder, fuse and approximate floating-point arithmetic."""

import re
from collections.abc import Iterator
from functools import partial

from isatool.case.build_options import BuildOptions
from isatool.results.fairness import RELAXED_MATH
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.edits.wording import listed
from isatool.tuning.spirv.modes import float_controls, without_float_controls
from isatool.tuning.syntax.grammar import CUDA, OPENCL
from isatool.tuning.syntax.splices import replacement

ID = "fast-math"

_OPTIONS = {OPENCL: "-cl-fast-relaxed-math", CUDA: "--use_fast_math"}
_ASSUMPTIONS = {
    OPENCL: "less precision is enough, and no value is infinite or NaN",
    CUDA: "less precision is enough, and denormals may become 0",
}
_FLOAT = re.compile(r"float|half|double")

_edit = partial(Edit, id=ID, slot="math", remedies=("precise-math", "unfused-mad"), promise=0.7)


def propose(subject: Subject) -> Iterator[Edit]:
    kernel = subject.kernel
    if option := _OPTIONS.get(subject.language):
        has_floats = _FLOAT.search(f"{subject.draft.variant.whole_text} {subject.draft.side.options}")
        if has_floats and RELAXED_MATH.isdisjoint(subject.compiler_options):
            yield _edit(
                label="use fast math",
                assumes=_ASSUMPTIONS[subject.language],
                host_change=f"Build with {option}. It holds for every kernel of the program.",
                options=BuildOptions(cl_options=option),
            )
    elif subject.module and (controls := float_controls(subject.module)):
        modes = [each for each in controls if each != "NoContraction"]
        changes = ["`precise`"] * (modes != controls) + [f"the float control {each}" for each in modes]
        yield _edit(
            label=f"drop {listed(controls)}",
            assumes="arithmetic may be fused, reordered and rounded as the driver likes",
            source_change=f"Remove {listed(changes)}.",
            rewrite_module=without_float_controls,
        )
    elif kernel:
        # A shader's arithmetic is loose already, except where it says otherwise.
        splices = tuple(
            replacement(file.file, *found.span())
            for file in kernel.source.files
            for found in re.finditer(r"\bprecise[ \t](?=\s*\w+\s+\w)", file.parsed_code)
        )
        if splices:
            yield _edit(
                label="drop `precise`", assumes="arithmetic may be fused and reordered", splices=splices
            )
