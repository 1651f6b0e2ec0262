"""Small cases, built by the real compiler, through emulation and the commands that use it."""

import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import isatool
from benchmarks import random_kernels
from isatool.base.run_folder import seal
from isatool.case.load import load_case
from isatool.case.variant import variant_of
from isatool.compilers.offline import OfflineCompiler
from isatool.engine.emulation import side as emulated_side
from isatool.engine.emulation.case import emulate_case
from isatool.engine.emulation.job import Effort
from isatool.report.prose.emulation import describe_emulation

TOOLCHAIN = "mesa-25.0"
SHADER = """#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer X {{ uint x[]; }};
layout(binding = 1) buffer Y {{ uint y[]; }};
layout(push_constant) uniform Sizes {{ uint trips; }};
shared uint tile[64];
void main() {{
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
  {body}
}}
"""
CASE = """format = 1
target = "tgl"
parameters = {{ GROUPS = {groups} }}
left = {{ source = "left.comp", toolchain = "{toolchain}" }}
right = {{ source = "right.comp", toolchain = "{toolchain}" }}
{more}
[arguments]
x = {{ type = "uint32", shape = ["64 * GROUPS"], {x} }}
y = {{ type = "uint32", shape = ["64 * GROUPS"], {y} }}
trips = 37
"""
LAUNCH = 'launch = { groups = ["GROUPS"] }'
SMALL = f"{LAUNCH}\ncpu_parameters = {{ GROUPS = 2 }}"
RIGHT = "y[i] = 3 * x[i];"
# lavapipe's subgroups have 8 lanes, and Mesa gives an Intel GPU more.
RIGHT_ON_A_CPU = "y[i] = 3 * x[i] + uint(gl_SubgroupSize > 8);"
NOT_LAST = "gl_WorkGroupID.x < 3"
SAMPLED = Effort(sample=0, whole=0, needed=0)


@pytest.fixture
def case_of(tmp_path):
    def write(body, right=None, groups=4, more=LAUNCH, x="high = 1000", y='expect = "3 * x"'):
        (tmp_path / "left.comp").write_text(SHADER.format(body=body))
        (tmp_path / "right.comp").write_text(SHADER.format(body=right or body))
        text = CASE.format(groups=groups, toolchain=TOOLCHAIN, more=more, x=x, y=y)
        (tmp_path / "case.toml").write_text(text)
        return tmp_path / "case.toml"

    return write


def listing_of(path):
    return OfflineCompiler(variant_of(load_case(path).left), TOOLCHAIN, "tgl", 60).compile()


def emulated(path, effort=Effort()):  # noqa: B008
    return emulate_case(load_case(path), {"left": listing_of(path)}, effort=effort)["left"]


def opcode_at(path, line):
    return listing_of(path).text.split("\n")[line - 1].split("(")[0].split()[-1]


def threads_of(path, groups):
    return groups * 64 // listing_of(path).simd_width


def test_a_loop_is_counted_by_the_scalar_that_the_case_passes(case_of):
    body = "uint sum = 0; for (uint k = 0; k < trips; k++) sum += x[k]; y[i] = sum;"
    path = case_of(body, y='expect = "sum(x[:37])"')
    result = emulated(path)
    assert (result.verified, result.workgroups, result.checked.is_whole) == (True, 4, True)
    assert max(each.requests for each in result.traffic) == 37 * threads_of(path, 4)


def test_the_cpu_size_is_verified_and_the_real_size_is_profiled(case_of):
    path = case_of(RIGHT, groups=60_000, more=SMALL)
    result = emulated(path)
    assert (result.verified, result.checked.parameters) == (True, {"GROUPS": 2})
    assert result.workgroups < result.launched_workgroups == 60_000
    assert result.executions[0] == threads_of(path, 60_000)


