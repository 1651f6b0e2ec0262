"""Cases that say what real programs do, on the CPU drivers."""

import numpy as np
import pytest

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.engine.run.allocation import place_buffers
from isatool.engine.run.bench import open_bench
from isatool.languages.spirv.front_end import load_shader
from isatool.measure.plan import Plan
from isatool.workflows.dump import dump
from tests.engine.recorded import GLSL, N, address_case, opencl_case, shader_case, stripped, write
from tests.engine.running import execute
from tests.engine.test_verdicts import verdict

pytestmark = pytest.mark.slow


def run(path):
    return execute(load_case(path), device="cpu", plan=Plan(max_seconds=0.02))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return path


@pytest.fixture(params=["opencl", "glsl"])
def recorded(request, tmp_path):
    """Writes the recorded case for one API. Its kernel's last statement can be replaced."""
    return lambda *body: (opencl_case if request.param == "opencl" else shader_case)(tmp_path, *body)


class TestViews:
    def test_a_replay_agrees_despite_garbage(self, recorded):
        result = run(recorded())
        assert verdict(result) == "agrees"
        (check,) = result.verification.checks
        assert (check.against, check.max_error) == ("recorded", 0)
        assert check.atol < 1e-3
        assert result.recordings["left"].dispatches == 12
        assert any("not the device of its recording" in note for note in result.notes)

    @pytest.mark.parametrize(
        ("body", "expected"),
        [
            ("z[i] = x[i] * scale + 0.01f;", "differs"),
            ("z[i] = x[i] * scale; x[0] = 9.0f;", "no-reference"),
            (f"z[i] = x[i] * scale; z[i + {2 * N}] = 1.0f;", "out-of-bounds"),
        ],
    )
    def test_a_wrong_kernel_is_caught(self, recorded, body, expected):
        assert verdict(run(recorded(body))) == expected

    def test_a_misaligned_view_is_named(self, recorded):
        with pytest.raises(InputError, match="starts at byte 1,026 of memory0"):
            run(edit(recorded(), "offset = 1024", "offset = 1026"))

    def test_only_the_view_is_restored_before_a_timed_run(self, recorded):
        case = load_case(recorded("z[i] += x[i] * scale;"))
        with open_bench(case, device="cpu") as bench:
            bench.verify()
            runner = bench.runners["left"]
            runner.run()
            once = runner.read("memory0")
            runner.sampler(cold=False)(3)
            assert runner.restored == [name for name, each in case.left.arrays.items() if each.output]
            assert np.array_equal(runner.read("memory0"), once)


def test_a_write_between_views_counts_against_the_parent(tmp_path):
    result = run(opencl_case(tmp_path, "z[i] = x[i] * scale; *(z - 1) = 7.0f;"))
    assert [(each.cause, each.output) for each in result.verification.doubts] == [("no-reference", "memory0")]


def test_a_module_with_no_names_and_its_source_take_one_case(tmp_path):
    path = shader_case(tmp_path)
    (tmp_path / "k.spv").write_bytes(stripped(load_shader(tmp_path / "k.comp", BuildOptions()).spirv))
    parameters = load_shader(tmp_path / "k.spv", BuildOptions()).interface.parameters
    assert [(each.name, each.used) for each in parameters if each.kind == "scalar"] == [
        ("offset0", False),
        ("offset4", True),
    ]
    assert [each.place for each in parameters if each.used and each.set == 0] == [
        "set0_binding0",
        "set0_binding2",
    ]
    assert verdict(run(edit(path, "k.comp", "k.spv"))) == "agrees"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("float dead = dropped[i] * spare * a; if (false) z[i] = dead;", "agrees"),
        ("dropped[i] = 1;", "out-of-bounds"),
    ],
)
def test_a_source_may_refer_to_what_the_optimiser_dropped(tmp_path, more, expected):
    path = shader_case(tmp_path, f"z[i] = x[i] * scale; {more}")
    result = run(path)
    assert verdict(result) == expected
    assert any("zeros: dropped" in note for note in result.notes)
    (tmp_path / "k.spv").write_bytes(load_shader(tmp_path / "k.comp", BuildOptions()).spirv)
    with pytest.raises(InputError, match="dropped"):
        run(edit(path, "k.comp", "k.spv"))


def test_full_subgroups_reach_an_offline_listing(tmp_path):
    """Before SPIR-V 1.6, they make ANV build the subgroup size that it reports, which is 32."""
    (tmp_path / "k.comp").write_text("""#version 450
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Z { float z[]; };
        void main() { z[gl_GlobalInvocationID.x] = subgroupAdd(z[gl_GlobalInvocationID.x]); }""")
    spirv = bytearray(load_shader(tmp_path / "k.comp", BuildOptions()).spirv)
    spirv[5] = 5
    (tmp_path / "k.spv").write_bytes(spirv)
    listings = [
        dump(tmp_path / "k.spv", options=BuildOptions(features=each)) for each in ([], ["full-subgroups"])
    ]
    assert [(each.simd_width, each.build.features) for each in listings] == [
        (16, []),
        (32, ["full-subgroups"]),
    ]


