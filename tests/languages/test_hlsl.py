"""HLSL, through the real shaderc, Mesa and CPU drivers."""

import pytest

import isatool
from isatool.base.registry import caveats
from isatool.case.build_options import BuildOptions, SeveralKernels
from isatool.case.load import load_case
from isatool.languages.spirv.front_end import load_shader

pytestmark = pytest.mark.slow

SHADER = """\
cbuffer Params : register(b0) { uint n; float scale; };
StructuredBuffer<float> a : register(t0);
RWStructuredBuffer<float> y : register(u0);
groupshared float tile[64];
[numthreads(64, 1, 1)]
void Mirror(uint3 id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
  tile[lane] = a[id.x];
  GroupMemoryBarrierWithGroupSync();
  if (id.x < n) y[id.x] = scale * sin(tile[63 - lane]);
}
"""
TWIN = """\
kernel void mirror(global const float *a, global float *y, uint n, float scale) {
  size_t i = get_global_id(0);
  if (i < n) y[i] = scale * sin(a[i ^ 63]);
}
"""
(NOT_DXC,) = caveats(["k.hlsl"])
QUICK = isatool.Plan(max_seconds=0.02)


@pytest.fixture
def shader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.hlsl").write_text(SHADER)
    return tmp_path / "k.hlsl"


def test_registers_of_different_kinds_are_different_bindings(shader):
    parameters = load_shader(shader, BuildOptions()).interface.parameters
    assert len({each.binding for each in parameters}) == len(parameters) == 3
    assert [each.name for each in parameters if each.writable] == ["y"]


def test_vulkan_s_own_annotations_are_kept(shader):
    shader.write_text(
        "[[vk::constant_id(3)]] const int STEP = 1;\n"
        "[[vk::binding(5, 1)]] RWStructuredBuffer<int> y;\n"
        "[[vk::push_constant]] cbuffer Pushed { int base; };\n"
        '[numthreads(8, 4, 1)] [RootSignature("")]\n'
        "void main(uint i : SV_GroupIndex) { y[i] = base + STEP; }\n"
    )
    interface = load_shader(shader, BuildOptions(spec={"STEP": 7})).interface
    assert [(each.name, each.set, each.binding, each.offset) for each in interface.parameters] == [
        ("y", 1, 5, None),
        ("base", None, None, 0),
    ]
    assert (interface.workgroup_size, interface.spec_constants[0].value) == ((8, 4, 1), 7)


def test_entry_points_are_found_after_preprocessing(shader):
    shader.write_text(
        SHADER + "#define KERNEL(name) [numthreads(32, 1, 1)] void name()\n"
        "#ifdef MORE\nKERNEL(Clear) { y[0] = 0; }\n#endif\n"
    )
    assert load_shader(shader, BuildOptions()).interface.entry == "Mirror"
    with pytest.raises(SeveralKernels) as several:
        load_shader(shader, BuildOptions(defines={"MORE": 1}))
    assert several.value.names == ["Mirror", "Clear"]
    chosen = load_shader(shader, BuildOptions(defines={"MORE": 1}, entry="Clear"))
    assert chosen.interface.workgroup_size == (32, 1, 1)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("WavePrefixSum(1u) - WaveGetLaneIndex() + i", "arange(64)"),
        ("WavePrefixProduct(2.0) / exp2(WaveGetLaneIndex()) * i", "arange(64)"),
        ("fmod(-float(i), 4)", "-(arange(64) % 4)"),
    ],
)
def test_intrinsics_mean_what_they_do_in_hlsl(shader, tmp_path, value, expected):
    shader.write_text(
        "RWStructuredBuffer<float> y;\n"
        f"[numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) {{ y[i] = {value}; }}\n"
    )
    (tmp_path / "k.toml").write_text(
        'format = 1\nleft.source = "k.hlsl"\nlaunch.items = [64]\n'
        f'arguments.y = {{ type = "float32", shape = [64], output = true, expect = "{expected}" }}\n'
    )
    assert isatool.time("k.toml", device="cpu", plan=QUICK).verified is True


@pytest.mark.parametrize("query", ["WaveGetLaneCount()", "WaveGetLaneIndex()"])
def test_the_wave_can_be_queried_in_several_scopes(shader, query):
    shader.write_text(
        "RWStructuredBuffer<uint> y;\n[numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) {\n"
        f"  if (i < 9) {{ y[i] = {query}; }}\n  if (i > 20) {{ y[i] += {query}; }}\n}}\n"
    )
    assert "GroupNonUniform" in load_shader(shader, BuildOptions()).interface.capabilities


