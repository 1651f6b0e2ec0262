"""An edit that assumes nothing must be right for every input, so each is kept from its near misses."""

import pytest

from isatool.case.variant import variant_of
from isatool.compilers.offline import compile_offline
from isatool.compilers.targets import INTEL, NVIDIA
from isatool.languages.protocol import front_end_of
from isatool.languages.spirv.module import Op
from isatool.results.finding import Finding
from isatool.tuning.edits import pad_local
from isatool.tuning.edits.protocol import Edit, applied
from isatool.tuning.spirv.code import Code
from isatool.tuning.syntax.directives import hint_support
from isatool.tuning.syntax.loops import counter_of, loops_of
from isatool.tuning.syntax.unrolling import unrolled
from tests.tuning.kernels import Sample, text_of

pytestmark = pytest.mark.slow

CONFLICTS = [Finding(id="local-bank-conflicts", lines=[])]
ADD = "sum = 0.5f * sum + x[i & 1023];"
SHARED = {"comp": "shared", "hlsl": "groupshared", "cl": "local", "cu": "__shared__"}
BARRIERS = {
    "comp": "barrier();",
    "hlsl": "GroupMemoryBarrierWithGroupSync();",
    "cl": "barrier(CLK_LOCAL_MEM_FENCE);",
    "cu": "__syncthreads();",
}


@pytest.fixture
def sample(tmp_path):
    def make(suffix, body, top="", bottom="", **options):
        """`spv` gives the module of the GLSL kernel."""
        source = tmp_path / f"k.{suffix.replace('spv', 'comp')}"
        source.write_text(text_of(source.suffix[1:], body, top, bottom))
        if suffix == "spv":
            module = front_end_of(source).spirv_of(Sample(source).draft.variant, 60)
            (source := tmp_path / "k.spv").write_bytes(module)
        return Sample(source, **options)

    return make


def with_tile(sample, suffix, shape, body, top="", **options):
    language = suffix.replace("spv", "comp")
    tile, body = f"{SHARED[language]} float tile{shape};", body.replace("BARRIER", BARRIERS[language])
    is_global = language in ("comp", "hlsl")
    parts = (body, f"{tile}\n{top}") if is_global else (f"{tile}\n  {body}", top)
    return sample(suffix, *parts, findings=CONFLICTS, **options)


# Each lane has other ends and steps, so one launch has every remainder, and loops that never start.
COUNTED_LOOPS = f"""
  int few = id % 23 - 3, step = id % 5 + 1, top = 2147483647 - step, low = -2147483647 + step;
  uint last = 4294967295u, stride = step, count = id % 23;
  for (int i = 0; i < few; i++) {ADD}
  for (int i = -7; i <= few; i += step) {ADD}
  for (int i = few; i > -9; i -= 3) {ADD}
  for (int i = n; i >= few; --i) {{ if (i % 3 == 0) continue; {ADD} }}
  for (int i = top - id % 29; i < top; i += step) {ADD}
  for (int i = low + id % 29; i >= low; i -= step) {ADD}
  for (int i = low; i < 1000000000; i += 200000000) {ADD}
  for (uint i = last - count; i < last; i++) {ADD}
  for (uint i = count; i > 0u; i--) {ADD}
  for (uint i = count - 5u; i < 19u; i += stride) {ADD}
  for (int i = few; i < count; i++) {ADD}
  if (id % 2 == 0) for (int i = 0; i < few; i++) {ADD} else sum += 1.0f;
  for (int i = 0, end = few * 2; i < min(end, n); i++) {{
#if 1
    switch (i & 1) {{ case 0: sum += 1.0f; break; default: break; }}
#endif
    while (true) {{ {ADD} break; }}
  }}
  int i;
  for (i = 1; i < few; i += 2) {ADD}
  sum += i;
"""


@pytest.mark.parametrize("suffix", ["cl", "comp", "hlsl"])
def test_an_unrolled_loop_makes_the_same_passes(sample, suffix):
    made = sample(suffix, COUNTED_LOOPS)
    loops = [*loops_of(made.subject.kernel)]
    splices = [unrolled(each, counter_of(each), 4) for each in loops]
    assert len(splices) == COUNTED_LOOPS.count("for (")
    edit = Edit(
        id="unroll", label="all", slot="all", splices=(*hint_support(made.subject.kernel.source), *splices)
    )
    assert made.check(edit).verified