def test_hlsl_takes_the_case_of_a_module_whose_entry_was_main(tmp_path):
    (tmp_path / "k.hlsl").write_text("""
        [[vk::binding(0)]] RWStructuredBuffer<float> x;
        [[vk::binding(2)]] RWStructuredBuffer<float> z;
        struct P { int spare; float scale; };
        [[vk::push_constant]] ConstantBuffer<P> p;
        [numthreads(64, 1, 1)]
        void scaled(uint3 id : SV_DispatchThreadID) { z[id.x] = x[id.x] * p.scale; }""")
    assert verdict(run(edit(shader_case(tmp_path), '"k.comp"', '"k.hlsl"\nentry = "main"'))) == "agrees"


@pytest.mark.parametrize(
    ("arguments", "mapping"),
    [
        ("z = { type = 'float32', shape = 64, fill = 1, expect = 2 }", "x = 'z'"),
        (
            "m = { type = 'float32', shape = 64, fill = 1 }\n"
            "x = { view = 'm', type = 'float32', shape = 64 }\n"
            "z = { view = 'm', type = 'float32', shape = 64, expect = 2 }",
            "",
        ),
    ],
)
def test_memory_that_is_read_under_another_name_is_restored(tmp_path, arguments, mapping):
    source = """#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer X { float x[]; };
        layout(binding = 1) writeonly buffer Z { float z[]; };
        void main() { z[gl_LocalInvocationIndex] = 2 * x[gl_LocalInvocationIndex]; }"""
    path = write(
        tmp_path,
        "k.comp",
        source,
        f"[launch]\ngroups = 1\narguments = {{ {mapping} }}\n[arguments]\n{arguments}",
    )
    with open_bench(load_case(path), device="cpu") as bench:
        assert bench.verify().passed
        assert bench.runners["left"].restored == ["z"]


def test_addresses_in_push_constants_and_in_a_table(tmp_path):
    assert verdict(run(address_case(tmp_path))) == "agrees"


@pytest.mark.parametrize("case_in", [opencl_case, shader_case, address_case])
def test_views_and_addresses_follow_buffers_that_are_moved_for_timing(tmp_path, case_in):
    with open_bench(load_case(case_in(tmp_path)), device="cpu") as bench:
        assert bench.verify().passed
        runner = bench.runners["left"]
        verified = {name: runner.read(name) for name in runner.allocations}
        place_buffers(runner, cold=False)
        runner.run()
        assert runner.movable_buffers
        assert all(np.array_equal(runner.read(name), each) for name, each in verified.items())


def test_a_mixed_struct_and_bfloat16(tmp_path):
    source = """
        typedef struct { char shift; float scale[2]; long sign; } P;
        kernel void k(global const ushort *x, global ushort *z, P p, global int *absent) {
          int i = get_global_id(0);
          float value = as_float((uint)x[i] << 16) * p.scale[1] * p.sign + p.shift;
          z[i] = absent ? 0 : as_uint(value) >> 16;
        }"""
    case = """
        [launch]
        items = 256
        [arguments]
        x = { type = "bfloat16", shape = 256 }
        z = { type = "bfloat16", shape = 256, expect = "3 - 2 * x" }
        absent = { bytes = "0000000000000000" }
        p.fields = [
          { type = "int8", value = 3 }, { type = "float32", value = [9, 2] }, { type = "int64", value = -1 }
        ]"""
    path = write(tmp_path, "k.cl", source, case)
    assert verdict(run(path)) == "agrees"
    assert verdict(run(edit(path, "3 - 2", "3.2 - 2"))) == "differs"


@pytest.mark.parametrize("feature", ["full-subgroups", "varying-subgroups", "robust2"])
def test_a_feature_is_used_or_doubted(tmp_path, feature):
    result = run(edit(shader_case(tmp_path), '"k.comp"', f'"k.comp"\nfeatures = ["{feature}"]'))
    assert result.verified or (verdict(result) == "unsupported" and feature in result.verification.reason)


def test_generated_inputs_cannot_fail_a_kernel_that_leaves_them(tmp_path):
    case = """
        [recording]
        generated = true
        [launch]
        groups = 1
        [arguments]
        set0_binding0 = { type = "float32", shape = 64, fill = 0 }
        set0_binding2 = { type = "float32", shape = 64, fill = 0, output = true }
        offset4 = 1"""
    result = run(write(tmp_path, "k.comp", GLSL % "z[i] = x[i] * scale;", case))
    assert verdict(result) == "unchanged"
    assert result.verified is None
    assert result.timing is not None
