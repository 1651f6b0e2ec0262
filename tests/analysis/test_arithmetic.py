"""Causes in the instructions that a result takes, as real compilers write them, with their near misses."""

import pytest

import isatool
from tests.analysis.launched import compared, findings_of, shader

pytestmark = pytest.mark.slow

VENDORS = ["bmg", "navi21", "sm_90"]
HALVES = "EXT_shader_explicit_arithmetic_types_float16"
ROLLED, UNROLLED = '_Pragma("unroll 1")', '_Pragma("unroll")'


def looped(step, before="", result="s"):
    loop = f"{ROLLED} for (int j = 0; j < n; j++) {{ {step} }}"
    return f"float s = 0, v = x[id]; {before} {loop} y[id] = {result};"


def times(count, step):
    return f"{UNROLLED} for (int q = 0; q < {count}; q++) {{ {step} }}"


@pytest.fixture
def found(tmp_path):
    return lambda body, target, **launch: findings_of(tmp_path, body, target, **launch)


def first(findings):
    return next(iter(findings), None)


GATHER = "float s = 0; for (uint j = 0; j < n; j++) {{ uint at = j * m + id; {} }} y[id] = s;"
TAPS = GATHER.format("for (uint q = 0; q < 6; q++) { uint p = at + 128 * q; s += %s; }")
POWERS = "%s a = %s; for (uint j = 0; j < n; j++) for (int q = 0; q < 10; q++) { %s } y[id] = %s;"
SERIES = (
    "float s = 0, v = x[id]; for (uint j = 0; j < n; j++) [[%s]] for (int q = 0; q < 20; q++) s = s * v + 1;"
)
UNRAVEL = "uint c = id %% %s, r = id / %s, p = r / %s; y[id] = x[c + 7 * r + 99 * p];"
SHADER_PAIRS = {
    "bounds-checks": (TAPS % "p < m * n ? x[p] : 0", TAPS % "x[p]"),
    "integer-division": (UNRAVEL % ("n", "n", "m"), UNRAVEL % ("48u", "48u", "20u")),
    "unfused-mad": tuple(
        POWERS % (f"{precise}float", "x[id], c = x[0]", "a = a * a + c;", "a") for precise in ("precise ", "")
    ),
    "unpacked-half": (
        POWERS
        % ("float16_t", "float16_t(x[id]), b = -a, c = a * a", "a = a * a + c; b = b * a + c;", "a + b"),
        POWERS % ("f16vec2", "f16vec2(x[id], 1), c = a * a", "a = a * a + c;", "a.x + a.y"),
    ),
    "loop-overhead": (SERIES % "dont_unroll" + "y[id] = s;", SERIES % "unroll" + "y[id] = s;"),
}


@pytest.mark.parametrize(
    ("name", "target", "numbers"),
    [
        ("bounds-checks", "tgl", {"form": "branch", "accesses": 6}),
        ("bounds-checks", "navi21", {"accesses": 6}),
        ("unfused-mad", "navi21", {"pairs": 10}),
        ("unpacked-half", "navi21", {"form": "scalar"}),
        ("integer-division", "navi21", {"form": "sequence", "divisions": 2}),
        ("integer-division", "bmg", {"divisions": 2}),
        ("loop-overhead", "tgl", {"iterations": 20, "is_constant": True}),
    ],
)
def test_the_first_finding_of_two_shaders_is_their_difference(name, target, numbers, tmp_path):
    extensions = "EXT_control_flow_attributes", HALVES
    pair = (
        shader(tmp_path, side, body, *extensions) for side, body in zip("ab", SHADER_PAIRS[name], strict=True)
    )
    run = isatool.compare(*pair, target=target, run=False, out=tmp_path / "run")
    finding = run.findings[0]
    assert (finding.id, finding.side) == (name, "left")
    assert {field: getattr(finding.evidence, field) for field in numbers} == numbers
    assert name not in {each.id for each in run.right.findings}


