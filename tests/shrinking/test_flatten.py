"""The flattened text is what a real preprocessor gives, and its layout loses no token."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from isatool.base.errors import CompileError
from isatool.case.build_options import BuildOptions
from isatool.case.load import bare_case
from isatool.case.variant import Variant, read_variant
from isatool.languages.glsl.front_end import request_for, run_shaderc
from isatool.shrinking.flatten import flattened
from isatool.shrinking.layout import COLUMNS, laid_out
from isatool.shrinking.subject import Subject, self_contained_text
from isatool.shrinking.tokens import lines_of


def tokens(text):
    return [token.text for line in lines_of(text) for token in line]


def defines_nothing(text):
    return "isatool_says_nothing_more"


def flat(tmp_path, text, **options):
    (source := tmp_path / "k.cl").write_text(text)
    return flattened(read_variant(source, BuildOptions(**options)), defines_nothing)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#define F(x) F(x + 1)\nF(F(2))", "F(F(2 + 1) + 1)"),
        (
            "#define JOIN(a, b) a##b\n#define N 4\n#define V(n) JOIN(float, n)\nV(N) JOIN(x, N) JOIN(, y)",
            "float4 xN y",
        ),
        ('#define S(x) #x\nS(a  "b")', r'"a \"b\""'),
        ("#define P(f, ...) p(f, ##__VA_ARGS__)\nP(1) P(1, (2, 3), 4)", "p(1) p(1, (2, 3), 4)"),
        ("#define M -1\n#define G() 2\n-M G G()", "- -1 G 2"),
        ("#define F(a, b) a b\nF(1,\n#ifdef X\n2\n#else\n3\n#endif\n)", "1 3"),
        ("#define A 1 /* over\n lines */ + \\\n 2\nA // A\n#undef A\nA", "1 + 2 A"),
        ("#if 0\n#if 1\nx\n#else\ny\n#endif\n#elif 2 > 1 && !defined Q\nz\n#else\nw\n#endif", "z"),
        ("#define N 4\n#pragma unroll N\nfor (;;) 1e-5f;", "#pragma unroll 4\nfor (;;) 1e-5f;"),
    ],
)
def test_macros_expand_as_in_c(tmp_path, text, expected):
    assert tokens(flat(tmp_path, text)) == tokens(expected)


def test_includes_are_read_anew_each_time_and_the_compilers_own_stay(tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/each.h").write_bytes("T x;\r\n".encode("utf-16"))
    (tmp_path / "once.h").write_text("#pragma once\nint once;")
    (tmp_path / "forced.h").write_text("#define T int")
    text = '#include <cuda_fp16.h>\n#include "once.h"\n#include "once.h"\n#include EACH\n'
    text += "#undef T\n#define T float\n#include <each.h>\n"
    options = {"include_dirs": tmp_path / "inc", "cl_options": "-include forced.h -DEACH=<each.h>"}
    assert flat(tmp_path, text, **options) == "#include <cuda_fp16.h>\nint once;\nint x;\nfloat x;\n"


def test_a_parameters_name_that_the_source_takes_over_stays_undefined(tmp_path):
    assert (
        flat(tmp_path, "int a = N;\n#undef N\nint N;", defines={"N": 3}) == "#undef N\nint a = 3;\nint N;\n"
    )


WORDS = st.sampled_from(["A", "B", "C", "F(A)", "F(F(x))", "G(B, (x, 1))", "x", "1", "+", "-"])
PHRASES = st.lists(WORDS, min_size=1, max_size=4).map(" ".join)
CONDITIONS = st.sampled_from(["defined A", "!defined(B)", "N > 2", "defined(C) || N == 1", "(N & 1) != 0"])
LINES = st.recursive(
    PHRASES
    | st.builds(
        "#undef {0}\n#define {0} {1}".format, st.sampled_from("ABC"), PHRASES.filter(lambda t: "(" not in t)
    )
    | st.builds("#undef {}".format, st.sampled_from("ABC"))
    | st.builds("#undef N\n#define N {}".format, st.integers(0, 4)),
    lambda inner: (
        st.builds("{}\n{}".format, inner, inner)
        | st.builds(
            "#if {}\n{}\n#elif {}\n{}\n#else\n{}\n#endif".format, CONDITIONS, inner, CONDITIONS, inner, inner
        )
    ),
)


@given(LINES)
def test_it_agrees_with_shadercs_preprocessor(tmp_path_factory, lines):
    text = f"#version 450\n#define N 3\n#define F(p) (p * p)\n#define G(p, q) F(q) - p\n{lines}\n"
    variant = Variant(tmp_path_factory.getbasetemp() / "k.comp", text.encode(), BuildOptions())
    try:
        theirs = run_shaderc(request_for(variant)._replace(only_preprocess=True), variant, 60)[0].decode()
    except CompileError:
        assume(False)
    assert tokens(flattened(variant, defines_nothing)) == tokens(theirs)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "toolchain", "target"),
    [
        ("k.cl", "kernel void k(global int *y) {{ y[0] = {}; }}", "igc-1.0", "tgl"),
        ("k.cu", "__global__ void k(int *y) {{ y[0] = {}; }}", "system", "sm_90"),
        (
            "k.comp",
            "#version 450\nlayout(binding = 0) buffer Y {{ int y; }};\nvoid main() {{ y = {}; }}",
            "mesa-22.3",
            "tgl",
        ),
    ],
)
def test_the_compiler_is_asked_about_its_own_macros(tmp_path, name, text, toolchain, target):
    known = "defined(cl_intel_subgroups) || __CUDA_ARCH__ >= 900 || defined(GL_EXT_control_flow_attributes)"
    arms = f"\n#if __CUDA_ARCH__ > 900 || defined(NOBODYS)\n11\n#elif {known}\n22\n#else\n33\n#endif\n"
    (source := tmp_path / name).write_text(text.format(arms))
    found = self_contained_text(Subject(bare_case(source, source), "right", toolchain, target, 60))
    assert "= 22;" in found


STATEMENTS = st.recursive(
    st.sampled_from(
        ["x = a - -b;", "f(a, b);", ";", "int v[2] = {1, 2};", f"y = {' + '.join(['long_name'] * 30)};"]
    ),
    lambda inner: st.one_of(
        st.builds(form.format, inner, inner)
        for form in (
            "{} {}",
            "{{ {} {} }}",
            "if (a) {{ {} }} else {{ {} }}",
            "\n#pragma unroll\nfor (int i = 0; i < 4; i++) if (b) {{ {} }} {}",
            "do {{ {} }} while (a); {}",
        )
    ),
    max_leaves=8,
)


@given(STATEMENTS)
def test_the_layout_keeps_every_token_and_is_stable(body):
    text = f"struct S {{ int a; int b; }};\nvoid main() {{ {body} }}"
    laid = laid_out(text)
    assert tokens(laid) == tokens(text)
    assert laid_out(laid) == laid
    assert max(map(len, laid.splitlines())) <= COLUMNS
    assert all(line.strip() == "#pragma unroll" for line in laid.splitlines() if "#" in line)