UNCOUNTED = {
    "break": (f"for (int i = 0; i < n; i++) {{ if (sum > 2.0f) break; {ADD} }}",),
    "counter changed": (f"for (int i = 0; i < n; i++) {{ {ADD} if (sum > 2.0f) i++; }}",),
    "bound changed": (f"int m = n; for (int i = 0; i < m; i++) {{ {ADD} if (sum > 2.0f) (m)--; }}",),
    "step changed": (f"int s = 1; for (int i = 0; i < n; i += s) {{ {ADD} s += 1; }}",),
    "bound in memory": (f"for (int i = 0; i < z[0]; i++) {{ {ADD} z[0] -= 1.0f; }}",),
    "float bound": (f"float m = n + 0.5f; for (int i = 0; i < m; i++) {ADD}",),
    "float literal": (f"for (int i = 0; i < n + .5; i++) {ADD}",),
    "float counter": ("for (float i = 0; i < n; i++) sum += i;",),
    "bound has the counter": (f"for (int i = 0; i < n - i; i++) {ADD}",),
    "unequal": (f"for (int i = 0; i != n; i += 2) {ADD}",),
    "wrong way": (f"for (uint i = n; i < n + 1; i--) {ADD}",),
    "macro breaks": (f"for (int i = 0; i < n; i++) {{ {ADD} STOP; }}", "#define STOP if (sum > 2.0f) break"),
    "macro counts": (f"for (int i = 0; i < n; i++) {{ {ADD} NEXT(i); }}", "#define NEXT(v) v += 2"),
    "macro has two statements": (
        "for (int i = 0; i < n; i++) TWICE(x[i & 1023]);",
        "#define TWICE(v) sum += v; sum *= 0.5f",
    ),
    "macro is looser": (f"for (int i = 0; i < END; i++) {ADD}", "#define END n && sum < 2.0f"),
    "macro is redefined": (
        f"int m = n; for (int i = 0; i < END; i++) {{ {ADD} m -= 1; }}",
        "#define END m",
        "#undef END\n#define END 100",
    ),
    "macro is undefined": (
        f"int m = n; for (int i = 0; i < end; i++) {{ {ADD} m -= 1; }}",
        "const int end = 100;\n#define end m",
        "#undef end",
    ),
    "macro hides min": (
        f"int m = n; for (int i = 0; i < min(n, 99); i++) {{ {ADD} m -= 1; }}",
        "#undef min\n#define min(a, b) (a < m ? a : m)",
    ),
    "another arm breaks": (f"for (int i = 0; i < n; i++) {{\n#ifdef EARLY\nbreak;\n#endif\n{ADD} }}",),
}
UNCOUNTED_IN = {
    "comp": {
        "out parameter": (
            f"for (int i = 0; i < n; i++) {{ {ADD} next(i); }}",
            "void next(inout int v) { v++; }",
        ),
        "global bound": (
            f"for (int i = 0; i < m; i++) {{ {ADD} less(); }}",
            "int m = 99; void less() { m--; }",
        ),
        "built-in writes": (f"for (int i = 0; i < n; i++) {{ {ADD} frexp(sum, i); }}",),
    },
    "cl": {
        "pointer": (f"int m = n, *p = &m; for (int i = 0; i < m; i++) {{ {ADD} *p -= 1; }}",),
        "narrow counter": (f"for (uchar i = 250; i < n; i++) {ADD}",),
    },
    "cu": {
        "reference": (f"int m = n; int &r = m; for (int i = 0; i < m; i++) {{ {ADD} r--; }}",),
        "auto reference": (f"int m = n; auto &&r{{m}}; for (int i = 0; i < m; i++) {{ {ADD} r--; }}",),
        "bound in parentheses": (f"int m = n; int &r(m); for (int i = 0; i < m; i++) {{ {ADD} r--; }}",),
        "lambda": (f"int m = n; auto f = [&] {{ m--; }}; for (int i = 0; i < m; i++) {{ {ADD} f(); }}",),
        "late capture": (
            f"int m = n; auto f = [n, &m] {{ m -= n; }}; for (int i = 0; i < m; i++) {{ {ADD} f(); }}",
        ),
        "reference type": (
            f"for (int i = 0; i < n; i++) {{ {ADD} next(i); }}",
            "typedef int &Ref;\n__device__ void next(Ref v) { v++; }",
        ),
        "shuffle": ("for (int i = lid; i < n; i += 32) sum += __shfl_xor_sync(__activemask(), sum, 1);",),
    },
}