class TestIntegerDivision:
    ID = "integer-division"
    STEP = "h = h * 1664525u + j; h += h % {};"

    def hashed(self, divisor):
        return looped(times(3, self.STEP.format(divisor)), "unsigned h = keys[id];", "h")

    @pytest.mark.parametrize("target", ["tgl", *VENDORS])
    def test_divisions_that_share_a_reciprocal_are_each_counted(self, found, target):
        findings = found(self.hashed("(unsigned)n"), target)
        assert first(findings) == self.ID
        assert findings[self.ID].divisions == 3
        assert findings[self.ID].form == ("instruction" if target == "tgl" else "sequence")

    @pytest.mark.parametrize("target", ["navi21", "sm_90"])
    def test_64_bits(self, found, target):
        body = looped("h += (h << 33) / (h + 5);", "unsigned long h = keys[id];", "h")
        assert found(body, target)[self.ID].form == "64-bit"

    @pytest.mark.parametrize("target", VENDORS)
    def test_a_constant_divisor_and_a_scaled_coordinate_are_none(self, found, target):
        scaled = "int at = min((int)((id + j) / (float)n), n); s += x[at * n + me];"
        assert self.ID not in found(
            looped(self.STEP.format("1000u") + scaled, "unsigned h = id;", "s + h"), target
        )

    def test_its_floats_are_not_work(self, tmp_path):
        for name, index in (("slow", "i % m"), ("fast", "i")):
            (tmp_path / f"{name}.cl").write_text(
                "kernel void k(global const float *a, global const float *b, global float *d, int n, int m) {"
                f" for (int i = get_local_id(0); i < n; i += get_local_size(0)) d[i] = a[i] + b[{index}]; }}"
            )
        run = isatool.compare(
            tmp_path / "slow.cl", tmp_path / "fast.cl", target="bmg", run=False, out=tmp_path / "run"
        )
        assert run.findings[0].id == self.ID
        assert min(run.gap.ratio) < 0.8


class TestPreciseMath:
    ID = "precise-math"

    @pytest.mark.parametrize(
        ("target", "call", "name"),
        [
            *((target, "sin(v)", "sine or cosine") for target in VENDORS),
            *((target, "pow(v, 1.7f)", "power") for target in VENDORS),
            ("bmg", "exp(v)", "exponential"),
            ("bmg", "pow(v, -1.5f)", "power"),
            ("bmg", "3 / (v + 2)", "division"),
            ("navi21", "exp(v)", "exponential"),
            ("sm_90", "3 / (v + 2)", "division"),
            ("sm_90", "sqrt(v)", "square root"),
            ("sm_90", "log(v)", "logarithm"),
        ],
    )
    def test_each_function_is_named_and_its_steps_get_no_other_blame(self, found, target, call, name):
        findings = found(looped(f"v = {call} + j; s += v;"), target)
        assert findings[self.ID].functions == [name]
        assert findings.keys().isdisjoint(
            {"wide-arithmetic", "excess-moves", "integer-division", "unfused-mad"}
        )

    @pytest.mark.parametrize("call", ["atan(v)", "log1p(v)"])
    def test_the_polynomial_of_a_built_in_is_not_for_the_user_to_fuse(self, found, call):
        assert "unfused-mad" not in found(looped(f"v = {call} + j; s += v * v;"), "bmg")

    @pytest.mark.parametrize("target", VENDORS)
    def test_fast_functions_and_a_polynomial_are_none(self, found, target):
        names = (
            ("__sinf", "__fdividef", "__expf")
            if target == "sm_90"
            else ("native_sin", "native_divide", "native_exp")
        )
        step = "v = {}(v); s += {}({}(v), s + 2);".format(*names) + times(8, "s = s * v + 0.693f * q;")
        assert self.ID not in found(looped(step), target)


