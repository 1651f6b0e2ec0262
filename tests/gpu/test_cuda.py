"""CUDA on a present NVIDIA GPU. With none, these are skipped."""

import ctypes.util
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

import isatool
from isatool.case.bundled import bundled_cases

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not ctypes.util.find_library("cuda"), reason="This machine has no NVIDIA driver."),
]

QUICK = isatool.Plan(max_seconds=0.1)
KERNEL = """\
template <class T> __global__ void blend(const T *x, T *y, float3 weights, int n) {
  extern __shared__ T tile[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = x[i];
  __syncthreads();
  if (i < n) y[i] = weights.z * __sinf(tile[threadIdx.x ^ 1]) + weights.x;
}
"""
CASE = """\
format = 1
[left]
source = "k.cu"
entry = "blend<float>"
[launch]
items = 4096
group_size = 128
[arguments]
x = { type = "float32", shape = 4096 }
y = { type = "float32", shape = 4096, expect = "3 * sin(x[arange(4096) ^ 1]) + 1" }
weights = [1, 2, 3]
n = 4096
tile = { local = 65536 }
"""


def timed(folder, kernel=KERNEL, case=CASE):
    (folder / "k.cu").write_text(kernel)
    (folder / "case.toml").write_text(case)
    return isatool.time(folder / "case.toml", plan=QUICK)


@pytest.mark.parametrize("name", [name for name in bundled_cases() if name.endswith("_cuda")])
def test_a_shader_and_its_twin_are_verified_timed_and_diffed(name, tmp_path):
    run = isatool.compare(name, out=tmp_path, plan=QUICK)
    assert (run.verified, run.execution.proof, run.timing.matches_listing) == (True, "uuid", True)
    assert (run.left.dialect, run.right.dialect) == ("sass", "sass")
    reasons = {side.build.api: run.program(name).no_source_lines for name, side in run.sides.items()}
    assert reasons == {"cuda": None, "vulkan": "compiler"}


def test_the_opencl_driver_tells_source_lines(tmp_path):
    run = isatool.compare("scan", out=tmp_path, plan=QUICK)
    assert (run.left.dialect, run.left.no_source_lines) == ("sass", None)


def test_a_template_with_dynamic_shared_memory_and_a_vector(tmp_path):
    assert timed(tmp_path).verified is True


@pytest.mark.parametrize(
    ("right", "wrong", "status"),
    [
        ("weights.z", "weights.y", "differs"),
        ("i < n", "i < n - 1", "unwritten"),
        ("y[i] =", "y[i + 1] =", "out-of-bounds"),
        ("y[i] =", "*(y + i - 1) =", "out-of-bounds"),
    ],
)
def test_a_fault_is_found(tmp_path, right, wrong, status):
    result = timed(tmp_path, KERNEL.replace(right, wrong))
    assert status in [check.status for check in result.verification.failures]


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("group_size = 128", "", "group_size"),
        ("= 128", "= 2048", "too large"),
        ("65536", "1000000", "shared"),
    ],
)
def test_a_launch_that_cannot_run_is_refused(tmp_path, right, wrong, cause):
    with pytest.raises(isatool.InputError, match=cause):
        timed(tmp_path, case=CASE.replace(right, wrong))


def test_views_addresses_a_struct_and_bfloat16(tmp_path):
    kernel = """
        #include <cuda_bf16.h>
        struct P { char shift; float scale; };
        __global__ void k(const __nv_bfloat16 **table, float *y, P p, int unused) {
          y[threadIdx.x] += float(table[1][threadIdx.x]) * p.scale + p.shift;
        }"""
    case = """
        format = 2
        left.source = "k.cu"
        launch = { groups = 1, group_size = 64 }
        [arguments]
        memory = { type = "float32", shape = 256 }
        x = { type = "bfloat16", shape = 66 }
        table = { type = "uint64", shape = 2, fill = 0, addresses = { 8 = { address = "x", offset = 4 } } }
        y = { view = "memory", offset = 12, type = "float32", shape = 64, expect = "y + 2 * x[2:] + 3" }
        p.fields = [{ type = "int8", value = 3 }, { type = "float32", value = 2 }]"""
    assert timed(tmp_path, kernel, case).verified is True


def test_a_wild_pointer_is_an_error_and_no_verdict(tmp_path):
    result = timed(tmp_path, KERNEL.replace("y[i] =", "*(y + (1ll << 40)) ="))
    assert (result.verified, "ILLEGAL_ADDRESS" in result.error) == (None, True)


def test_bare_sources_are_built_on_the_gpu(tmp_path):
    root = Path(__file__).parent.parent.parent
    run = isatool.compare(root / "cuda_kernels/nbody.cu", root / "shaders/nbody.comp", out=tmp_path)
    assert [side.build.workgroup_size for side in run.sides.values()] == [(64, 1, 1)] * 2


@pytest.mark.skipif(not shutil.which("nvcc"), reason="This machine has no CUDA toolkit.")
def test_the_reproducer_gives_the_case_s_result(tmp_path):
    run = isatool.compare("histogram_cuda", out=tmp_path / "run", plan=QUICK)
    made = isatool.bug(run, side="right", quick=True)
    zipfile.ZipFile(made.archive).extractall(tmp_path / "bug")
    (program,) = (tmp_path / "bug").rglob("left.c")
    command = "nvcc -o left reproduce/left.c -lcuda -lnvrtc"
    done = subprocess.run(
        f"{command} && ./left", shell=True, cwd=program.parent.parent, capture_output=True, text=True
    )
    words = isatool.load_run(run).execution.verification.checks[0]
    assert command in made.text
    assert (done.returncode, f"{words.output}[0] = " in done.stdout) == (0, True), done.stderr