@pytest.mark.parametrize(
    ("suffix", "parts"),
    [
        *(pytest.param("comp", parts, id=name) for name, parts in UNCOUNTED.items()),
        *(
            pytest.param(suffix, parts, id=name)
            for suffix, shapes in UNCOUNTED_IN.items()
            for name, parts in shapes.items()
        ),
    ],
)
def test_a_loop_whose_passes_cannot_be_counted_is_not_rewritten(sample, suffix, parts):
    made = sample(suffix, *parts)
    assert [*loops_of(made.subject.kernel)]
    assert made.edits("unroll", "load-ahead") == []


@pytest.mark.parametrize("suffix", ["comp", "cl", "cu"])
def test_loads_move_ahead_with_no_assumption_only_past_no_store(sample, suffix):
    plain = sample(suffix, "for (int i = 0; i < n; i++) { int at = id + i; sum = 0.5f * sum + x[at]; }")
    assert {each.assumes for each in plain.edits("load-ahead")} == {None}
    assert suffix == "cu" or plain.check(plain.edits("load-ahead")[0]).verified
    storing = "for (int i = 0; i < n; i++) z[id * 8 + (i & 7) + 1] = x[id * 8 + (i & 7)];"
    assert all(each.assumes and not each.contradicted for each in sample(suffix, storing).edits("load-ahead"))
    aliased = sample(suffix, storing, mapping='z = "x"').edits("load-ahead", "restrict")
    assert {each.id for each in aliased if each.contradicted} == {"load-ahead", "restrict"}


@pytest.mark.parametrize(
    "parts",
    [
        ("if (i < 9) sum += x[i];",),
        ("sum += i < 9 ? x[i] : 0.0f;",),
        ("if (i >= 9) continue; sum += x[i];",),
        ("if (i >= 9) return; sum += x[i];",),
        ("at += 2; sum += x[at];",),
        ("int j = i; j *= 2; sum += x[j];",),
        ("int j = at++; sum += x[j];",),
        ("sum += x[int(sum)];",),
        ("SOME sum = x[i];", "#define SOME if (i < 9)"),
        ("SKIP; sum += x[i];", "#define SKIP if (n < 9) continue"),
    ],
    ids=lambda parts: " ".join(parts),
)
def test_a_load_that_a_pass_may_skip_or_move_is_not_made_ahead(sample, parts):
    made = sample("comp", f"int at = 0; for (int i = 0; i < n; i++) {{ {parts[0]} }}", *parts[1:])
    assert made.edits("load-ahead") == []


@pytest.mark.parametrize("suffix", ["comp", "spv"])
def test_readonly_assumes_that_nothing_written_overlaps(sample, suffix):
    body = "z[id] = 2.0f; sum = x[id];"
    (apart,), (aliased,) = (sample(suffix, body, mapping=each).edits("readonly") for each in ("", 'z = "x"'))
    assert (apart.assumes, apart.contradicted) == ("nothing that is written overlaps x", None)
    assert "overlapping memory" in aliased.contradicted


@pytest.mark.parametrize("suffix", ["cl", "comp", "hlsl", "spv"])
@pytest.mark.parametrize(
    ("shape", "body"),
    [
        ("[8][8]", "tile[lid / 8][lid % 8] = x[id]; BARRIER sum = tile[lid % 8][lid / 8];"),
        ("[32 + 32]", "tile[lid] = x[id]; BARRIER sum = tile[lid * 5 & 63] + tile[n];"),
    ],
)
def test_a_padded_array_holds_the_same_values(sample, suffix, shape, body):
    made = with_tile(sample, suffix, shape, body)
    (padding,) = made.edits("pad-local")
    assert made.check(padding, *made.edits("constant-scalar")).verified


