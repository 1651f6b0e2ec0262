"""Cuts the same work-items into workgroups of another width, for a kernel that knows only its global id."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from isatool.case.model import Launch
from isatool.tuning.edits.protocol import Edit, known_launches
from isatool.tuning.edits.subject import Subject
from isatool.tuning.spirv.code import GLOBAL_ID
from isatool.tuning.spirv.modes import with_group_width
from isatool.tuning.syntax.attributes import arguments_of
from isatool.tuning.syntax.effects import any_match
from isatool.tuning.syntax.grammar import CUDA, GLSL, HLSL, OPENCL, PARENTHESES
from isatool.tuning.syntax.kernel import Kernel
from isatool.tuning.syntax.splices import Splice, replacement

ID = "workgroup-size"

_LANES = {256: 0.6, 128: 0.55, 64: 0.45}
_MOST_GROUPS = 65_535
_ATTRIBUTES = {OPENCL: "reqd_work_group_size", CUDA: "__launch_bounds__", HLSL: "(?i:numthreads)"}
_SEES_GROUP = re.compile(
    r"get_(enqueued_)?local_|get_(group_id|num_groups)|work_group_(?!size)|^(__)?local$|^__shared__$|gl_WorkGroupSize"
)
_CUDA_IDS = re.compile(r"\b((thread|block)Idx|(block|grid)Dim)\b")
_BLOCK = r"(?:blockIdx\.{0}\*blockDim\.{0}|blockDim\.{0}\*blockIdx\.{0})"
_CUDA_GLOBAL = re.compile(
    "|".join(
        rf"(?<=[=(\[])(?:{_BLOCK}\+threadIdx\.{{0}}|threadIdx\.{{0}}\+{_BLOCK})(?=[;,)\]+])".format(axis)
        + rf"|(?<=[=(])(?:gridDim\.{axis}\*blockDim\.{axis}|blockDim\.{axis}\*gridDim\.{axis})"
        for axis in "xyz"
    )
)


def propose(subject: Subject) -> Iterator[Edit]:
    size = subject.group_size
    if not size or not _knows_only_global_id(subject):
        return
    launches = known_launches(subject.draft, subject.context)
    for lanes, promise in _LANES.items():
        width = lanes // (size[1] * size[2])
        if not width or width == size[0] or (splices := _declared(subject, width)) is None:
            continue
        items = [_items(each, size[0]) for each in launches]
        if items and (
            items[0] % width or (subject.draft.side.api == "vulkan" and items[0] // width > _MOST_GROUPS)
        ):
            continue
        is_divisor = size[0] % width == 0
        grid = f"the launch is a multiple of {width} work-items wide"
        yield Edit(
            id=ID,
            label=f"make the workgroup {width} wide",
            slot="workgroup",
            remedies=("low-occupancy", "small-launch"),
            promise=promise * (1.5 if (subject.group_lanes or 0) < min(_LANES) else 1),
            # Only OpenCL refuses a launch that was not changed with the kernel. Elsewhere it would be wrong.
            assumes=grid
            if not is_divisor
            else None
            if subject.language == OPENCL
            else "the program launches it in the new size",
            contradicted=next(
                (f"A launch is {each} work-items wide." for each in items if each % width), None
            ),
            host_change=f"Launch the same work-items in workgroups that are {width} wide, not {size[0]}.",
            source_change=f"Set local_size_x to {width}." if subject.module else None,
            needs_emulation=True,
            fits_one_size=True,
            splices=splices,
            rewrite_module=partial(with_group_width, width=width) if subject.module else None,
            relaunch=partial(_relaunched, size=size, width=width),
        )


def _knows_only_global_id(subject: Subject) -> bool:
    kernel, interface = subject.kernel, subject.draft.interface
    if subject.has_barriers or subject.uses_subgroups or (kernel and any_match(_SEES_GROUP, kernel.words)):
        return False
    if code := subject.compiled:
        is_plain = len(code.module.entry_points) == 1 and not any(
            x.sizes_workgroup for x in interface.spec_constants
        )
        return is_plain and code.built_ins <= {GLOBAL_ID} and not code.local_variables
    if kernel and subject.language == CUDA:
        hidden = (
            macro.body for word in kernel.words for macro in kernel.source.preprocessor.macros.get(word, ())
        )
        bodies = (each.file.code[each.body.start_byte : each.body.end_byte] for each in kernel.functions)
        rest = _CUDA_GLOBAL.sub("", re.sub(r"(?<!\w)\s+|\s+(?!\w)", "", ";".join(bodies)))
        return not _CUDA_IDS.search(" ".join([rest, *hidden]))
    return kernel is not None


def _declared(subject: Subject, width: int) -> tuple[Splice, ...] | None:
    """Returns None if the source declares a size, but not where it can be changed."""
    if not (kernel := subject.kernel):
        return ()
    if subject.language == GLSL:
        found = [*_local_sizes(kernel, width)]
        return (*found,) if len(found) == 1 else None
    if arguments := arguments_of(kernel, _ATTRIBUTES[subject.language]):
        lanes = (subject.group_lanes or 0) // (subject.group_size or (1,))[0] * width
        extent = lanes if subject.language == CUDA else width
        is_free = subject.language != CUDA or (
            len(arguments) == 1 and not subject.draft.interface.workgroup_size
        )
        return (replacement(kernel.entry.file.file, *arguments[0], str(extent)),) if is_free else None
    is_hidden = subject.draft.interface.workgroup_size or _ATTRIBUTES[subject.language] in kernel.head_words
    return None if is_hidden else ()


def _local_sizes(kernel: Kernel, width: int) -> Iterator[Splice]:
    for file in kernel.source.files:
        for found in re.finditer(rf"\blocal_size_x\s*=\s*((?:[^(),]|{PARENTHESES})+)", file.parsed_code):
            yield replacement(file.file, *found.span(1), str(width))


def _items(launch: Launch, width: int) -> int:
    """A launch that counts work-items is rounded up to whole workgroups."""
    return width * (launch.size[0] if launch.in_groups else -(-launch.size[0] // width))


def _relaunched(launch: Launch, size: tuple[int, int, int], width: int) -> Launch:
    items = _items(launch, size[0])
    first = items // width if launch.in_groups else items
    return replace(launch, size=(first, *launch.size[1:]), group_size=(width, *size[1:]))