def test_a_size_that_changes_the_code_is_verified_by_a_sample_of_the_real_one(case_of):
    result = emulated(case_of(f"if (i < 64 * GROUPS) {RIGHT}", groups=1000, more=SMALL), SAMPLED)
    assert (result.verified, result.checked.parameters, result.checked.is_whole) == (True, {}, False)


def test_a_sample_has_the_last_workgroup_and_names_its_element(case_of):
    path = case_of("y[i] = 3 * x[i] + uint(i == 63999);", groups=1000)
    result = emulated(path, SAMPLED)
    assert (result.verified, result.profile, result.checked.is_whole) == (False, None, False)
    assert "y[63999]" in result.reason


@pytest.mark.parametrize("y", ['expect = "3 * x"', 'fill = 0, expect = "3 * x"'])
def test_a_sample_does_not_verify_a_launch_that_leaves_half_unwritten(case_of, y):
    result = emulated(case_of(f"if (lane < 32) {RIGHT}", groups=600, y=y), SAMPLED)
    assert (result.status, "only 50% of y" in result.reason) == ("not verified", True)


def test_a_sample_of_uneven_work_grows_and_tells_its_error(case_of):
    loop = "uint sum = 0; for (uint k = 0; k < x[gl_WorkGroupID.x] % 50; k++) sum += x[k];"
    path = case_of(f"{loop} y[i] = 3 * x[i] + sum / 1000000;", groups=1000)
    small, larger, whole = (emulated(path, Effort(0, each, 0)) for each in (0, 20_000, 1e6))
    assert small.sampling_error > larger.sampling_error > whole.sampling_error == 0
    for sample in (small, larger):
        assert sum(sample.executions) == pytest.approx(sum(whole.executions), rel=sample.sampling_error)
    assert f"off by {small.sampling_error:.0%}" in describe_emulation([small])


@pytest.mark.parametrize(
    ("body", "status"), [("y[i] += 3 * x[i];", "not emulated"), ("y[i] = 3 * x[i + 1];", "not verified")]
)
def test_sides_that_share_a_fault_do_not_verify_each_other(case_of, body, status):
    assert emulated(case_of(body, y="output = true")).status == status


def test_a_sample_of_atomics_proves_nothing(case_of):
    path = case_of("atomicAdd(y[x[i]], 1);", groups=500, y='fill = 0, expect = "bincount(x, 64 * GROUPS)"')
    assert emulated(path, SAMPLED).status == "not verified"
    assert emulated(path, Effort(sample=0, whole=0)).verified


def test_a_work_queue_is_not_scaled_up_from_a_sample(case_of):
    body = "for (uint k = atomicAdd(y[0], 1); k < 60000; k = atomicAdd(y[0], 1)) x[k] = k;"
    path = case_of(body, groups=1000, y="fill = 0, scratch = true")
    assert emulated(path, SAMPLED).status == "not emulated"


def test_a_later_launch_sees_what_an_earlier_one_wrote(case_of):
    twice = 'launch = [{ groups = ["GROUPS"] }, { groups = ["GROUPS"] }]'
    path = case_of("y[i] += x[i];", groups=100, more=twice, y='fill = 0, expect = "2 * x"')
    result = emulated(path)
    assert (result.verified, result.checked.workgroups) == (True, 200)
    assert emulated(path, SAMPLED).status == "not verified"


@pytest.mark.parametrize(("right", "verified"), [("y[i] = x[i] + 2 * x[i];", True), ("y[i] = x[i];", False)])
def test_an_output_with_no_expect_is_checked_against_the_other_side(case_of, right, verified):
    assert emulated(case_of(RIGHT, right, y="output = true")).verified is verified


