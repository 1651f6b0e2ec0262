"""Each API's own words for what a remedy uses."""

from typing import NamedTuple

from isatool.results.program import ProgramResult


class Terms(NamedTuple):
    local_memory: str
    restrict: str
    wide_type: str
    unroll: str
    reduction: str
    """A subgroup operation, by an example."""
    narrow_fence: str


_NEUTRAL = Terms(
    "local memory",
    "restrict",
    "a vector type",
    "an unroll hint",
    "a subgroup reduction",
    "Fence local memory only",
)
_BY_API = {
    "opencl": Terms(
        "local memory",
        "restrict",
        "a vector type such as float4 or uint4",
        "#pragma unroll",
        "sub_group_reduce_add or its like",
        "Pass only CLK_LOCAL_MEM_FENCE, or remove the fence",
    ),
    "vulkan": Terms(
        "shared memory",
        "restrict",
        "a vector type such as vec4 or uvec4",
        "an unroll attribute",
        "subgroupAdd or its like",
        "Remove the memory barrier, as the workgroup's barrier already orders shared memory",
    ),
    "cuda": Terms(
        "shared memory",
        "__restrict__",
        "a vector type such as float4 or uint4",
        "#pragma unroll",
        "__shfl_down_sync",
        "Remove __threadfence(), as __syncthreads() already orders a block's accesses",
    ),
}


def terms_of(program: ProgramResult) -> Terms:
    if program.api == "opencl" and program.dialect == "sass":
        # NVIDIA's OpenCL has no subgroup functions.
        return _BY_API["opencl"]._replace(reduction="shfl.sync in inline PTX")
    return _BY_API.get(program.api or "", _NEUTRAL)
