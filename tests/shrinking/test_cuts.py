"""What is cut where every test passes, which leaves only the guards to stop it."""

import re
from concurrent.futures import Future
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.case.build_options import BuildOptions
from isatool.case.variant import Variant
from isatool.shrinking.cuts import inlining
from isatool.shrinking.layout import laid_out
from isatool.shrinking.reducer import OutOfTime, Reducer
from isatool.shrinking.source import Source, applied


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")

    def parse(suffix, must_run=False):
        (path := folder / f"k{suffix}").touch()
        return lambda text: Source(text, Variant(path, b"", BuildOptions()), "k", must_run)

    return parse


@pytest.fixture(scope="module")
def reduced(parser):
    def reduce(text, holds, suffix=".cl", width=1, must_run=False, until=inf):
        def test(text):
            answer = Future()
            answer.set_result(bool(holds(text)) or None)
            return answer

        reducer = Reducer(laid_out(text), True, parser(suffix, must_run), test, width)
        reducer.run(until)
        return reducer.best[0]

    return reduce


def keeping(*parts):
    return lambda text: all(part in text for part in parts)


KERNEL = """
typedef struct { float a; float b; } Pair;
float unused(float x) { return x; }
float scaled(float x, int n) { float t = x * 2; return t + n; }
kernel void other(global float *y) { y[0] = unused(1); }
kernel void k(global float *y, global const float *x, int n, int spare) {
  const int STEP = 2 * 2;
  int i = get_global_id(0), j = 0;
  float t = x[i], noise = 0;
  #pragma unroll 2
  for (int r = 0; r < n; r += STEP) {
    if (r > 3) { t += sin(scaled(x[r + j], n)); } else { noise += 1; }
  }
  y[i] = t;
}
"""


def test_all_goes_that_the_goal_does_not_need(reduced):
    assert reduced(KERNEL, keeping("t += sin(", "y[i] = t", "for (")) == laid_out(
        """kernel void k(global float *y, int n) { int i = get_global_id(0);
        float t = 0; for (int r = 0; r < n; r += 4) t += sin(n); y[i] = t; }"""
    )


@pytest.mark.parametrize("width", [2, 5])
def test_the_result_does_not_depend_on_how_many_tests_run_at_once(reduced, width):
    def holds(text):
        return "sin(" in text and len(text) % 3

    assert reduced(KERNEL, holds, width=width) == reduced(KERNEL, holds)


def test_the_time_limit_ends_it(reduced):
    with pytest.raises(OutOfTime):
        reduced(KERNEL, keeping("sin("), until=0)


def test_a_private_array_that_is_read_stays_filled(reduced):
    text = """kernel void k(global int *y, int n) {
    int v[8]; for (int i = 0; i < 8; i++) v[i] = y[i]; y[0] = v[n]; }"""
    assert re.search(r"for \(int i = 0; i < 8; i\+\+\) v\[i\] =", reduced(text, keeping("v[n]")))


def test_local_memory_keeps_a_store_even_behind_a_call_and_keeps_its_barrier(reduced):
    text = """shared int tile[8]; layout(binding = 0) buffer Y { int y[]; };
    void fill(int at) { if (at > 9) return; tile[at] = 3; }
    void main() { fill(0); fill(1); barrier(); barrier(); y[0] = tile[y[1]]; }"""
    found = reduced(text, keeping("y[0] = tile["), ".comp")
    assert re.search(r"tile\[\w+\] = 3;\s+barrier\(\);\s+y\[0\]", found)


@pytest.mark.parametrize(
    ("loop", "needed"),
    [
        ("while (i < n) { y[i] = 1; i++; }", "i++"),
        ("for (;;) { y[i] = 1; if (y[n]) break; }", "break"),
        ("int step = n + 2; for (; i < n; i += step) y[i] = 1;", "i += 1"),
    ],
)
def test_a_loop_still_ends(reduced, loop, needed):
    text = f"kernel void k(global int *y, int n) {{ int i = 0; {loop} }}"
    assert needed in reduced(text, lambda text: re.search(r"(?s)(while|for) \(.*y\[\w+\] = 1", text))


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("y[0] = y[1] >> (y[2] & 31);", "& 31"),
        ("uint n = y[2]; n &= 31; y[0] = y[1] >> n;", "n &= 31"),
        ("uint n = min(y[2], 31); y[0] = y[1] >> n;", "min("),
        ("uint n = y[2]; if (n < 32) y[0] = y[1] >> n;", "n < 32"),
        ("uint n = y[2]; if (n > 31) return; y[0] = y[1] >> n;", "n > 31"),
        ("uint n = y[2]; y[0] = n < 32 ? y[1] >> n : 0;", "n < 32"),
    ],
)
def test_a_kernel_that_must_run_keeps_what_bounds_a_shift(reduced, code, needed):
    text = f"kernel void k(global uint *y) {{ {code} }}"
    assert needed in reduced(text, keeping("y[1] >>"), must_run=True)
    assert needed not in reduced(text, keeping("y[1] >>"))


def test_an_inlined_function_captures_no_name(parser):
    text = "int f(int a, int b) { int t = a; a += b; return t * a; }\nkernel void k(global int *y) {"
    source = parser(".cl")(laid_out(f"{text} int t = y[0], a = 2; y[1] = f(t, a) + t; }}"))
    (cut,) = inlining.functions(source)
    assert "int a2 = t; int t2 = a2; a2 += a; y[1] = (t2 * a2) + t;" in " ".join(
        applied(source.text, cut).split()
    )


def test_a_removed_parameter_of_hlsl_leaves_the_others_semantics(reduced):
    text = """RWStructuredBuffer<uint> y; cbuffer P : register(b0) { uint n; uint m; };
    [numthreads(8, 1, 1)] void k(uint3 id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    y[id.x] = n; }"""
    found = reduced(text, keeping("y[id.x] = n"), ".hlsl")
    assert "void k(uint3 id : SV_DispatchThreadID) {" in found
    assert " m;" not in found


EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "0", "1", "2", "7"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+ - * & | ^".split()), inner)  # noqa: SIM905
        | st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner)
    ),
    max_leaves=10,
)


@given(EXPRESSIONS)
def test_tidying_changes_no_value(parser, expression):
    text = laid_out(f"kernel void k(global int *y, int a, int b) {{ y[0] = {expression}; }}")
    reducer = Reducer(text, True, parser(".cl"), None, 1)
    reducer._until = inf
    tidied = " ".join(re.search(r"y\[0\] =([^;]*)", reducer._tidied())[1].split())
    for values in ({"a": 13, "b": 101}, {"a": -6, "b": 0}):
        assert eval(tidied, values) == eval(expression, values)
