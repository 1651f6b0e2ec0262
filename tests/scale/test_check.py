import json
import os
import shutil
from pathlib import Path

import pytest

import isatool
from isatool import Limits
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.report.view.sheets.check import sheet_of_check
from isatool.toolchain import components
from isatool.toolchain.resolve import resolve

pytestmark = pytest.mark.slow


FROZEN = Path(__file__).with_name("baseline_format_1.toml")


def verdicts(result):
    return {row.name: row.verdict for row in result.rows}


@pytest.fixture
def saved(product, shader):
    product("k/rows.comp", rows=4)
    shader("k/plain.comp")
    isatool.check("k", save="ci/baseline.toml", toolchains="mesa-25.0")
    return Path("ci/baseline.toml")


def test_a_regression_fails_with_its_cause_until_it_is_accepted(cli, saved, product):
    before = saved.read_bytes()
    assert cli("check", "--baseline", saved).returncode == 0
    product("k/rows.comp", rows=8)
    done = cli("check", "--baseline", saved, "--json")
    worst = json.loads(done.stdout)["rows"][0]
    assert (done.returncode, worst["source"], worst["breaches"][0]["limit"]) == (
        1,
        "k/rows.comp",
        "scheduler",
    )
    assert saved.read_bytes() == before
    assert cli("check", "--baseline", saved, "--update").returncode == 0
    assert 'reported.scheduler = "lifo"' in saved.read_text()
    assert cli("check", "--baseline", saved).returncode == 0


def test_a_baseline_moves_with_its_checkout_and_survives_an_editor(saved, monkeypatch):
    for folder in ("k", "ci"):
        shutil.move(folder, f"moved/{folder}")
    monkeypatch.chdir("moved/ci")
    file = Path(saved.name)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    result = isatool.check(baseline=file)
    assert [(row.verdict, row.toolchain, row.cost_ratio) for row in result.rows] == [
        ("passed", "mesa-25.0", (1, 1))
    ] * 2


def test_a_kernel_that_goes_fails_and_one_that_comes_does_not(saved, shader):
    Path("k/plain.comp").rename("k/renamed.comp")
    result = isatool.check(baseline=saved)
    assert verdicts(result) == {
        "../k/plain.comp": "missing",
        "k/renamed.comp": "new",
        "k/rows.comp": "passed",
    }
    assert result.summary.failed == 1
    assert verdicts(isatool.check("k/rows.comp", baseline=saved)) == {"k/rows.comp": "passed"}
    isatool.check("k/renamed.comp", baseline=saved, update=True)
    assert saved.read_text().count("[[kernel]]") == 3
    isatool.check(baseline=saved, update=True)
    assert set(verdicts(isatool.check(baseline=saved)).values()) == {"passed"}


def test_a_baseline_is_written_only_when_told_and_when_all_is_well(saved, shader):
    before = saved.read_bytes()
    with pytest.raises(isatool.InputError, match="exists"):
        isatool.check("k", save=saved)
    shader("k/plain.comp", "nonsense;")
    assert isatool.check(baseline=saved, update=True).summary.failed == 1
    assert saved.read_bytes() == before


def test_an_update_keeps_the_baselines_permissions(saved):
    saved.chmod(0o664)
    isatool.check(baseline=saved, update=True)
    assert saved.stat().st_mode & 0o777 == 0o664


def test_the_first_format_is_still_read(product):
    product("rows.comp")
    shutil.copy(FROZEN, "baseline.toml")
    (row,) = isatool.check(baseline="baseline.toml", toolchains="mesa-25.0").rows
    assert [breach.limit for breach in row.breaches] == ["scheduler", "cost"]
    assert any("22.3.6" in remark for remark in row.remarks)
    (row,) = isatool.check(
        (), Limits(most={"cost": "+500%"}), baseline="baseline.toml", toolchains="mesa-25.0"
    ).rows
    assert [breach.limit for breach in row.breaches] == ["scheduler"]


def test_stated_limits_need_no_baseline(cli, product):
    sources = product("small.comp", 2), product("tight.comp", 8), product("huge.comp", 32)
    done = cli(
        "check", *sources, "--no-spills", "--no-scheduler", "LIFO", "--toolchain", "mesa-25.0", "--json"
    )
    broken = {
        row["source"]: {each["limit"] for each in row["breaches"]} for row in json.loads(done.stdout)["rows"]
    }
    assert (done.returncode, broken["small.comp"], broken["tight.comp"]) == (1, set(), {"scheduler"})
    assert "spills" in broken["huge.comp"]


