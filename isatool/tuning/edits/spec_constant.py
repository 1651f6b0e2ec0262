"""Changes the specialisation constant that sizes a workgroup whose work-items share out its work.

Such a shader is usually written for any size, but nothing in it says so. That stays an assumption.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from isatool.case.build_options import BuildOptions
from isatool.case.model import Launch
from isatool.case.steps import Size
from isatool.tuning.edits.protocol import Edit
from isatool.tuning.edits.subject import Subject
from isatool.tuning.spirv.code import GLOBAL_ID

ID = "spec-constant"

_SCALES = {2: 0.8, 4: 0.7, 0.5: 0.6, 8: 0.4}
_LEAST_LANES, _MOST_LANES = 8, 1024


def propose(subject: Subject) -> Iterator[Edit]:
    sizing = [each for each in subject.draft.interface.spec_constants if each.sizes_workgroup]
    size, options = subject.draft.interface.workgroup_size, subject.draft.side.options
    if len(sizing) != 1 or not size or sizing[0].value != size[0]:
        return
    # With a global id, the number of workgroups would have to change too.
    if not subject.compiled or GLOBAL_ID in subject.compiled.built_ins:
        return
    name = sizing[0].name or f"constant {sizing[0].id}"
    step = (
        options.simd or max(subject.context.widths, default=1) if "full-subgroups" in options.features else 1
    )
    for scale, promise in _SCALES.items():
        width = int(size[0] * scale)
        if _LEAST_LANES <= width * size[1] * size[2] <= _MOST_LANES and not width % step:
            yield Edit(
                id=ID,
                label=f"specialise {name}, the workgroup's width, as {width}",
                slot="workgroup",
                remedies=("low-occupancy", "small-launch", "costly-sync", "exposed-load-latency"),
                promise=promise,
                assumes=f"a workgroup does the same work when {name} is {width}",
                host_change=f"Set the specialisation constant {sizing[0].id} to {width}, not {size[0]}.",
                needs_emulation=True,
                fits_one_size=True,
                options=BuildOptions(spec={sizing[0].id: width}),
                relaunch=lambda launch: replace(
                    launch, size=_groups(launch, size), in_groups=True, group_size=None
                ),
            )


def _groups(launch: Launch, size: Size) -> Size:
    return (
        launch.size
        if launch.in_groups
        else tuple(-(-a // b) for a, b in zip(launch.size, size, strict=False))
    )