def test_the_other_side_is_emulated_again_only_when_it_changes(case_of, monkeypatch):
    monkeypatch.setenv("ISATOOL_NO_COMPILE_CACHE", "1")
    sides, load = [], emulated_side.load_side
    monkeypatch.setattr(emulated_side, "load_side", lambda job: sides.append(job.name) or load(job))
    pairs = (RIGHT, RIGHT), ("y[i] = x[i];", RIGHT), ("y[i] = x[i];", "y[i] = x[i];")
    assert [emulated(case_of(*each, y="output = true")).verified for each in pairs] == [True, False, True]
    assert sides == ["left", "right", "left", "left", "right"]


def test_an_element_that_is_not_written_is_a_mismatch(case_of):
    assert emulated(case_of(f"if (i != 70) {RIGHT}", y="output = true")).verified is False


@pytest.mark.parametrize(
    ("body", "kind", "verified"),
    [
        (f"{RIGHT} if (i == 5) y[256] = 1;", "out-of-bounds", False),
        ("y[i] = 3 * x[i + 1];", "out-of-bounds", False),
        ("tile[lane] = x[i]; y[i] = 3 * x[i] + uint(tile[63 - lane] == 5000);", "local-race", None),
        (
            f"tile[lane] = x[i]; if ({NOT_LAST}) barrier(); y[i] = 3 * x[i] + tile[63 - lane] / 5000;",
            "local-race",
            None,
        ),
        (f"if ({NOT_LAST}) tile[lane] = x[i]; barrier(); y[i] = 3 * tile[lane];", "undefined-store", None),
        ("if (lane > 0) tile[lane] = x[i]; barrier(); y[i] = 3 * tile[lane];", "undefined-store", None),
    ],
)
def test_a_fault_is_named_at_its_message(case_of, body, kind, verified):
    path = case_of(body)
    result = emulated(path)
    lines = [result.line] if result.line else [each.line for each in result.faults if each.kind == kind]
    assert bool(result.profile) == (kind == "local-race")
    assert result.verified is verified
    assert opcode_at(path, lines[0]) == "send"


def test_a_trip_count_that_is_undefined_in_the_last_workgroup_gives_no_profile(case_of):
    loop = "uint sum = 0; for (uint k = 0; k < tile[lane] % 256; k++) sum += x[k];"
    path = case_of(f"if ({NOT_LAST}) tile[lane] = 3; barrier(); {loop} y[i] = 3 * x[i] + sum / 1000000;")
    assert emulated(path).status == "not emulated"


def test_a_barrier_under_a_condition_holds_unless_some_threads_skip_it(case_of):
    body = "tile[lane] = x[i ^ 63]; if (lane < trips + {}) barrier(); y[i] = 3 * tile[63 - lane];"
    assert emulated(case_of(body.format(27))).verified
    result = emulated(path := case_of(body.format(-5)))
    assert result.status == "not emulated"
    assert "sync bar" in listing_of(path).text.split("\n")[result.line - 1]


def test_an_endless_loop_ends_at_its_line(case_of):
    result = emulated(case_of("while (y[i] != 1) y[i] += 2;", y="fill = 0, output = true"), Effort(most=5000))
    assert (result.status, result.profile) == ("not emulated", None)
    assert result.line


def test_a_fault_of_the_emulator_s_own_is_not_raised_and_not_cached(case_of, monkeypatch):
    path = case_of(RIGHT)
    with monkeypatch.context() as patch:
        patch.setattr(emulated_side, "LoadedSide", None)
        assert emulated(path).status == "not emulated"
    assert emulated(path).verified


def test_the_cache_sees_a_changed_data_file(case_of, tmp_path, monkeypatch):
    path = case_of(RIGHT, x='fill = "arange(256)"', y='expect = "y.npy"')
    np.save(tmp_path / "y.npy", 3 * np.arange(256, dtype=np.uint32))
    first = emulated(path)
    with monkeypatch.context() as patch:
        patch.setattr(emulated_side, "LoadedSide", None)
        assert emulated(path) == first
    np.save(tmp_path / "y.npy", np.arange(256, dtype=np.uint32))
    assert (first.verified, emulated(path).verified) == (True, False)


