"""Edits to a kernel, as the real compilers build them: which ones `check` passes, and what a diff says."""

from pathlib import Path

import pytest

import isatool

pytestmark = pytest.mark.slow


SHADER = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X {{ float x[]; }};
layout(binding = 1) writeonly buffer Z {{ float z[]; }};
layout(push_constant) uniform C {{ uint n, m; }};
void main() {{ uint i = gl_GlobalInvocationID.x; float s = 0, t = 0; {} }}
"""
KERNEL = """kernel void k(global const float *restrict x, global float *restrict z, uint n, uint m) {{
  uint i = get_global_id(0); float s = 0, t = 0; {} }}
"""
STORE = "z[i] = s;"


def term(at="j", total="s", column="i"):
    return f"{total} += x[{column} + ({at}) * 4096] * x[{at}];"


def terms(count, first="j"):
    return "".join(term(f"{first} + {each}") for each in range(count))


def loop(bound, body=None, by=1, counter="j"):
    return f"for (uint {counter} = 0; {counter} < {bound}; {counter} += {by}) {{ {body or term()} }}"


PLAIN, PRODUCT = loop("n"), "s *= x[i + j * 64];"
SINES = loop(1024, "s += sin(x[j] * x[i + j]) * cos(x[i + 2 * j]);")
PAIR = term(column="2 * i") + term(total="t", column="2 * i + 1")
PAIR_STORE = "z[2 * i] = s; z[2 * i + 1] = t;"
# Before, after, and the true ratio where the listings show it.
REGRESSIONS = {
    "trips": (loop(256), loop(25600), 100),
    "a few more trips": (loop(256), loop(288), 1.125),
    "trips of a lesser loop": (loop(4096) + loop(256, PRODUCT), loop(4096) + loop(25600, PRODUCT), 6.6),
    "trips of an outer loop": (
        *(loop(each, loop("n", term("j + r")), counter="r") for each in (100, 1000)),
        10,
    ),
    "trips of an inner loop": (
        *(loop("n", loop(each, term("j + r"), counter="r")) for each in (100, 1000)),
        10,
    ),
    "a counted loop around": (PLAIN, loop(50, loop("n", term("j + r")), counter="r"), 50),
    "a counted loop inside": (PLAIN, loop("n", loop(100, term("j + r"), counter="r")), None),
    "all of it repeated": (
        PLAIN,
        loop(50, loop("n", term("j + r")) + "z[i + 64 * r] = s;", counter="r"),
        None,
    ),
    "a loop around": (PLAIN, loop("m", loop("n", term("j + r")), counter="r"), None),
    "more loops": (PLAIN, PLAIN + loop("n", PRODUCT) + loop("n", "s -= x[i + j * 32];"), None),
    "the same loop again": (PLAIN, PLAIN + loop("n", term("j + 5")), None),
    "a second loop that is no remainder": (loop("n", terms(4), 4), loop("n", terms(4), 4) + PLAIN, None),
    "a larger bound": (PLAIN, loop("4 * n"), None),
    "a smaller step": (loop("n", by=4), PLAIN, None),
    "a constant bound": (PLAIN, loop(25600), None),
    "twice the body": (PLAIN, loop("n", terms(2)), None),
    "code outside": (PLAIN, PLAIN + "s = sin(s) + x[i + 7];" * 40, None),
    "a loop that the guess hides": (
        SINES + loop("n", "s += x[i + j * 4096];"),
        SINES + loop("n", "s += x[(i + j * 4096) % (n * n * m) / m];"),
        None,
    ),
}
IMPROVEMENTS = {
    "unrolled": (PLAIN + STORE, loop("n", terms(4), 4) + STORE),
    "unrolled, with a smaller bound": (PLAIN + STORE, loop("n / 4", terms(4, "4 * j")) + STORE),
    "unrolled, with a remainder": (
        PLAIN + STORE,
        f"uint j = 0; for (; j + 4 <= n; j += 4) {{ {terms(4)} }} for (; j < n; j++) {term()} {STORE}",
    ),
    "unrolled, with a constant bound": (loop(256) + STORE, loop(256, terms(4), 4) + STORE),
    "a larger tile": (PLAIN + STORE, loop("n", PAIR) + PAIR_STORE),
    "a larger tile, with a constant bound": (loop(256) + STORE, loop(256, PAIR) + PAIR_STORE),
    "fewer trips": (loop(25600) + STORE, loop(256) + STORE),
    "a loop less": (PLAIN + loop("m", PRODUCT) + STORE, PLAIN + STORE),
    "one more multiplication": (PLAIN + STORE, PLAIN + "z[i] = 2 * s;"),
}


def checked(before, after, toolchain="mesa-25.0"):
    source, text = (Path("k.cl"), KERNEL) if toolchain.startswith("igc") else (Path("k.comp"), SHADER)
    source.write_text(text.format(before))
    isatool.check(source, save="b.toml", toolchains=toolchain, jobs=1)
    source.write_text(text.format(after))
    return isatool.check(baseline="b.toml", jobs=1).rows[0]


def diffed(before, after):
    for name, body in (("a.comp", before), ("b.comp", after)):
        Path(name).write_text(SHADER.format(body + STORE))
    return isatool.compare("a.comp", "b.comp", left="mesa-25.0", right="mesa-25.0", run=False)


@pytest.mark.parametrize("name", REGRESSIONS)
def test_a_regression_fails(name):
    before, after, ratio = REGRESSIONS[name]
    row = checked(before + STORE, after + STORE)
    assert [(each.limit, each.certain) for each in row.breaches] == [("cost", ratio is not None)]
    if ratio:
        assert row.core_ratio == pytest.approx((ratio, ratio), rel=0.05)


@pytest.mark.parametrize("name", IMPROVEMENTS)
def test_an_improvement_passes(name):
    assert checked(*IMPROVEMENTS[name]).breaches == []


def counting(header, store=STORE):
    return f"for (uint j = {header}) {{ {term()} }} {store}"


COUNTERS = [
    ("1; j < n; j *= 2", "1; j < n; j++"),
    ("n; j > 0; j >>= 1", "n; j > 0; j--"),
    ("0; j < n; j += m", "0; j < n; j++"),
    ("1; j < n; j *= 4", "1; j < n; j *= 2"),
    ("0; j < n; j += 4 * m", "0; j < n; j += m"),
    ("i; j < n; j += 64", "i; j < n; j++"),
]


@pytest.mark.parametrize("toolchain", ["mesa-25.0", "igc-latest"])
@pytest.mark.parametrize(("before", "after"), COUNTERS)
def test_another_counter_cannot_be_compared_and_the_same_one_can(before, after, toolchain):
    row = checked(counting(before), counting(after), toolchain)
    assert ([(each.limit, each.certain) for each in row.breaches], row.cost_ratio) == (
        [("cost", False)],
        None,
    )
    Path("b.toml").unlink()
    row = checked(counting(before), counting(before, "z[i + 1] = s;"), toolchain)
    assert (row.breaches, row.core_ratio) == ([], pytest.approx((1, 1), abs=0.05))


@pytest.mark.parametrize("headers", [COUNTERS[0], COUNTERS[-1], COUNTERS[-1][::-1]])
def test_a_diff_gives_no_ratio_that_the_counters_contradict(headers):
    diff = diffed(*(counting(each, "") for each in headers))
    assert (diff.gap, diff.unequal_ratio) == (None, None)


def test_a_larger_step_passes_without_a_figure():
    row = checked(*map(counting, COUNTERS[-1][::-1]))
    assert (row.verdict, row.cost_ratio) == ("passed", None)


def test_trips_are_counted_in_a_loop_that_igc_unrolls():
    row = checked(loop(2560) + STORE, loop(25600) + STORE, "igc-latest")
    assert row.core_ratio == pytest.approx((10, 10), rel=0.05)


def test_more_stores_in_a_longer_loop_are_a_tile_only_if_the_launch_shrinks(write):
    copy = loop("EACH", "z[i * EACH + j] = 2 * x[i * EACH + j];")
    write("k.comp", SHADER.format(copy))
    arrays = (
        'x = { type = "float32", shape = 65536 }\nz = { type = "float32", shape = 65536, expect = "2 * x" }'
    )

    def verdict(items, **how):
        tables = f'[right]\nsource = "k.comp"\n[launch]\nitems = {items}\n[arguments]\n{arrays}\nn = 0\nm = 0'
        write("k.toml", f"format = 1\n[parameters]\nEACH = {128 if 'save' in how else 256}\n{tables}")
        return isatool.check("k.toml", toolchains="mesa-25.0", run=False, **how).rows[0].verdict

    verdict(512, save="b.toml")
    assert (verdict(256, baseline="b.toml"), verdict(512, baseline="b.toml")) == ("passed", "failed")


def test_a_diff_gives_the_ratio_of_unequal_trips_and_names_them():
    diff = diffed(*REGRESSIONS["trips"][:2])
    assert (diff.gap, diff.unequal_ratio) == (None, pytest.approx((100, 100), rel=0.01))
    assert [(each.amount, each.other_amount) for each in diff.conclusion.loop_differences] == [(25_600, 256)]


@pytest.mark.parametrize("name", ["more loops", "a larger bound"])
def test_a_diff_gives_no_ratio_for_passes_that_it_cannot_know(name):
    diff = diffed(*REGRESSIONS[name][:2])
    assert (diff.gap, diff.unequal_ratio) == (None, None)


def test_a_diff_covers_the_loop_that_its_guess_hides_and_says_what_it_assumed():
    gap = diffed(*REGRESSIONS["a loop that the guess hides"][:2]).gap
    assert gap.ratio[1] > 1.2 > gap.core_ratio[1]
    assert "100 iterations" in gap.assumption
    assert diffed(loop(256), loop(256, terms(4), 4)).gap.assumption is None


@pytest.mark.parametrize(
    ("toolchain", "target", "block"),
    [
        ("mesa-25.0", "tgl", "layout(push_constant) uniform"),
        ("mesa-25.0", "tgl", "layout(binding = 2) uniform"),
        ("mesa-25.0", "tgl", "layout(binding = 2) buffer"),
        ("radv-25.0", "navi21", "layout(push_constant) uniform"),
        ("radv-25.0", "navi21", "layout(binding = 2) uniform"),
        ("igc-latest", "tgl", None),
        ("igc-latest", "dg2", None),
    ],
)
def test_a_bound_from_another_argument_does_not_pass(toolchain, target, block):
    source = Path("k.comp" if block else "k.cl")
    text = SHADER.replace("layout(push_constant) uniform", block) if block else KERNEL

    def verdict(bound):
        source.write_text(text.format(f"{loop(bound)} z[i] = 2 * s + (n - m);"))
        return isatool.check(baseline="b.toml", jobs=1).rows[0].verdict

    source.write_text(text.format(f"{PLAIN} z[i] = s + (n - m);"))
    isatool.check(source, save="b.toml", toolchains=toolchain, targets=target, jobs=1)
    assert [verdict("n"), verdict("m")] == ["passed", "failed"]


def test_sides_that_give_the_same_results_have_a_ratio(write):
    peak, more = loop("n", "s = max(s, x[i + j]);"), loop("m", "s = max(s, x[i + j]);")
    write("a.comp", SHADER.format(peak + STORE))
    write("b.comp", SHADER.format(peak + more + STORE))
    tables = "".join(
        f'[{side}]\nsource = "{name}.comp"\ntoolchain = "mesa-25.0"\n'
        for side, name in (("left", "a"), ("right", "b"))
    )
    arrays = 'x = { type = "float32", shape = 512 }\nz = { type = "float32", shape = 256, output = true }'
    write("k.toml", f"format = 1\n{tables}[launch]\nitems = 256\n[arguments]\n{arrays}\nn = 9\nm = 5")
    assert isatool.compare("k.toml", run=False).gap is None
    run = isatool.compare("k.toml", device="cpu")
    assert run.verified
    assert run.gap.emulated
    assert run.gap.ratio == pytest.approx(((9 + 5) / 9,) * 2, rel=0.2)
    assert isatool.diff(run.folder).gap.ratio == run.gap.ratio


def test_a_thread_count_says_when_the_listing_shows_no_workgroup():
    Path("k.comp").write_text(SHADER.format(PLAIN + STORE))
    listing = isatool.dump("k.comp", toolchain="mesa-25.0")
    bare = listing.text.rpartition("// isatool:")[0]
    loops = [isatool.inspect(each).programs[0].estimated.hot_loop for each in (listing.text, bare)]
    assert [each.knows_workgroup for each in loops] == [True, False]
