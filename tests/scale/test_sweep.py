import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import asdict

import isatool
from isatool.case import host_memory
from isatool.case.load import load_case
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.report.view.sheets.sweep import sheet_of_sweep
from isatool.results.sweep import SweepRow
from isatool.toolchain import components
from isatool.toolchain.resolve import resolve
from isatool.workflows.sweep.axes import MOST_POINTS, values_of
from isatool.workflows.sweep.cliffs import find_cliffs
from isatool.workflows.sweep.points import Point

pytestmark = pytest.mark.slow


def best_of(result):
    (best,) = result.summary.best
    return best, result.rows[best.row]


def test_the_matmul_leaves_the_fallback_scheduler_and_the_edit_gives_that_build(cli, write):
    done = cli(
        "sweep", "matmul", "-D", "ROWS=7..12", "-D", "N=192", "--target", "tgl", "--json", "--out", "run"
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    rows, (best,) = result["rows"], result["summary"]["best"]
    named, current = rows[best["row"]], rows[best["reference"]]
    assert [row["setting"]["ROWS"] for row in rows if row["asked"]] == [str(n) for n in range(7, 13)]
    assert (current["setting"]["ROWS"], current["reported"]["scheduler"]) == ("8", "lifo")
    assert (named["reported"]["scheduler"], named["verified"]) == ("top-down", True)
    assert named["cost_ratio"][1] < 0.9
    steps = [
        (rows[cliff["after"]]["label"], rows[cliff["before"]]["reported"]["scheduler"], cliff["direction"])
        for cliff in result["summary"]["cliffs"]
    ]
    assert ("ROWS=8", "none", "worse") in steps
    assert {file.name for file in Path("run").iterdir()} == {
        "checksums.json",
        "run.json",
        "report.html",
        "rows.csv",
    }

    (edit,) = best["edits"]
    lines = Path(edit["file"]).read_text().replace('"../', f'"{Path(edit["file"]).parent}/../').split("\n")
    lines.insert(edit["line"], edit["after"])
    side = load_case(write("edited.toml", "\n".join(lines))).right
    listing = isatool.dump(side.source, target="tgl", toolchain=side.toolchain, options=side.options)
    assert "top-down" in listing.text


def test_a_setting_that_is_wrong_is_never_best():
    result = isatool.sweep("matmul", defines={"ROWS": [8, 9], "N": 192}, simd="auto", targets="tgl")
    best, named = best_of(result)
    (wrong,) = (result.rows[index] for index in best.passed_over)
    assert (wrong.label, wrong.status, wrong.verified) == ("ROWS=9", "wrong", False)
    assert wrong.cost_ratio[1] < 1
    assert (named.label, named.current, best.edits) == ("ROWS=8", True, [])


@pytest.fixture
def column_sums(write):
    """UNROLL must divide N. The launch does not show that, and 12 divides the CPU's size."""
    write(
        "sums.comp",
        """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Z { float z[]; };
layout(push_constant) uniform C { uint n; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  float s = 0;
  for (uint j = 0; j < n / UNROLL; j++)
    for (uint u = 0; u < UNROLL; u++) s += x[(j * UNROLL + u) * n + i];
  z[i] = s;
}
""",
    )
    return write(
        "sums.toml",
        """format = 1
parameters = { N = 256, "UNROLL" = 1 }  # UNROLL = 1 is safe
cpu_parameters.N = 192
[right]
source = "sums.comp"
toolchain = "mesa-25.0"
[launch]
items = ["N"]
[arguments]
x = { type = "float32", shape = ["N", "N"] }
z = { type = "float32", shape = ["N"], expect = "sum(x, axis=0)" }
n = "N"
""",
    )


def test_a_setting_that_is_right_only_at_the_cpus_sizes_is_never_best(column_sums):
    result = isatool.sweep(column_sums, defines={"UNROLL": [1, 8, 12]}, simd="auto")
    best, named = best_of(result)
    assert [(row.status, row.verified) for row in result.rows] == [
        ("ok", None),
        ("ok", True),
        ("wrong", False),
    ]
    assert (named.label, best.passed_over) == ("UNROLL=8", [2])
    assert (named.cost_assumption, named.emulated.verified) == (None, True)
    assert [(edit.line, edit.after) for edit in best.edits] == [
        (2, 'parameters = { N = 256, "UNROLL" = 8 }  # UNROLL = 1 is safe')
    ]


def test_a_setting_is_ranked_through_another_and_beats_a_wrong_current_one(column_sums):
    column_sums.write_text(column_sums.read_text().replace('"UNROLL" = 1', '"UNROLL" = 12'))
    result = isatool.sweep(column_sums, defines={"UNROLL": [4, 8, 12]}, simd="auto")
    best, named = best_of(result)
    assert (named.label, named.verified, named.compared_with, best.unranked) == ("UNROLL=8", True, None, [])
    assert 1 < named.core_ratio[1] < result.rows[0].core_ratio[1]
    assert [each.origin for each in sheet_of_sweep(result).statements].count("estimated") == 1


def test_with_no_expect_a_setting_is_only_the_same_as_the_current_one(column_sums):
    text = column_sums.read_text().replace('expect = "sum(x, axis=0)"', "output = true")
    column_sums.write_text(text.replace('N = 256, "UNROLL" = 1', 'N = 2048, "UNROLL" = 3'))
    result = isatool.sweep(column_sums, defines={"UNROLL": [3, 6]}, simd="auto")
    other = isatool.sweep(column_sums, defines={"UNROLL": [3, 12]}, simd="auto")
    assert [(each.rows[1].verified, each.rows[1].compared_with) for each in (result, other)] == [
        (True, "UNROLL=3"),
        (False, "UNROLL=3"),
    ]
    verdict = sheet_of_sweep(result).statements[-1].text
    assert ("UNROLL=3" in verdict, "right" in verdict) == (True, False)


def test_the_reason_is_given_for_every_setting_that_is_not_verified(column_sums):
    result = isatool.sweep(column_sums, defines={"UNROLL": [1, 8]}, simd="auto", run=False)
    result.rows[0].doubt = "It has nothing to be compared with."
    (listed,) = (each for each in sheet_of_sweep(result).sections if each.title == "Not verified")
    assert [each.text for each in listed.items] == [f"UNROLL=1: {result.rows[0].doubt}"]


def test_a_winner_that_is_too_large_to_run_is_not_called_right(column_sums, monkeypatch):
    monkeypatch.setattr(host_memory, "available_host_bytes", lambda: 32 << 20)
    column_sums.write_text(column_sums.read_text().replace("N = 256", "N = 4096"))
    result = isatool.sweep(column_sums, defines={"UNROLL": [1, 8, 11]}, simd="auto")
    assert [(row.status, row.verified) for row in result.rows[1:]] == [("ok", None), ("wrong", False)]
    assert "memory to spare" in best_of(result)[1].doubt


def test_a_setting_that_is_wrong_only_at_the_cpus_sizes_may_be_best(column_sums):
    column_sums.write_text(column_sums.read_text().replace("N = 256", "N = 320"))
    named = best_of(isatool.sweep(column_sums, defines={"UNROLL": [1, 10]}, simd="auto"))[1]
    assert (named.label, named.verified) == ("UNROLL=10", True)


def test_a_setting_that_the_cpu_cannot_run_as_built_is_neither_right_nor_wrong(shader, write):
    head = "#extension GL_KHR_shader_subgroup_arithmetic : require"
    shader("k.comp", "x[i] = subgroupAdd(1.0);", head)
    arguments = 'x = { type = "float32", shape = 64, expect = "0 * x + 32", fill = "random" }'
    case = write(
        "k.toml",
        f'format = 1\n[right]\nsource = "k.comp"\nsimd = 32\n[launch]\nitems = 64\n[arguments]\n{arguments}',
    )
    named = best_of(isatool.sweep(case, simd="32", toolchains="mesa-25.0"))[1]
    assert (named.status, named.verified) == ("ok", None)
    assert "subgroup size 32" in named.doubt


def test_a_constant_that_removes_arithmetic_wins_under_its_name(shader):
    body = "uint n = uint(x[0]); x[i] += SAME ? 1.0 : float(i % n + i / n % (n + 1) + i / n / n % (n + 2));"
    source = shader("k.comp", body, "layout(constant_id = 4) const bool SAME = false;")
    result = isatool.sweep(source, spec={4: [False, True]}, simd="auto", targets="bmg")
    assert best_of(result)[1].label == "spec SAME=1"
    with pytest.raises(isatool.InputError, match="no specialisation constant 5"):
        isatool.sweep(source, spec={5: [1, 2]})


def test_a_work_item_that_loads_less_is_ranked_only_by_its_launch(shader, write):
    """Half as many values for each work-item is no win where there are twice as many work-items."""
    head = "#ifndef EACH\n#define EACH 64\n#endif"
    source = shader(
        "k.comp", "float s = 0; for (uint j = 0; j < EACH; j++) s += x[i * EACH + j]; x[i] = s;", head
    )
    options = {"defines": {"EACH": [64, 256]}, "simd": "auto", "toolchains": "mesa-25.0", "run": False}
    bare = isatool.sweep(source, **options)
    assert [(best.row, best.unranked) for best in bare.summary.best] == [(None, [1])]
    bare.raise_if_failed()
    for items, times in (('"65536 // EACH"', 1), ("256", 4)):
        launch = f'[launch]\nitems = [{items}]\n[arguments]\nx = {{ type = "float32", shape = 65536 }}'
        case = write("k.toml", f'format = 1\n[parameters]\nEACH = 64\n[right]\nsource = "k.comp"\n{launch}')
        ratio = isatool.sweep(case, **options).rows[1].core_ratio
        assert ratio == pytest.approx((times, times), rel=0.1)


def test_a_fallback_that_costs_less_is_no_cliff(made_up_row):
    def point(rows, cycles, passed_over):
        row = made_up_row(cycles, scheduler=f"mode{rows}", schedulers_passed_over=passed_over)
        return Point(SweepRow(**asdict(row), setting={"ROWS": rows}, label=rows), None)

    def direction(cycles):
        points = [point("4", (10, 12, 16), []), point("5", cycles, ["top-down"])]
        return find_cliffs(points, {"ROWS": ["4", "5"]}, "right", {})[0].direction

    assert (direction((9, 11, 14)), direction((11, 12, 17))) == ("other", "worse")


def test_a_bare_source_has_its_own_define_as_the_line_to_change(product):
    source = product("k.comp")
    result = isatool.sweep(source, defines={"ROWS": "4,8"}, simd=[None], toolchains="mesa-25.0")
    best, named = best_of(result)
    assert [row.current for row in result.rows] == [False, True]
    assert (named.label, named.verified) == ("ROWS=4", None)
    (edit,) = best.edits
    assert (edit.file, edit.after) == ("k.comp", "#define ROWS 4")
    assert source.read_text().split("\n")[edit.line - 1] == edit.before


def test_a_value_that_stays_is_no_line_to_change(product):
    widths = {"simd": "8,16", "run": False}
    result = isatool.sweep("matmul", defines={"ROWS": "4,8"}, **widths)
    best, named = best_of(result)
    assert (result.rows[best.reference].label, named.label) == ("ROWS=8", "ROWS=8, SIMD8")
    assert [edit.after for edit in best.edits] == ["simd = 8"]
    bare = isatool.sweep(product("k.comp"), defines={"ROWS": "8,16"}, toolchains="mesa-25.0", **widths)
    best, named = best_of(bare)
    assert (named.label, best.edits) == ("ROWS=8, SIMD8", [])
    assert not any("ROWS" in advice for advice in best.advice)


def test_a_build_may_lie_above_the_working_folder(shader, monkeypatch):
    mesa = resolve("mesa-22.3", "mesa")
    Path("build").symlink_to(mesa.library.parent)
    monkeypatch.setenv("LD_LIBRARY_PATH", mesa.environment.applied_to({}).get("LD_LIBRARY_PATH", ""))
    monkeypatch.chdir(shader("app/k.comp").parent)
    assert isatool.sweep("k.comp", toolchains="../build", simd="auto").rows[0].version == mesa.version


def test_each_target_and_toolchain_has_its_own_best(product):
    toolchains = "mesa-22.3,mesa-25.0"
    result = isatool.sweep(product("k.comp"), simd="auto,8", targets=["tgl", "lnl"], toolchains=toolchains)
    best = {(each.target, each.toolchain): each.row for each in result.summary.best}
    assert result.rows[best["tgl", "mesa-22.3"]].current
    assert result.rows[best["tgl", "mesa-25.0"]].label == "SIMD8"
    assert best["lnl", "mesa-22.3"] is None
    assert any("cannot run SIMD8" in (row.error or "") for row in result.rows)
    steps = [(result.rows[cliff.before], result.rows[cliff.after]) for cliff in result.summary.cliffs]
    assert ("mesa-25.0", 8, 16, True) in [
        (after.toolchain, before.simd_width, after.simd_width, after.fall_from(before) > 0)
        for before, after in steps
    ]


@pytest.mark.parametrize("side", ["left", "right"])
def test_workgroup_sizes_reach_the_run(side, cpu_as_gpu):
    """The tile needs groups of 16."""
    quick = {"defines": {"N": 64}, "simd": "auto", "plan": isatool.Plan(max_seconds=0.1)}
    result = isatool.sweep("matmul", group_sizes="8,16", side=side, targets="tgl", **quick)
    assert [(row.status, row.current) for row in result.rows] == [("wrong", False), ("ok", True)]


def test_a_workgroup_size_changes_the_declaration_and_keeps_includes(shader, write):
    write("gain.h", "#define GAIN 2\n")
    head = (
        '// layout(local_size_x = 1) in;\n#extension GL_GOOGLE_include_directive : require\n#include "gain.h"'
    )
    result = isatool.sweep(
        shader("k.comp", "x[i] *= GAIN;", head), group_sizes="8,32x32", toolchains="mesa-22.3"
    )
    assert [row.simd_width for row in result.rows[:2]] == [8, 16]


def test_on_a_gpu_the_clock_decides(slow_case, cpu_as_gpu):
    plan = isatool.Plan(max_seconds=0.5)
    result = isatool.sweep(slow_case, defines={"STEPS": [3, 100, 4000]}, simd="auto", plan=plan)
    best, named = best_of(result)
    assert [row.status for row in result.rows] == ["wrong", "ok", "ok"]
    assert (named.label, best.ranked_by, best.duel.verdict) == ("STEPS=100", "measured", "faster")
    assert not named.measured.matches_listing
    assert [edit.after for edit in best.edits] == ["STEPS = 100  # passes"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"defines": {"ROW": "1..3"}}, "Did you mean 'ROWS'"),
        ({"defines": {"ROWS": "12..4"}}, "not an ascending range"),
        ({"defines": {"ROWS": "1..999999999999"}}, "more than 1,024 values"),
        ({"defines": {"ROWS": "1..100", "N": "1..100"}}, "10,000 points"),
        ({"simd": "wide"}, "--simd wide"),
        ({"group_sizes": "0"}, "--group-size 0"),
        ({"toolchains": "mesa-25.0,igc-1.0"}, "of one compiler"),
        ({"side": "middle"}, "takes left or right"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(isatool.InputError, match=message):
        isatool.sweep("matmul", **arguments)
    assert not Path("reports").exists()


def test_values():
    assert values_of("1, 4..16:6,32..128*2,vec2(1,2),0.5,1", "-D") == [
        *("1", "4", "10", "16", "32", "64", "128", "vec2(1,2)", "0.5")
    ]


@given(st.text("0123456789.,:*-( ", max_size=12))
def test_any_text_gives_few_values_or_a_message(text):
    try:
        values = values_of(text, "-D")
    except isatool.InputError:
        return
    assert 1 <= len(values) == len(set(values)) <= MOST_POINTS


def test_a_present_gpu_gives_its_own_listings_and_no_offline_build_stands_among_them(monkeypatch):
    """The stand-in device compiles under the real driver but runs nothing, so no run succeeds."""
    driver = resolve("mesa-25.0", "mesa").environment + stand_in(find_target("tgl"))
    monkeypatch.setattr(components, "system_vulkan_loader", lambda: driver)
    result = isatool.sweep("matmul", defines={"N": 64}, simd="auto,8,64")
    assert [(row.toolchain, row.simd_width) for row in result.rows] == [
        ("system", 16),
        ("system", 8),
        (None, None),
    ]
    assert "cannot run SIMD64" in result.rows[2].error
    assert result.summary.cliffs == []
    with pytest.raises(isatool.CheckFailed):
        result.raise_if_failed()


def test_a_width_that_the_target_lacks_is_no_cliff(shader):
    result = isatool.sweep(shader("k.comp"), simd="8,16", targets="lnl", toolchains="mesa-25.0", run=False)
    assert [row.compiled for row in result.rows[:2]] == [False, True]
    assert result.summary.cliffs == []


def test_guesses_are_on_the_first_screen_only_beside_a_marked_figure():
    result = isatool.sweep("matmul", defines={"ROWS": "4,8"}, simd="auto", targets="tgl", run=False)

    def guesses():
        return next(each for each in sheet_of_sweep(result).sections if each.title.startswith("Assumptions"))

    assert guesses().brief
    assert [each.text.count("ROWS=4") for each in guesses().items] == [1]
    result.summary.best[0].ranked_by, result.summary.cliffs = "measured", []
    assert guesses().brief == 0