class TestWideArithmetic:
    ID = "wide-arithmetic"

    @pytest.mark.parametrize("target", VENDORS)
    def test_a_double_literal(self, found, target):
        findings = found(looped("v = v * 0.9 + 0.1; s += v;"), target)
        assert first(findings) == self.ID
        assert findings[self.ID].form == "doubles"
        assert findings[self.ID].conversions

    @pytest.mark.parametrize("target", VENDORS)
    def test_a_64_bit_hash(self, found, target):
        body = looped(times(2, "h = h * (h + j) + 1; h ^= h >> 29;"), "unsigned long h = keys[id];", "(int)h")
        assert found(body, target)[self.ID].form == "integers"

    def test_indices_are_not_also_address_arithmetic(self, tmp_path):
        body = "float s = 0; for (INDEX j = 0; j < n; j++) {" + times(
            6, "s += x[(j * j + q) * (j + n) + id];"
        )
        wide, narrow = (body.replace("INDEX", each) + "} y[id] = s;" for each in ("long", "int"))
        run = compared(tmp_path, narrow, wide, "tgl")
        assert (run.findings[0].id, run.findings[0].side) == (self.ID, "right")
        assert run.findings[0].evidence.form == "indices"
        assert "address-arithmetic" not in {each.id for each in run.findings}

    @pytest.mark.parametrize("target", ["tgl", *VENDORS])
    def test_pointers_and_a_division_by_a_magic_number_are_none(self, found, target):
        step = "h = (h + (unsigned)((unsigned long)h * (unsigned)n >> 32)) >> 3; s += x[h + j];"
        assert self.ID not in found(looped(times(3, step), "unsigned h = id;"), target)


class TestBoundsChecks:
    ID = "bounds-checks"

    def taps(self, access):
        return "float s = 0;" + times(16, f"int at = id + 3 * q - 8; s += {access};") + "y[id] = s;"

    @pytest.mark.parametrize("target", ["bmg", "navi21"])
    def test_branches_serialise_the_loads(self, found, target):
        findings = found(
            "float s = 0;" + times(16, "if (id + 256 * q < n) s += x[id + 256 * q];") + "y[id] = s;", target
        )
        assert first(findings) == self.ID
        assert findings[self.ID].accesses == 16
        assert findings[self.ID].serialised > 8

    @pytest.mark.parametrize(
        ("access", "form"),
        [("at >= 0 && at < n ? x[at] : 0", "predicate"), ("x[min(max(at, 0), n)]", "clamp")],
    )
    def test_predicates_and_clamps(self, found, access, form):
        assert found(self.taps(access), "sm_90")[self.ID].form == form

    def test_a_test_that_most_lanes_fail_is_the_algorithm(self, found):
        body = looped(times(4, "if (me + q < keys[0] + n / 2) s += x[me + q + j];"))
        assert self.ID in found(body, "tgl", groups=256, group=32, n=72)
        assert self.ID not in found(body, "tgl", groups=256, group=32, n=16)

    @pytest.mark.parametrize("target", VENDORS)
    def test_one_early_return_and_tests_of_data_are_none(self, found, target):
        body = "if (id >= n) return;" + looped(times(4, "if (x[id + j * n + q] > 0) s += keys[id + q * n];"))
        assert self.ID not in found(body, target)

    def test_robust_access_keeps_loads_apart_and_is_unfair(self, tmp_path):
        body = GATHER.format("s += x[at] * x[at + 3] - x[at + 1] * x[at + 2];")
        source = f'source = "{shader(tmp_path, "k", body).name}"'
        (case := tmp_path / "k.toml").write_text(
            f"format = 1\n[left]\n{source}\n[right]\n{source}\nrobust = true\n"
        )
        run = isatool.compare(case, target="dg2", run=False, out=tmp_path / "run")
        finding = run.findings[0]
        assert (finding.id, finding.side, finding.evidence.form) == (self.ID, "right", "robust access")
        assert "Unfair. Robust buffer access" in isatool.bug(run.folder, quick=True).text