def test_pragma_once_includes_a_header_once(shader, tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "math.hlsli").write_text("#pragma once\nfloat twice(float x) { return 2 * x; }\n")
    (tmp_path / "inc/all.hlsli").write_text('#include "../math.hlsli"\n')
    shader.write_text('#include "math.hlsli"\n#include "inc/all.hlsli"\n' + SHADER.replace("sin", "twice"))
    assert load_shader(shader, BuildOptions()).warnings == NOT_DXC


@pytest.mark.parametrize("wrong", ["nothing", "nothing + WaveGetLaneCount() + WaveGetLaneIndex()"])
def test_an_error_names_its_line(shader, wrong):
    shader.write_text(SHADER.replace("a[id.x]", wrong))
    with pytest.raises(isatool.CompileError, match=r"k\.hlsl:7: error"):
        isatool.dump(shader)


def test_a_new_case_compares_with_opencl_and_every_report_says_it_is_not_dxc(shader, tmp_path):
    (tmp_path / "k.cl").write_text(TWIN)
    case = isatool.new("k.cl", shader).path
    run = isatool.compare(case, device="cpu", plan=QUICK)
    assert run.verified is True
    assert NOT_DXC in isatool.dump(shader).warnings
    assert "not by DXC" in isatool.render_report(run, "markdown")
    assert "not by DXC" in isatool.bug(run, side="right", quick=True).text
    shader.write_text(SHADER.replace("63 - lane", "62 - lane % 63"))
    timed = isatool.time(case, device="cpu", plan=QUICK)
    assert (timed.verified, NOT_DXC in timed.notes) == (False, True)


def test_a_sweep_changes_numthreads(shader):
    swept = isatool.sweep(shader, group_sizes="32,64", run=False)
    assert [row.workgroup_lanes for row in swept.rows if row.asked] == [32, 64]


def test_a_folder_s_headers_and_graphics_shaders_are_left_out(shader, tmp_path):
    (tmp_path / "pixel.hlsl").write_text("float4 main() : SV_Target { return 1; }\n")
    checked = isatool.check(tmp_path, isatool.Limits(findings=("spills",)))
    assert [row.source for row in checked.rows] == [str(shader)]
    assert list(checked.summary.left_out) == [str(tmp_path / "pixel.hlsl")]


def test_a_shader_that_only_dxc_takes_fails_a_baseline_only_if_named_or_saved(shader, tmp_path):
    for_dxc = SHADER.replace("a[id.x]", "select(id.x < n, a[id.x], 0)")
    isatool.check(".", save="base.toml")
    (tmp_path / "new.hlsl").write_text(for_dxc)
    checked = isatool.check(baseline="base.toml")
    assert ([row.verdict for row in checked.rows], [*checked.summary.left_out]) == (["passed"], ["new.hlsl"])
    assert isatool.check([".", "new.hlsl"], baseline="base.toml").summary.failed == 1
    shader.write_text(for_dxc)
    assert isatool.check(baseline="base.toml").summary.failed >= 1


def test_a_new_case_s_entry_may_be_for_one_side(shader, tmp_path):
    shader.write_text(SHADER + "[numthreads(32, 1, 1)] void Clear() { y[0] = 0; }\n")
    (tmp_path / "k.cl").write_text(TWIN)
    case = load_case(isatool.new("k.cl", shader, options=BuildOptions(entry="Mirror")).path)
    assert [side.options.entry for side in case.sides.values()] == ["mirror", "Mirror"]
    with pytest.raises(isatool.InputError, match="Mirorr"):
        isatool.new("k.cl", shader, options=BuildOptions(entry="Mirorr"))


def test_the_entry_of_two_sources_may_be_for_one_side(shader, tmp_path):
    shader.write_text(SHADER + "[numthreads(32, 1, 1)] void Clear() { y[0] = 0; }\n")
    (tmp_path / "k.cl").write_text("// A port of Mirror.\n" + TWIN)
    run = isatool.compare("k.cl", shader, options=BuildOptions(entry="Mirror"))
    assert [side.build.entry for side in isatool.compare(run).sides.values()] == ["mirror", "Mirror"]
    with pytest.raises(isatool.InputError, match="Mirorr"):
        isatool.compare("k.cl", shader, options=BuildOptions(entry="Mirorr"))


def test_a_sweep_does_not_verify_the_written_size_against_itself(shader):
    shader.write_text(SHADER.replace("(64, 1, 1)", "(64,1,1)"))
    swept = isatool.sweep(isatool.new(shader).path, group_sizes="64", device="cpu", plan=QUICK)
    assert [(row.current, row.verified, row.compared_with) for row in swept.rows] == [(True, None, None)]