def test_a_mismatch_does_not_quote_recorded_data(case_of, tmp_path):
    recording = f'{LAUNCH}\nrecording = {{ program = "app", device = "GPU", driver = "1" }}'
    path = case_of(RIGHT, more=recording, x='fill = "x.npy"')
    path.write_text(path.read_text().replace("format = 1", "format = 2").replace("3 * x", "x"))
    np.save(tmp_path / "x.npy", np.full(256, 111_111, np.uint32))
    result = emulated(path)
    assert result.verified is False
    assert "111111" not in result.reason
    assert "333333" not in result.reason


def test_a_suspicion_leaves_the_verdict_and_the_exit_code_alone(case_of, cli):
    done = cli("compare", case_of(RIGHT, RIGHT_ON_A_CPU), "--device", "cpu", "--max-time", "0.005", "--json")
    run = json.loads(done.stdout)
    left, right = run["left"]["emulated"], run["right"]["emulated"]
    assert (done.returncode, run["verified"], left["verified"], right["verified"]) == (0, True, True, False)
    assert left["executions"]
    assert not right["executions"]


def test_bisect_follows_a_suspicion_and_check_passes_it(case_of):
    outcomes = [
        isatool.bisect(case_of(body), build=TOOLCHAIN, fails=True, side="left").summary.outcome
        for body in (RIGHT, RIGHT_ON_A_CPU)
    ]
    assert outcomes == ["good", "bad"]
    rows = isatool.check(case_of(RIGHT_ON_A_CPU), isatool.Limits(most={"spills": "0"}), device="cpu").rows
    assert {(row.verdict, row.emulated.verified) for row in rows} == {("passed", False)}


def test_a_baseline_with_no_profile_passes(case_of, tmp_path):
    path = case_of(
        "uint sum = 0; for (uint k = 0; k < trips; k++) sum += x[k]; y[i] = sum;", y='expect = "sum(x[:37])"'
    )
    isatool.check(path, save=tmp_path / "baseline.toml", run=False)
    rows = isatool.check(baseline=tmp_path / "baseline.toml", device="cpu").rows
    assert {(row.verdict, row.cost_ratio, row.emulated.verified) for row in rows} == {
        ("passed", (1, 1), True)
    }


def test_a_saved_run_is_emulated_unless_nothing_is_to_run(case_of, tmp_path):
    path = case_of(RIGHT)
    run = isatool.compare(path, run=False, out=tmp_path / "run")
    unrun = [run.left, isatool.diff(run.folder, run=False).left]
    unrun += [isatool.inspect(given, run=False).programs[0] for given in (path, run.folder)]
    assert [each.emulated for each in unrun] == [None] * 4
    programs = [
        isatool.diff(run.folder).left,
        *(isatool.inspect(each).programs[0] for each in (path, run.folder)),
    ]
    assert [each.emulated for each in programs] == [emulated(path)] * 3


def test_a_saved_run_cannot_name_the_library_that_is_loaded(case_of, tmp_path):
    run = isatool.compare(case_of(RIGHT), run=False, out=tmp_path / "run")
    for side in run.sides.values():
        side.build = replace(side.build, toolchain=str(tmp_path / "missing.so"), source="/missing.comp")
    Path(run.folder, "run.json").write_bytes(isatool.to_json(replace(run, folder=None)))
    seal(Path(run.folder))
    assert isatool.diff(run.folder).left.emulated.verified


@pytest.mark.slow
def test_random_kernels_equal_a_cpu_driver(tmp_path):
    kernels = [*map(random_kernels.kernel_of, range(len(random_kernels.BUILDS)))]
    expected = random_kernels.on_cpu(kernels, tmp_path)
    for kernel, values, build in zip(kernels, expected, random_kernels.BUILDS, strict=True):
        result = random_kernels.emulated(kernel, values, *build, tmp_path)
        assert result.verified, (build, result.reason)