def test_both_sides_of_a_case_are_checked_with_its_own_toolchains():
    result = isatool.check("matmul", Limits(findings=("per-lane-uniform-load",)), run=False)
    assert [(row.name, row.toolchain, row.verdict) for row in result.rows] == [
        ("matmul (right)", "mesa-22.3", "failed"),
        ("matmul (left)", "igc-1.0", "passed"),
    ]


def test_on_a_gpu_the_result_and_the_time_are_held_too(slow_case, cpu_as_gpu):
    def checked(steps, **more):
        options = isatool.BuildOptions(defines={"STEPS": str(steps)})
        plan, limits = isatool.Plan(max_seconds=0.3), Limits(most={"time": "+200%"})
        return isatool.check(slow_case, limits, options=options, device="cpu", plan=plan, **more).rows[0]

    assert checked(100, save="b.toml").measured.seconds > 0
    assert "time" in [each.limit for each in checked(9000, baseline="b.toml").breaches if each.certain]
    assert checked(3, baseline="b.toml").status == "wrong"
    untimed = checked(100, baseline="b.toml", run=False)
    assert (untimed.verdict, untimed.breaches[0].certain) == ("failed", False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "--baseline FILE, or a limit"),
        ({"limits": Limits(findings=("spill",))}, "Did you mean 'spills'"),
        ({"limits": Limits(most={"cost": "+5%"})}, "needs a --baseline"),
        ({"limits": Limits(most={"sends": "nan"})}, "is not a limit"),
        ({"limits": Limits(most={"sends": "+5"})}, "a rise is in percent"),
        ({"limits": Limits(findings=("spills",)), "toolchains": "igc-1.0"}, "compiles none"),
        ({"baseline": "nowhere.toml"}, "no baseline"),
        ({"baseline": "k.comp", "update": True}, "not a baseline"),
        ({"baseline": "later.toml"}, "has format 2"),
    ],
)
def test_bad_input_is_named(shader, write, arguments, message):
    write("later.toml", "format = 2\n")
    with pytest.raises(isatool.InputError, match=message):
        isatool.check(shader("k.comp"), **arguments)


@pytest.mark.parametrize("elsewhere", [{"targets": "dg2"}, {"kernels": "other.comp"}])
def test_a_baseline_that_holds_none_of_the_kernels_passes_nothing(saved, shader, elsewhere):
    shader("other.comp")
    with pytest.raises(isatool.InputError, match="nothing was checked"):
        isatool.check(baseline=saved, toolchains="mesa-25.0", **elsewhere)
    limited = isatool.check(limits=Limits(findings=("spills",)), baseline=saved, **elsewhere)
    assert set(verdicts(limited).values()) == {"new"}


def test_system_is_the_gpus_own_driver_where_that_cannot_compile_for_the_case(slow_case, monkeypatch):
    """The stand-in device compiles under the real driver but runs nothing, so no run succeeds."""
    driver = resolve("mesa-25.0", "mesa").environment + stand_in(find_target("dg2"))
    monkeypatch.setattr(components, "system_vulkan_loader", lambda: driver)
    slow_case.write_text('target = "navi21"\n' + slow_case.read_text())
    limits = Limits(most={"sends": "1"})
    checked = isatool.check(slow_case, limits, toolchains="system")
    judged = isatool.bisect(slow_case, limits, build="system")
    assert [(row.toolchain, row.target) for row in checked.rows + judged.rows] == [("system", "dg2")] * 2
    assert ([each.limit for each in checked.rows[0].breaches], judged.summary.outcome) == (["sends"], "bad")


def test_a_limit_on_the_scheduler_says_where_there_is_none(write):
    write("k.cl", "kernel void k(global int *x) { *x = 1; }")
    (note,) = sheet_of_check(isatool.check("k.cl", Limits(schedulers=("lifo",)), toolchains="igc-1.0")).notes
    assert "igc-1.0" in note


def test_a_baseline_without_loops_passes_only_the_code_that_it_was_saved_from(product):
    shutil.copy(FROZEN, "baseline.toml")
    source = product("rows.comp")
    assert verdicts(isatool.check(baseline="baseline.toml")) == {"rows.comp": "passed"}
    source.write_text(source.read_text().replace("vec4(0)", "vec4(1)"))
    (row,) = isatool.check(baseline="baseline.toml").rows
    assert (row.cost_ratio, [(each.limit, each.certain) for each in row.breaches]) == (
        None,
        [("cost", False)],
    )


