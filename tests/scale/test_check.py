import json
import shutil
from pathlib import Path

import pytest

import isatool
from isatool import Limits
from isatool.compilers.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.toolchain import components
from isatool.toolchain.resolve import resolve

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
    done = cli("check", "--baseline", saved)
    text = " ".join(done.stdout.split())
    assert done.returncode == 1
    assert "k/rows.comp on tgl: Its scheduler fell from" in text
    assert "--update" in text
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
    assert "The baseline is from mesa-22.3 (22.3.6)." in row.remarks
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
        ({}, "Say what to hold them to"),
        ({"limits": Limits(findings=("spill",))}, "Did you mean 'spills'"),
        ({"limits": Limits(most={"cost": "+5%"})}, "needs a --baseline"),
        ({"limits": Limits(most={"sends": "nan"})}, "is no limit"),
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


def test_a_limit_on_the_scheduler_says_where_there_is_none(cli, write):
    write("k.cl", "kernel void k(global int *x) { *x = 1; }")
    done = cli("check", "k.cl", "--toolchain", "igc-1.0", "--no-scheduler", "lifo")
    assert "no scheduler mode to check in what igc-1.0 built" in done.stdout
