"""Measures the error that arithmetic in half leaves in the outputs that are stored as float32."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from isatool.case.contents import Contents
from isatool.case.model import Side
from isatool.case.tolerance import DEFAULT_RTOL, distance, tolerance_of
from isatool.case.variant import variant_of
from isatool.engine.emulation.job import Job
from isatool.isa.model import Kind, Program
from isatool.results.profile import Profile

_ROUNDING = (Kind.MAD, Kind.MATRIX, Kind.ARITHMETIC, Kind.MATH)
# A short output may be moved little by chance.
_MARGIN = 2


def computes_in_half(job: Job, programs: Sequence[Program], profiles: Sequence[Profile]) -> bool:
    """The source must ask for it too, or a compiler that lowered the precision would excuse itself."""
    has_run = any(
        count and each.kind in _ROUNDING and each.destination and each.destination.type == "f16"
        for program, profile in zip(programs, profiles, strict=True)
        for each, count in zip(program.instructions, profile.executions, strict=True)
    )
    if job.real.side.api == "vulkan":
        return has_run and any("Float16" in each.capabilities for each in job.interfaces)
    texts = (variant_of(launch).whole_text for launch in job.real.side.launches)
    return has_run and any(re.search("half|fp16|f16", text) for text in texts)


def measured_rtols(side: Side, outputs: Contents, perturbed: Contents) -> dict[str, float]:
    """Returns the `rtol` that covers the perturbed run, for each output that needs more than its default."""
    rtols = {}
    for name in outputs.keys() & perturbed.keys():
        array, values = side.arrays[name], outputs[name]
        if (array.type, array.rtol, array.atol) == ("float32", None, None):
            sizes = np.abs(values, dtype=np.float64) + tolerance_of(replace(array, rtol=1.0), values).atol
            with np.errstate(all="ignore"):
                moved = distance(perturbed[name], values) / sizes
            rtols[name] = _MARGIN * float(moved.max(initial=0, where=np.isfinite(moved)))
    return {name: rtol for name, rtol in rtols.items() if rtol > DEFAULT_RTOL["float32"]}


def with_rtols(side: Side, rtols: Mapping[str, float], most: float = DEFAULT_RTOL["float16"]) -> Side:
    coarser = {name: replace(side.arrays[name], rtol=min(rtol, most)) for name, rtol in rtols.items()}
    return replace(side, arguments={**side.arguments, **coarser})