def test_a_folder_leaves_out_no_file_silently(shader, write):
    shader("k/a.glsl", head='#extension GL_GOOGLE_include_directive : require\n#include "lib/gain.glsl"')
    write("k/lib/gain.glsl", "const float GAIN = 2;\n")
    write(
        "k/b.comp", '#version 450\n#extension GL_GOOGLE_include_directive : require\n#include "body.glsl"\n'
    )
    write("k/body.glsl", "layout(local_size_x = 8) in;\nvoid main() {}\n")
    write("k/broken.GLSL", "void main() {}\n")
    for name in ("k/case.toml", "k/.draft.comp", "k/a.hlsl"):
        write(name, "")
    result = isatool.check("k", Limits(findings=("spills",)), toolchains="mesa-25.0")
    assert verdicts(result) == {"k/a.glsl": "passed", "k/b.comp": "passed", "k/broken.GLSL": "failed"}
    files = {str(path) for path in Path("k").rglob("*") if path.is_file()}
    assert result.summary.left_out.keys() == files - verdicts(result).keys()


def test_with_no_gpu_a_case_is_verified_on_the_cpu(slow_case):
    def checked(steps, **more):
        options = isatool.BuildOptions(defines={"STEPS": steps})
        (row,) = isatool.check(slow_case, Limits(findings=("spills",)), options=options, **more).rows
        return row.verdict, row.verified, bool(row.doubt), row.measured

    assert checked(100) == ("passed", True, False, None)
    assert checked(3) == ("failed", False, False, None)
    assert checked(3, run=False) == ("passed", None, False, None)
    slow_case.write_text(slow_case.read_text().replace('expect = "x"', "output = true"))
    assert checked(3) == ("passed", None, True, None)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_update_keeps_each_comment_with_its_subject(saved, shader, newline):
    rows = 'source = "../k/rows.comp"'
    edits = {
        "format = 1": "# Owned by the compiler team.\nformat = 1",
        'kernels = ["../k"]': 'kernels = [\n  "../k",  # all of them\n]',
        f"[[kernel]]\n{rows}": f"# The tight one.\n[[kernel]]  # rows\n{rows}",
        'source = "../k/plain.comp"': 'source = "../k/plain.comp"  # soon to go',
    }
    text = saved.read_text()
    for old, new in edits.items():
        text = text.replace(old, new)
    head, _, tail = text.rpartition("reported.spills = 0")
    text = f"{head}# Must stay 0.\nreported.spills = 0  # really{tail}\n# The end.\n"
    saved.write_text(text, newline=newline)
    isatool.check(baseline=saved, update=True)
    assert saved.read_text() == text
    Path("k/plain.comp").rename("k/another.comp")
    isatool.check(baseline=saved, update=True)
    after = saved.read_text()
    assert all(new in after for new in [*edits.values()][:3])
    assert "# Must stay 0.\nreported.spills = 0  # really" in after.partition("k/rows.comp")[2]
    assert after.endswith("# soon to go\n# The end.\n")
    assert isatool.check(baseline=saved).summary.failed == 0


@pytest.mark.parametrize("named", [False, True])
def test_a_file_name_that_is_not_utf_8_is_saved_and_found_again(cli, shader, named):
    source = shader(os.fsdecode(b"k/caf\xe9.comp"))
    assert (
        cli("check", source if named else "k", "--save", "b.toml", "--toolchain", "mesa-25.0").returncode == 0
    )
    assert cli("check", "--baseline", "b.toml").returncode == 0
    shader(source, "for (uint j = 0; j < 999; j++) x[i] = sin(x[i]);")
    done = cli("check", "--baseline", "b.toml", "--json", "--out", "run")
    assert [(row["source"], row["verdict"]) for row in json.loads(done.stdout)["rows"]] == [
        ("k/caf\\xe9.comp", "failed")
    ]


def test_a_baseline_gains_a_figure_only_when_a_limit_names_it(saved, shader):
    limits = Limits(most={"mads": "+5%"})
    assert "mads" not in saved.read_text()
    assert {
        each.certain for row in isatool.check((), limits, baseline=saved).rows for each in row.breaches
    } == {False}
    isatool.check((), limits, baseline=saved, update=True)
    assert isatool.check(baseline=saved).summary.failed == 0
    shader("k/plain.comp", "x[i] = fma(x[i], x[0], x[1]);")
    worst = isatool.check(baseline=saved).rows[0]
    assert ("mads", True) in [(each.limit, each.certain) for each in worst.breaches]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("{ depth = 1", "{ depth = 3"),
        ("passes = 1,", "passes = 0,"),
        ("passes = 1,", "passes = 1, memroy = 1,"),
        ("counted.sends", "counted.sneds"),
        ("counted.loops", "counted.work.bytes = nan\ncounted.loops"),
    ],
)
def test_a_mistyped_key_or_an_impossible_value_is_damage(saved, old, new):
    saved.write_text(saved.read_text().replace(old, new))
    with pytest.raises(isatool.InputError, match="damaged"):
        isatool.check(baseline=saved)
