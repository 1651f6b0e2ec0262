"""Requires a subgroup size, which is the SIMD width. On Intel, narrower threads spill less."""

import re
from collections.abc import Iterator
from functools import partial

from isatool.case.build_options import BuildOptions
from isatool.compilers.targets import INTEL
from isatool.languages.spirv.module import Decoration
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.syntax.attributes import added_attribute, arguments_of
from isatool.tuning.syntax.effects import any_match
from isatool.tuning.syntax.grammar import OPENCL
from isatool.tuning.syntax.splices import replacement

ID = "simd-width"

_ATTRIBUTE = "intel_reqd_sub_group_size"
_FENCE = re.compile(r"(mem|work_item)_fence$")
_MOST_THREADS = 64
_REMEDIES = (
    "simd-choice",
    "spills",
    "fallback-scheduler",
    "exposed-load-latency",
    "small-launch",
    "divergence",
)


def propose(subject: Subject) -> Iterator[Edit]:
    kernel, options = subject.kernel, subject.draft.side.options
    advised = {each.narrower_width for each in subject.context.findings}
    for rank, width in enumerate(_widths(subject)):
        may_depend = _may_depend_on_width(subject)
        edit = partial(
            Edit,
            id=ID,
            label=f"require the subgroup size {width}",
            slot="simd",
            remedies=_REMEDIES,
            promise=1 if width in advised else 0.9 - rank / 10,
            assumes=f"the kernel is right in subgroups of {width}" if may_depend else None,
            needs_emulation=may_depend,
        )
        if subject.draft.side.api == "vulkan":
            structure = "VkPipelineShaderStageRequiredSubgroupSizeCreateInfo"
            change = f"Create the pipeline with requiredSubgroupSize = {width} in a {structure}."
            yield edit(host_change=change, options=BuildOptions(simd=width))
        elif kernel and subject.language == OPENCL and subject.context.vendor == INTEL and not options.simd:
            if own := arguments_of(kernel, _ATTRIBUTE):
                yield edit(splices=(replacement(kernel.entry.file.file, *own[0], str(width)),))
            elif _ATTRIBUTE not in kernel.head_words:
                yield edit(splices=(added_attribute(kernel, f"{_ATTRIBUTE}({width})"),))


def _widths(subject: Subject) -> list[int]:
    options, size = subject.draft.side.options, subject.group_size
    must_fill = size and "full-subgroups" in options.features
    return [
        width
        for width in sorted(subject.context.widths)
        if len(subject.context.widths) > 1
        and width != options.simd
        and (subject.group_lanes or 0) <= width * _MOST_THREADS
        and not (size and must_fill and size[0] % width)
    ]


def _may_depend_on_width(subject: Subject) -> bool:
    """Lanes that exchange data through volatile memory, or past a mere fence, count on running in step."""
    kernel, code = subject.kernel, subject.compiled
    if subject.uses_subgroups or subject.draft.side.options.simd:
        return True
    if subject.draft.interface.local_memory_bytes and not subject.has_barriers:
        return True
    if code:
        marks = (*code.module.decorations.values(), *code.module.member_decorations.values())
        if code.has_lone_fence or any(Decoration.VOLATILE in each for each in marks):
            return True
    if kernel is None:
        return False
    has_volatile = any("volatile" in each.parsed_code for each in kernel.source.files)
    return has_volatile or _ATTRIBUTE in kernel.head_words or any_match(_FENCE, kernel.words)