@pytest.mark.parametrize(
    ("suffix", "body", "top"),
    [
        *(
            (suffix, "tile[0][lid] = x[id]; BARRIER sum = tile[lid % 8][lid / 8];", "")
            for suffix in ("cl", "comp", "spv")
        ),
        ("cl", "((local float *)tile)[lid] = x[id]; BARRIER sum = tile[lid % 8][lid / 8];", ""),
        ("cl", "(&tile[1][0])[lid - 8] = x[id]; BARRIER sum = tile[lid % 8][lid / 8];", ""),
        (
            "cl",
            "put(tile[1], lid); BARRIER sum = tile[lid % 8][1];",
            "void put(local float *p, int i) { p[i] = i; }",
        ),
        ("cl", "tile[lid % 8][1] = x[id]; BARRIER sum = sizeof(tile) + tile[1][1];", ""),
        ("cl", "AT(lid) = x[id]; BARRIER sum = tile[lid % 8][1];", "#define AT(i) tile[0][i]"),
        ("comp", "tile[lid % 8][1] = x[id]; BARRIER sum = tile[1].length();", ""),
        ("cu", "float &first = tile[1][0]; (&first)[lid] = x[id]; BARRIER sum = tile[lid % 8][1];", ""),
    ],
)
def test_an_array_whose_layout_can_be_seen_is_not_padded(sample, suffix, body, top):
    assert with_tile(sample, suffix, "[8][8]", body, top).edits("pad-local") == []


def test_an_array_that_the_host_sizes_is_not_padded(sample):
    body = "extern __shared__ float tile[][8]; tile[lid][1] = x[id]; sum = tile[lid][1];"
    made = sample("cu", body, findings=CONFLICTS)
    assert [*pad_local.propose(made.subject)] == []


@pytest.mark.parametrize("suffix", ["cl", "comp", "hlsl", "spv"])
def test_a_kernel_that_knows_only_its_global_id_takes_another_workgroup(sample, suffix):
    made = sample(suffix, "sum = x[id] + lid;")
    edits = made.edits("workgroup-size")
    assert all(each.assumes and each.host_change for each in edits)
    assert made.check(edits[0]).verified


@pytest.mark.parametrize(
    ("suffix", "body", "top"),
    [
        ("cl", "sum = get_local_size(0);", ""),
        ("cl", "sum = width();", "int width() { return get_global_size(0) / get_num_groups(0); }"),
        ("cl", "sum = ID(local);", "#define ID(kind) get_##kind##_id(0)"),
        ("comp", "sum = gl_WorkGroupSize.x;", ""),
        ("comp", "sum = gl_LocalInvocationIndex;", ""),
        ("spv", "sum = gl_NumWorkGroups.x;", ""),
        ("cu", "sum = blockDim.x;", ""),
    ],
)
def test_a_kernel_that_sees_its_workgroup_keeps_it(sample, suffix, body, top):
    assert sample(suffix, body, top).edits("workgroup-size") == []


@pytest.mark.parametrize(
    ("suffix", "body", "top", "assumes"),
    [
        ("comp", "sum = x[id];", "", False),
        ("spv", "sum = x[id];", "", False),
        ("cl", "sum = x[id];", "", False),
        (
            "spv",
            "t[lid] = x[id]; memoryBarrierShared(); barrier(); sum = t[1];",
            "shared float t[64];",
            False,
        ),
        ("spv", "t[lid] = x[id]; sum = t[lid ^ 1];", "shared float t[64];", True),
        ("spv", "sum = gl_SubgroupSize;", "#extension GL_KHR_shader_subgroup_basic : require", True),
        *(
            (suffix, "t[lid] = x[id]; memoryBarrierShared(); sum = t[lid ^ 1];", "shared float t[64];", True)
            for suffix in ("comp", "spv")
        ),
        ("cl", "volatile local float t[64]; t[lid] = x[id]; sum = t[lid ^ 1];", "", True),
        (
            "cl",
            "local float t[64]; t[lid] = x[id]; mem_fence(CLK_LOCAL_MEM_FENCE); sum = t[lid ^ 1];",
            "",
            True,
        ),
    ],
)
def test_a_new_simd_width_is_an_assumption_where_lanes_may_run_in_step(sample, suffix, body, top, assumes):
    edits = sample(suffix, body, top, vendor=INTEL, widths=(8, 16)).edits("simd-width")
    assert [bool(each.assumes) for each in edits] == [assumes] * 2


