"""CUDA with no GPU, through the real NVRTC. tests/gpu has what needs a device."""

from pathlib import Path

import pytest

import isatool
from isatool.case.build_options import BuildOptions, SeveralKernels
from isatool.case.variant import Variant
from isatool.engine.reflection import interface_of
from isatool.languages.cuda.front_end import FRONT_END
from isatool.languages.cuda.reflect import reflect_for
from isatool.toolchain.own import nvrtc
from isatool.worker.pool import borrow

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not nvrtc.find_on_system(), reason="The cuda extra is not installed."),
]

ROOT = Path(__file__).parent.parent.parent
SAXPY = """\
__global__ void saxpy(const float *__restrict__ x, float *y, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * expf(x[i]);
}
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.cu").write_text(SAXPY)
    return tmp_path / "k.cu"


def variant(text, **options):
    """It has no file."""
    return Variant(Path("k.cu"), text.encode(), BuildOptions(**options))


def described(interface):
    return [(each.name, each.kind, each.dtype, each.lanes, each.writable) for each in interface.parameters]


@pytest.mark.parametrize("target", ["sm_75", "sm_90", "SM90a", "sm_120"])
def test_dump_gives_sass_that_is_understood(source, target):
    listing = isatool.dump(source, target=target)
    (program,) = isatool.inspect(listing).programs
    assert (listing.build.api, listing.build.entry, program.dialect) == ("cuda", "saxpy", "sass")
    assert (program.generation, program.unparsed_lines) == (f"sm_{target.strip('smSM_a')}", [])
    assert (program.counted.sends, list(listing.intermediates)) == (3, ["kernel.ptx"])


def test_options_reach_the_compiler(source):
    plain, fast = (
        isatool.dump(source, options=BuildOptions(cl_options=each)) for each in ("", "--use_fast_math")
    )
    assert (plain.build.target, fast.build.cl_options) == ("sm_90", "--use_fast_math")
    assert len(fast.text) < len(plain.text)


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        (SAXPY.replace("a *", "b *"), {}, r"k\.cu:3: error"),
        ("#include <iostream>\n" + SAXPY, {}, "__CUDACC_RTC__"),
        (SAXPY + "int main() { return 0; }", {}, "__CUDACC_RTC__"),
        (SAXPY + "__global__ void saxpy(int *x) {}", {"options": BuildOptions(entry="saxpy")}, "several"),
        ("template <class T> __global__ void k(T *x) {}", {}, "--entry"),
        (SAXPY, {"options": BuildOptions(cl_options="-cl-mad-enable")}, "-cl-mad-enable"),
        (SAXPY, {"target": "sm_35"}, "sm_35"),
        (SAXPY, {"target": "tgl"}, "sm_90"),
        (SAXPY, {"toolchain": "mesa-25.0"}, "system"),
    ],
)
def test_bad_input_names_its_cause(source, text, arguments, cause):
    source.write_text(text)
    with pytest.raises(isatool.InputError, match=cause):
        isatool.dump(source, **arguments)


def test_reflection_gives_names_types_and_dynamic_shared_memory():
    text = """
    #include <cstdint>
    #include <cuda_fp16.h>
    struct Pair { int a; double b; };
    extern "C" __global__ void k(const __half2 *h, std::uint8_t bytes[], float3 at, Pair pair,
                                 unsigned long long n, bool flag, const float (*rows)[4]) {
      extern __shared__ float tile[];
      __shared__ int counts[10];
      tile[n] = counts[n] = at.x;
      __syncthreads();
      bytes[0] = tile[1] + counts[1];
    }"""
    interface = interface_of(variant(text), 60)
    assert described(interface) == [
        ("h", "buffer", "float16", 2, False),
        ("bytes", "buffer", "uint8", 1, True),
        ("at", "scalar", "float32", 3, False),
        ("pair", "scalar", None, 1, False),
        ("n", "scalar", "uint64", 1, False),
        ("flag", "scalar", "uint8", 1, False),
        ("rows", "buffer", "float32", 1, False),
        ("tile", "local", None, 1, False),
    ]
    assert [each.size for each in interface.parameters[2:6]] == [12, 16, 8, 1]
    assert (interface.local_memory_bytes >= 40, interface.workgroup_size) == (True, None)


def test_reflection_knows_bfloat16_and_unused_scalars():
    text = """#include <cuda_bf16.h>
        __global__ void k(__nv_bfloat162 *y, __nv_bfloat16 a, int spare) { y[0].x = a; }"""
    parameters = interface_of(variant(text), 60).parameters
    assert [(each.dtype, each.lanes, each.used) for each in parameters] == [
        ("bfloat16", 2, True),
        ("bfloat16", 1, True),
        ("int32", 1, False),
    ]


def test_a_template_s_instance_and_a_namespace_are_named_as_in_cpp():
    text = """namespace ns {
      template <class T, int N> __global__ void scale(T *values, T by) { values[N] *= by; }
      __global__ void clear(int *values) { values[0] = 0; }
      __global__ void nothing() {}
    }"""
    with pytest.raises(SeveralKernels) as several:
        interface_of(variant(text), 60)
    assert sorted(several.value.names) == ["ns::clear", "ns::nothing"]
    assert interface_of(variant(text, entry="ns::nothing"), 60).parameters == ()
    assert described(interface_of(variant(text, entry="ns::scale<double, 2>"), 60)) == [
        ("values", "buffer", "float64", 1, True),
        ("by", "scalar", "float64", 1, False),
    ]


@pytest.mark.parametrize("head", ["", "#include <math.h>\n", "#define M_PI 3.14159f\n"])
def test_the_constants_of_math_h_are_known_as_in_nvcc(head):
    text = head + "__global__ void k(float *y) { *y *= M_PI * M_SQRT1_2; }"
    assert interface_of(variant(text), 60).entry == "k"


def test_names_that_a_macro_hides_are_numbered():
    text = "#define BOTH float *a, float *b\n__global__ void k(BOTH) { *a = *b; }"
    assert [each.name for each in interface_of(variant(text), 60).parameters] == ["arg0", "arg1"]


def test_the_checked_copies_compile():
    original = variant("#include <cmath>\n" + SAXPY.replace("a *", "a / -std::sin(a) * __logf(a) *"))
    code = FRONT_END.load(original, 60)
    instrumented = FRONT_END.instrumented(code, "saxpy", {"x": [64], "y": [64]})
    assert [tuple(each) for each in instrumented.overruns] == [("y", True), ("x", False)]
    with borrow(nvrtc.from_system().environment, "NVRTC") as worker:
        assert len(worker.call(reflect_for, instrumented.code, "sm_90").parameters) == 5
        inexact = FRONT_END.with_errors(code, original, 0)
        assert len(worker.call(reflect_for, inexact, "sm_90").parameters) == 4
    assert inexact.text.count("#define") - code.text.count("#define") == 3


def test_a_new_case_has_a_block_size_and_compiles_where_nothing_can_run_it(source, tmp_path):
    (tmp_path / "other.cu").write_text(SAXPY.replace("expf", "__expf"))
    made = isatool.new(source, "other.cu")
    assert "group_size = [256]" in Path(made.path).read_text()
    assert 'n = "N - 64"' in Path(made.path).read_text()
    run = isatool.compare(made.path, run=False)
    assert [side.build.workgroup_size for side in run.sides.values()] == [(256, 1, 1)] * 2
    assert run.left.counted.mads > run.right.counted.mads
    assert "nvcc -o left" in isatool.bug(run, side="left", quick=True).text
    assert isatool.compare(isatool.bug(run, side="left", quick=True).archive).reproduction.same


def test_the_batch_commands_take_it(source, tmp_path):
    (tmp_path / "k.comp").write_text((ROOT / "shaders/transpose.comp").read_text())
    spills, other = isatool.Limits(findings=("spills",)), str(nvrtc.find_on_system())
    corpus = isatool.corpus(tmp_path, left="system", right=other, target="sm_90")
    assert ([row.status for row in corpus.rows], list(corpus.summary.left_out)) == (["ok"], ["k.comp"])
    assert [row.target for row in isatool.check([source, "k.comp"], spills).rows] == ["sm_90", "tgl"]
    assert str(source) in isatool.check(tmp_path, spills).summary.left_out
    assert isatool.bisect(source, spills, toolchains=["system", other]).summary.outcome == "unchanged"
    swept = isatool.sweep("matmul_cuda", side="left", defines={"ROWS": "4,8"}, group_sizes="16,32", run=False)
    assert [row.workgroup_lanes for row in swept.rows if row.asked] == [16, 32, 16, 32]


@pytest.mark.parametrize(("options", "is_cached"), [("--use_fast_math", True), ("--pre-include=k.h", False)])
def test_a_header_that_an_option_includes_keeps_a_build_out_of_the_cache(options, is_cached):
    assert (FRONT_END.inputs(variant(SAXPY, cl_options=options)) is not None) == is_cached


def test_with_no_gpu_a_twin_says_that_cuda_needs_one():
    if any(each.device.api == "cuda" for each in isatool.devices().devices):
        pytest.skip("There is an NVIDIA GPU.")
    with pytest.raises(isatool.EnvironmentFailure, match="NVIDIA"):
        isatool.compare("softmax_cuda")
