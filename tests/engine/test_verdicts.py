"""Kernels that once got a verdict which they had not earned, and their near misses, on the CPU drivers."""

import pytest

from isatool.case.load import load_case
from isatool.engine.run.bench import open_bench

pytestmark = pytest.mark.slow


N = 1024
CASE = f"""
    [launch]
    items = {N}
    [arguments]
    x = {{ type = "float32", shape = {N} }}
    z = {{ type = "float32", shape = {N}, %s }}
    n = {N}
"""
OUTPUT = CASE % "output = true"


def opencl(body):
    return f"""
        kernel void k(global const float *x, global float *z, int n) {{
          int i = get_global_id(0); {body}
        }}"""


def glsl(body, head="", size=64):
    return f"""
        {head}
        layout(local_size_x = {size}) in;
        layout(binding = 0) buffer X {{ float x[]; }};
        layout(binding = 1) buffer Z {{ float z[]; }};
        layout(push_constant) uniform P {{ int n; }};
        void main() {{ int i = int(gl_GlobalInvocationID.x), lane = int(gl_LocalInvocationID.x); {body} }}"""


def verdict(result):
    """The statuses that failed, else the causes of doubt, else "agrees"."""
    assert result.error is None
    found = [each.status for each in result.verification.failures]
    found = found or [each.cause for each in result.verification.doubts]
    assert result.verified is (False if result.verification.failures else None if found else True)
    return " ".join(dict.fromkeys(found)) or "agrees"


class TestEveryWrittenBuffer:
    COPY = "z[i] = x[i];"

    def test_one_that_is_no_output_is_compared(self, run):
        written = opencl(self.COPY + "((global float *)x)[i] *= 2;")
        assert verdict(run(OUTPUT, written, glsl(self.COPY + "x[i] *= 2;"))) == "agrees"
        for other in ("x[i] *= -2;", ""):
            (failure,) = run(OUTPUT, written, glsl(self.COPY + other)).verification.failures
            assert (failure.output, failure.status) == ("x", "differs")

    def test_scratch_is_not(self, run):
        case = OUTPUT.replace(f"shape = {N} }}", f"shape = {N}, scratch = true }}")
        assert verdict(run(case, opencl("z[i] = i;"), glsl("x[i] = 1; z[i] = i;"))) == "agrees"

    def test_scratch_with_a_fill_gets_it_back_before_each_run(self, write_case):
        case = (CASE % 'expect = "arange(n)"'.replace("n)", f"{N})")).replace(
            f"{N} }}", f"{N}, scratch = true, fill = 0 }}"
        )
        with open_bench(load_case(write_case(case, glsl=glsl("z[i] = i + x[i]++;"))), device="cpu") as bench:
            assert bench.verify().passed
            bench.runners["right"].sampler(cold=False)(3)
            assert bench.runners["right"].read("z").view("float32")[1] == 1

    @pytest.mark.parametrize(("sign", "expected"), [("+", "agrees"), ("-", "imprecise")])
    def test_an_update_below_the_tolerance_must_itself_agree(self, run, sign, expected):
        case, body = CASE % 'output = true, fill = "random"', "z[i] %s= 1e-5f * x[i];"
        assert verdict(run(case, opencl(body % "+"), glsl(body % sign))) == expected

    def test_one_with_no_reference_leaves_the_side_not_verified(self, run):
        result = run(CASE % 'expect = "x"', glsl=glsl(self.COPY + "x[i] *= 2;"))
        assert (verdict(result), result.verification.doubts[0].output) == ("no-reference", "x")

    def test_kernels_that_change_nothing_are_not_verified(self, run):
        assert verdict(run(CASE % "fill = 1", opencl(""), glsl(""))) == "unchanged"


