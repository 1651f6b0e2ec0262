"""Small kernels in one text for OpenCL and CUDA, built by the real compilers, with or without a launch."""

import isatool
from isatool.engine.analysis import analyse_listing
from isatool.workflows.inputs import open_case
from isatool.workflows.shrink import subjects_of

_OPENCL = """#define me ((int)get_local_id(0))
#define id ((int)get_global_id(0))
#define sync() barrier(CLK_LOCAL_MEM_FENCE)
#define wide_sync() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define add_to atomic_add
__attribute__((reqd_work_group_size(GROUP, 1, 1))) kernel
"""
_CUDA = """#define me ((int)threadIdx.x)
#define id ((int)(blockIdx.x * GROUP + threadIdx.x))
#define sync() __syncthreads()
#define wide_sync() __threadfence(), __syncthreads()
#define add_to atomicAdd
typedef unsigned char uchar;
extern "C" __global__ __launch_bounds__(GROUP)
"""
_HEAD = "void k(global float *y, global const float *x, global const int *keys, int n)"
_SHADER = """#define id gl_GlobalInvocationID.x
layout(local_size_x = 128) in;
layout(binding = 0) buffer Y { float y[]; };
layout(binding = 1) readonly buffer X { float x[]; };
layout(push_constant) uniform Sizes { uint n, m; };
"""
_CASE = """format = 1
[left]
source = "{source}"
[launch]
groups = [{groups}]
group_size = [{group}]
[arguments]
y = {{ type = "float32", shape = [{size}], fill = 0, output = true }}
x = {{ type = "float32", shape = [{size}] }}
keys = {{ type = "int32", shape = [{size}], fill = "arange({size}) ** 2 % 1000003 % {size}" }}
n = {n}
"""


def _source(folder, name, body, target, group):
    is_cuda = target.startswith("sm_")
    path = folder / f"{name}.{'cu' if is_cuda else 'cl'}"
    prelude = (_CUDA if is_cuda else _OPENCL).replace("GROUP", str(group))
    text = f"{_HEAD} {{\nglobal int *sums = (global int *)y;\n{body}\n}}\n"
    path.write_text(
        prelude + (text.replace("global ", "").replace("local ", "__shared__ ") if is_cuda else text)
    )
    return path


def kernel_or_case(folder, body, target, *, groups=None, group=256, rows=1, n=32, size=1 << 20):
    """With `groups` it writes a case, which is emulated. Without them only the listing is read."""
    path = _source(folder, "k", body, target, group)
    if groups:
        grid, shape = (f"{groups}, 1", f"{group // rows}, {rows}") if rows > 1 else (groups, group)
        case = _CASE.format(source=path.name, groups=grid, group=shape, n=n, size=size)
        (path := folder / "case.toml").write_text(case)
    return path


def findings_of(folder, body, target, **launch):
    """Returns each finding's evidence, with the costliest first.

    `inspect` would compile the kernel again for its source lines, and for each other SIMD width.
    """
    case = open_case(kernel_or_case(folder, body, target, **launch), isatool.BuildOptions())
    (subject,) = subjects_of(case, None, target, None, 60)
    emulated = subject.emulated()
    assert not case.runnable or emulated.executions, emulated.reason
    analysis = analyse_listing(subject.launched_listing(), emulated=emulated)
    return {each.id: each.evidence for each in analysis.result.findings}


def program_of(folder, body, target, **launch):
    (program,) = isatool.inspect(kernel_or_case(folder, body, target, **launch), target=target).programs
    return program


def compared(folder, left, right, target, *, groups=None, group=256, n=32, size=1 << 20):
    paths = [_source(folder, name, body, target, group) for name, body in (("a", left), ("b", right))]
    if groups:
        case = _CASE.format(source=paths[0].name, groups=groups, group=group, n=n, size=size)
        (folder / "case.toml").write_text(f'{case}[right]\nsource = "{paths[1].name}"\n')
        paths = [folder / "case.toml"]
    return isatool.compare(*paths, target=target, run=False, out=folder / "run")


def shader(folder, name, body, *extensions):
    enabled = "".join(f"#extension GL_{each} : require\n" for each in extensions)
    (path := folder / f"{name}.comp").write_text(
        f"#version 450\n{enabled}{_SHADER}void main() {{\n{body}\n}}\n"
    )
    return path