class TestCheaperForms:
    def product(self, load):
        left, right = load.format("j * n + id / 16 * 4 + q"), load.format("j * n + id * 4 + q + 99")
        rows = times(4, f"a[q] = {left}; b[q] = {right};")
        step = rows + times(16, "c[q] += a[q / 4] * b[q % 4];")
        return looped(step, "float a[4], b[4], c[16] = {0};", "0") + times(16, "y[id + q * n] = c[q];")

    @pytest.mark.parametrize(
        ("target", "has_units"), [("bmg", True), ("navi31", True), ("mtl", False), ("navi21", False)]
    )
    def test_a_product_of_halves_needs_matrix_units_to_be_blamed(self, found, target, has_units):
        findings = found(self.product("vload_half({}, (global const half *)x)"), target)
        assert ("matrix-units-unused" in findings) == has_units

    def test_a_product_of_floats_is_not(self, found):
        assert "matrix-units-unused" not in found(self.product("x[{}]"), "sm_90")

    def test_a_cooperative_matrix_that_the_driver_emulates(self, monkeypatch, tmp_path):
        body = """#define TILE(type, rows, columns, use) coopmat<type, gl_ScopeSubgroup, rows, columns, use>
            TILE(float16_t, 8, 16, gl_MatrixUseA) a;
            TILE(float16_t, 16, 8, gl_MatrixUseB) b;
            TILE(float, 8, 8, gl_MatrixUseAccumulator) c;
            coopMatLoad(c, y, gl_WorkGroupID.x * 64, 8, 0);
            for (uint j = 0; j < n; j++) {
                coopMatLoad(a, x, (gl_WorkGroupID.x * n + j) * 64, 8, 0);
                coopMatLoad(b, x, m + j * 64, 8, 1);
                c = coopMatMulAdd(a, b, c);
            }
            coopMatStore(c, y, gl_WorkGroupID.x * 64, 8, 0);"""
        extensions = "KHR_cooperative_matrix", "KHR_memory_scope_semantics", HALVES
        source = shader(tmp_path, "k", body, *extensions)
        (tmp_path / "fast.s").write_text(isatool.dump(source, target="dg2").text)
        monkeypatch.setenv("INTEL_LOWER_DPAS", "1")
        (tmp_path / "slow.s").write_text(isatool.dump(source, target="dg2").text)
        finding = isatool.diff(tmp_path / "slow.s", tmp_path / "fast.s").findings[0]
        assert (finding.id, finding.side) == ("matrix-units-unused", "left")

    @pytest.mark.parametrize(("target", "has_pairs"), [("navi21", True), ("polaris10", False)])
    def test_halves_are_paired_only_where_the_gpu_can(self, found, target, has_pairs):
        enable = '_Pragma("OPENCL EXTENSION cl_khr_fp16 : enable") half a = v, b = x[0], c = v + 1;'
        findings = found(looped(times(8, "a = a * a + c; b = b * b + c;"), enable, "a + b"), target)
        assert ("unpacked-half" in findings) == has_pairs

    def test_rounded_products_and_their_near_misses(self, found):
        assert found(looped(times(8, "s = __fmul_rn(s, v) + 1;")), "sm_90")["unfused-mad"].pairs == 8
        assert "unfused-mad" not in found(looped(times(8, "v = v * s; s = v + 1;")), "sm_90")


class TestLoopOverhead:
    ID = "loop-overhead"

    @pytest.mark.parametrize("target", VENDORS)
    def test_a_loop_around_one_mad(self, found, target):
        assert self.ID in found(looped("s = s * v + 1;"), target)

    def test_a_long_body_a_search_and_a_remainder_are_none(self, found):
        search = "float s = x[id]; while (s < n) s = s * s + 1; y[id] = s;"
        unrolled = "float s = 0; for (int j = 0; j < n; j++) s = s * s + 1; y[id] = s;"
        for body in (looped(times(32, "s = s * v + 1;")), search, unrolled):
            assert self.ID not in found(body, "sm_90")

    def test_two_iterations_are_too_few(self, found):
        body = looped("s = s * v + 1;")
        assert self.ID not in found(body, "sm_90", groups=4096, n=2)
        assert found(body, "sm_90", groups=4096, n=200)[self.ID].iterations == 200


class TestExcessMoves:
    ID = "excess-moves"

    def test_conversions_there_and_back(self, found):
        assert found(looped(times(4, "v = (int)(v * s); s += v;")), "sm_90")[self.ID].form == "conversions"

    @pytest.mark.parametrize("target", ["navi21", "sm_90"])
    def test_a_window_that_is_shifted_and_one_that_is_worked_on(self, found, target):
        before = "float w[12];" + times(12, "w[q] = x[q * n + id];")
        shift = times(11, "w[q] = w[q + 1];") + "w[11] = x[j * n + id];"
        assert found(looped("s += w[0] * w[5];" + shift, before), target)[self.ID].form == "copies"
        assert self.ID not in found(looped(times(48, "s = s * w[q % 12] + v;") + shift, before), target)