class TestBuiltInFunctions:
    @pytest.mark.parametrize(
        ("value", "fault"),
        [
            ("asin(x[i])", "* 1.002f"),
            ("acos(x[i]) - asin(x[i] * 0.9f)", "+ 0.004f"),
            ("1e-6f * asin(x[i])", "* 1.002f"),
            ("1000 * tanh(0.001f * x[i])", "* 1.005f"),
            ("x[i] * (1 + tanh(8 * x[i]))", "* 1.001f"),
            ("asin(i / 1024.0f) - acos(i / 2048.0f)", "+ 0.004f"),
        ],
    )
    def test_their_error_is_allowed_and_a_fault_just_above_it_is_not(self, run, value, fault):
        right = opencl(f"z[i] = {value};")
        assert verdict(run(OUTPUT, right, glsl(f"z[i] = {value};"))) == "agrees"
        assert verdict(run(OUTPUT, right, glsl(f"z[i] = ({value}) {fault};"))) == "differs"

    def test_an_atol_in_the_case_is_all_that_is_allowed(self, run):
        body = "z[i] = asin(x[i]);"
        assert verdict(run(CASE % "output = true, atol = 1e-6", opencl(body), glsl(body))) == "differs"

    @pytest.mark.parametrize(("function", "expected"), [("half_exp", "agrees"), ("exp", "differs")])
    def test_opencl_has_bounds_of_its_own(self, run, function, expected):
        result = run(CASE % 'expect = "exp(x) * 1.0005"', opencl(f"z[i] = {function}(x[i]);"))
        assert verdict(result) == expected

    def test_a_result_that_their_error_swamps_is_not_verified(self, run):
        body = "float h = asin(x[i]) * 43758.5f; z[i] = h - floor(h);"
        assert verdict(run(OUTPUT, opencl(body), glsl(body))) == "imprecise"

    def test_a_large_allowance_that_one_element_needs_swamps_nothing(self, run):
        case = OUTPUT.replace("1024", "16384")
        body = "z[i] = tan(1.57f * x[i]) * (i == 7 ? %s : 1);"
        assert verdict(run(case, opencl(body % "1.0f"), glsl(body % "1.0003f"))) == "agrees"

    def test_a_mask_does_not_make_their_error_look_small(self, run):
        body = "z[i] = i %% 3 != 0 ? -1e9f : %s sin(1e-4f * x[i]);"
        assert verdict(run(OUTPUT, opencl(body % "+"), glsl(body % "-"))) == "imprecise"


class TestBounds:
    @pytest.mark.parametrize("stray", ["z[i + 1] += 1;", "z[i + n] = 7;", "if (i == 9) z[i - 10] = 7;"])
    def test_a_write_outside_a_buffer_fails_in_both_apis(self, run, stray):
        body = f"if (i % 64 == 63 || i == 9) {{ {stray} }} z[i] = x[i];"
        failures = run(OUTPUT, opencl(body), glsl(body)).verification.failures
        outside = {(each.side, each.output) for each in failures if each.status == "out-of-bounds"}
        assert outside == {("left", "z"), ("right", "z")}

    @pytest.mark.parametrize("stray", ["z[i + 100000000] = 7;", "if (i + 1 == n) z[z.length()] = 7;"])
    def test_a_shader_is_caught_at_any_distance(self, run, stray):
        assert verdict(run(CASE % 'expect = "x"', glsl=glsl(f"z[i] = x[i]; {stray}"))) == "out-of-bounds"

    @pytest.mark.parametrize(
        ("body", "array"),
        [
            ("float own[4]; for (int j = 0; j <= n / 256; j++) own[j] = x[i]; z[i] = own[i % 4];", "own"),
            ("tile[lane * 100000000][1] = 1; z[i] = x[i];", "tile"),
            ("tile[lane][0] = x[i]; tile[lane][1] = 0; z[i] = x[i] + tile[lane][n / 512];", "tile"),
        ],
    )
    def test_a_shaders_own_arrays_are_checked_too(self, run, body, array):
        result = run(CASE % 'expect = "x"', glsl=glsl(body, "shared float tile[64][2];"))
        assert (result.verification.failures[0].status, result.verification.failures[0].output) == (
            "out-of-bounds",
            array,
        )

    @pytest.mark.parametrize(
        ("body", "expected"),
        [
            ("float own[4]; for (int j = 0; j <= n / 256; j++) own[j] = x[i]; z[i] = own[i % 4];", "own"),
            ("local float tile[8][4]; tile[0][n / 256] = 1; z[i] = x[i];", "tile"),
            ("z[i] = x[i] + x[i - 1u];", "x"),
            ("float two[2]; two[n / 512] = 1; z[i] = x[i];", "two"),
            ("for (global const float *p = x + i; p < &(x[i + 1]); p++) z[i] = *p;", None),
            ("z += i; *z = x[i]; if (i + 1 == n) z[1] += 1;", "z"),
            ("*(z + i - 1) = x[i];", "z"),
            ("z += n; z[i - n] = x[i];", None),
            ("global float *rows[2]; rows[0] = z; rows[0][i] = x[i];", None),
        ],
    )
    def test_opencl_is_checked_by_its_subscripts_and_by_guards(self, run, body, expected):
        failures = run(CASE % 'expect = "x"', opencl(body)).verification.failures
        assert [(each.status, each.output) for each in failures[:1]] == [("out-of-bounds", expected)] * bool(
            expected
        )

    def test_a_buffer_that_a_shader_takes_by_address_is_guarded(self, run):
        shader = """
            #extension GL_EXT_buffer_reference : require
            layout(local_size_x = 64) in;
            layout(buffer_reference) buffer Floats { float at[]; };
            layout(push_constant) uniform P { Floats x; Floats z; };
            void main() { uint i = gl_GlobalInvocationID.x; z.at[i + 1] = x.at[i]; }"""
        assert verdict(run(CASE % "fill = 0", glsl=shader)) == "out-of-bounds"

    def test_a_read_past_the_end_fails_only_if_the_result_depends_on_it(self, run):
        case = CASE % 'expect = "x + concatenate([x[1:], [0]])"'
        used, dropped = "z[i] = x[i] + x[i + 1];", "float y = x[i + 1]; z[i] = x[i] + (i + 1 < n ? y : 0);"
        assert verdict(run(case, glsl=glsl(used))) == "out-of-bounds"
        assert verdict(run(case, opencl(used))) == "out-of-bounds differs"
        assert verdict(run(case, opencl("z[i] = x[i] + *(x + i + 1);"))) == "differs"
        assert verdict(run(case, opencl(dropped), glsl(dropped))) == "out-of-bounds"
        assert run(case, opencl(dropped)).verified is None
        assert verdict(run(case, glsl=glsl(used), right="robust = true")) == "agrees"

    def test_a_write_that_is_left_to_robust_access_is_only_a_doubt(self, run):
        result = run(CASE % 'expect = "x"', glsl=glsl("z[i] = z[i + n] = x[i];"), right="robust = true")
        assert (result.verified, verdict(result)) == (None, "out-of-bounds")

    def test_an_array_that_a_function_takes_is_checked(self, run):
        shader = glsl(
            "float own[4]; clear(own, n / 256); z[i] = x[i];",
            "void clear(out float a[4], int j) { a[j] = 0; }",
        )
        assert run(CASE % 'expect = "x"', glsl=shader).verified is False

    def test_a_kernel_that_a_macro_defines_still_runs(self, run):
        written = opencl("z[i] = x[i];")
        source = f"#if 0{written}\n#else\n#define NAME k\n{written.replace(' k(', ' NAME(')}\n#endif"
        assert verdict(run(CASE % 'expect = "x"', source)) == "agrees"