WHOLE = "for (int i = 0; i < n; i++) sum += 0.25 * x[(WIDE)id * 4 + i % n]; z[id] = sum;"
KINDS = {
    "cl": "constant-scalar fast-math load-ahead narrow-index narrow-literal register-limit restrict",
    "cu": "constant-scalar fast-math load-ahead narrow-index narrow-literal register-limit restrict",
    "comp": "constant-scalar device-address load-ahead readonly restrict",
    "hlsl": "constant-scalar unroll",
    "spv": "constant-scalar device-address loop-control readonly restrict",
}


@pytest.mark.parametrize("suffix", KINDS)
def test_edits_of_every_kind_apply_together(sample, suffix):
    """No CPU driver runs CUDA, or takes NVIDIA's register limit."""
    made = sample(suffix, WHOLE.replace("(WIDE)", "(size_t)" * (suffix in ("cl", "cu"))))
    edits = [made.edits(kind)[0] for kind in KINDS[suffix].split()]
    if suffix == "cu":
        edited = applied(made.draft, edits)
        (file := made.case.path.with_name("edited.cu")).write_bytes(variant_of(edited).content)
        assert (
            "DFMA" in compile_offline(made.draft.side.source, made.draft.side.options, "system", "sm_90").text
        )
        assert "DFMA" not in compile_offline(file, edited.options, "system", "sm_90").text
    else:
        assert made.check(*(each for each in edits if each.id != "register-limit")).verified


BYTES = "#extension GL_EXT_shader_explicit_arithmetic_types : require"


@pytest.mark.parametrize("suffix", ["comp", "spv"])
def test_every_byte_becomes_the_same_float_by_way_of_a_half(sample, suffix):
    top = f"{BYTES}\nvec4 withSign(int word) {{ return vec4(unpack8(word)); }}"
    body = """uint word = uint(id) * 0x01030507u;
  sum = dot(vec4(unpack8(word)), vec4(1, 3, 5, 7)) + dot(withSign(int(word)), vec4(11, 13, 17, 19));"""
    made = sample(suffix, body, top)
    (edit,) = made.edits("byte-conversion")
    assert edit.assumes is None
    assert made.check(edit).verified
    side = applied(made.draft, [edit])
    code = Code(front_end_of(side.source).spirv_of(variant_of(side), 60))
    assert sum(each.op == Op.BITWISE_XOR for each in code.instructions) == 2


@pytest.mark.parametrize(
    ("suffix", "body", "vendor"),
    [
        ("comp", "sum = vec4(unpack8(id) * n).x;", NVIDIA),
        ("comp", "sum = vec3(unpack8(id).xy, n).z;", NVIDIA),
        ("spv", "sum = sqrt(dot(vec4(ivec4(id, n, lid, 2)), vec4(f16vec4(unpack8(id)))));", NVIDIA),
        ("comp", "sum = vec4(unpack8(id)\n#ifdef TWICE\n * 2\n#endif\n).x;", NVIDIA),
        ("comp", "sum = vec4(unpack8(id)).x;", INTEL),
    ],
)
def test_any_other_form_keeps_its_conversion(sample, suffix, body, vendor):
    assert sample(suffix, body, BYTES, vendor=vendor).edits("byte-conversion") == []


def test_the_loop_round_a_call_comes_before_one_that_its_author_unrolls_whole(sample):
    top = "float row(int at, int rows) { float s = 0.0;\n#pragma unroll\n"
    top += "for (int r = 0; r < rows; r++) s += x[at + r] * z[r] + x[r]; return s; }"
    made = sample("comp", "for (int i = lid; i < n; i += 64) sum += row(i, 2);", top)
    assert [each.loop.function.name for each in made.subject.loops.long] == ["main", "row"]