class TestRaces:
    CASE = CASE % 'expect = "flip(reshape(x, [128, 8]), 1)"'

    def judged(self, run, body):
        return verdict(run(self.CASE, glsl=glsl(body, head="shared float tile[8];", size=8)))

    def test_a_barrier_that_lockstep_makes_up_for_is_missed(self, run):
        assert self.judged(run, "tile[lane] = x[i]; z[i] = tile[7 - lane];") == "race"
        assert (
            self.judged(run, "tile[lane] = x[i]; barrier(); z[i] = tile[7 - lane]; tile[lane] = 0;") == "race"
        )

    def test_an_invocations_own_element_needs_none(self, run):
        body = "tile[lane] = 0; tile[lane] += x[i]; barrier(); z[i] = tile[7 - lane]; barrier(); tile[0] = 1;"
        assert self.judged(run, body) == "agrees"


class TestWhatADriverCannotRun:
    @pytest.mark.parametrize(
        ("outer", "inner", "expected"),
        [(1, 65_000, "agrees"), (1, 70_000, "loop-cap"), (300, 300, "loop-cap")],
    )
    def test_loops_past_lavapipes_cap(self, run, outer, inner, expected):
        case = CASE.replace(f"items = {N}", "items = 8") % "fill = 0"
        body = f"""
            int passes = 0;
            for (int a = 0; a < {outer} * n / {N}; a++)
              for (int b = 0; b < {inner} * n / {N}; b++) passes += x[b % n] < 2 ? 1 : 0;
            z[i] = passes + i;"""
        result = run(case, opencl(body), glsl(body, size=8))
        assert verdict(result).startswith(expected)
        assert result.timing.left is not None
        assert (result.timing.right is None) == (expected != "agrees")

    @pytest.mark.parametrize(("simd", "expected"), [(8, "agrees"), (16, "subgroup-size")])
    def test_subgroup_operations_at_another_size(self, run, simd, expected):
        head = "#extension GL_KHR_shader_subgroup_basic : require"
        shader = glsl("z[i] = x[i] * gl_SubgroupSize;", head)
        assert verdict(run(CASE % f'expect = "x * {simd}"', glsl=shader, right=f"simd = {simd}")) == expected

    def test_the_other_side_is_still_checked(self, run):
        halves = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + opencl("half h = x[i]; z[i] = h * h;")
        case = CASE % 'expect = "x * x"'
        result = run(case, halves, glsl("z[i] = x[i] * x[i];"))
        assert verdict(result) == "unsupported"
        assert result.verification.of_side("right").passed
        assert (result.timing.left, result.timing.ratio) == (None, None)
        assert verdict(run(case, halves, glsl("z[i] = x[i];"))) == "differs"


def test_a_buffer_with_several_views_is_not_said_to_have_another_type(run):
    head = "layout(binding = 0) buffer Wide { double wide[]; };"
    result = run(CASE % 'expect = "x"', glsl=glsl("z[i] = n > 0 ? x[i] : float(wide[0]);", head))
    assert verdict(result) == "agrees"
    assert not any("float64" in note for note in result.notes)
