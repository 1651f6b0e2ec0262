"""`inspect` on sources, cases, folders and recordings."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace
from rich.console import Console

import isatool
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.report.terminal.sheet import paint_sheet
from isatool.report.view.sheets.folder import sheet_of_folder
from isatool.results.recording import RecordedCase, Recording, SkippedLaunch
from isatool.toolchain import components
from isatool.toolchain.resolve import resolve

pytestmark = pytest.mark.slow

MESA = "mesa-25.0"
TWO_KERNELS = """kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }
kernel void root(global float *x) { x[get_global_id(0)] = sqrt(x[get_global_id(0)]); }"""


def case_text(source, more=""):
    return f'format = 2\n{more}\n[left]\nsource = "{source}"\n[launch]\nitems = 64\n'


def printed(result, width=80):
    console = Console(width=width)
    with console.capture() as capture:
        paint_sheet(sheet_of_folder(result, width), console)
    return capture.get().splitlines()


@pytest.fixture
def present_gpu(monkeypatch):
    """The stand-in device compiles under the real driver."""
    driver = resolve(MESA, "mesa").environment + stand_in(find_target("tgl"))
    monkeypatch.setattr(components, "system_vulkan_loader", lambda: driver)
    return next(row.device.name for row in isatool.devices().devices if row.device.kind == "gpu")


def test_each_kernel_of_a_source_is_shown_unless_one_is_named(write):
    source = write("k.cl", TWO_KERNELS)
    assert {each.name for each in isatool.inspect(source).programs} == {"twice", "root"}
    named = isatool.inspect(source, options=isatool.BuildOptions(entry="root"))
    assert [(build.entry, build.target) for build in named.builds] == [("root", "tgl")]


def test_the_target_is_the_named_one_and_else_the_cases(shader, write):
    shader("k.comp")
    case = write("k.toml", case_text("k.comp", 'target = "dg2"'))
    assert isatool.inspect(case, toolchain=MESA).builds[0].target == "dg2"
    assert isatool.inspect(case, toolchain=MESA, target="tgl").builds[0].target == "tgl"


def test_a_target_that_compiles_one_side_gives_that_side():
    result = isatool.inspect("transpose_cuda", target="tgl", toolchain=MESA)
    assert ([build.api for build in result.builds], len(result.notes)) == (["vulkan"], 1)


def test_a_file_hides_the_bundled_case_of_its_name(shader, write):
    write("matmul", isatool.dump(shader("k.comp"), toolchain=MESA).text)
    assert [each.file for each in isatool.inspect("matmul").programs] == ["matmul"]


@pytest.mark.parametrize(
    ("given", "arguments", "message"),
    [
        ("k.txt", {"target": "tgl"}, "--target has no effect on a listing"),
        ("k.txt", {"options": isatool.BuildOptions(defines={"N": 1})}, "-D has no effect"),
        ("k.comp", {"generation": "xe2"}, "--generation is for listings"),
        ("k.comp", {"options": isatool.BuildOptions(entry="f")}, "--entry has no effect on a .comp"),
        ("k.comp", {"toolchain": "igc-1.0"}, "does not compile Vulkan"),
        ("k.comp", {"target": "sm_90"}, "no offline Vulkan compiler"),
        ("k.comp", {"device": "cpu"}, "no such GPU"),
        ("k.comp", {"device": "0", "target": "tgl"}, "--target has no effect"),
        ("k.comp", {"jobs": 2}, "--jobs is for a folder"),
        ("matmul", {"target": "bmg"}, "Name one with --toolchain"),
        (".", {"options": isatool.BuildOptions(cl_options="-w")}, "--cl-options has no effect"),
        (".", {"target": "sm_90"}, "no offline Vulkan compiler"),
        ("matmull", {}, "Did you mean the bundled case 'matmul'"),
        ("empty", {}, "No file in the folder"),
        ("damaged", {}, "record.json"),
    ],
)
def test_bad_input_is_named(shader, write, given, arguments, message):
    write("k.txt", isatool.dump(shader("k.comp"), toolchain=MESA).text)
    write("empty/notes.md", "Nothing.")
    write("damaged/record.json", '{"cases": [')
    with pytest.raises(isatool.InputError, match=message):
        isatool.inspect(given, **arguments)


def test_a_folder_is_ranked_resumes_and_keeps_failures_as_rows(shader, product, write, cli, empty_cache):
    shader("all/a.comp")
    shader("all/broken.comp", "x[i] = ;")
    shader("all/deep/sized.comp", "for (int j = 0; j < N; j++) x[i] += x[j];")
    write("all/deep/sized.toml", case_text("sized.comp", "[parameters]\nN = 4"))
    write("all/typo.toml", "format = 1\n[left]\nsource = ")
    write("all/pyproject.toml", "[project]")
    product("all/z.comp")
    result = isatool.inspect("all", toolchain=MESA)
    assert [(row.source, row.status, row.program) for row in result.rows] == [
        ("z.comp", "ok", 0),
        ("deep/sized.toml", "ok", 1),
        ("a.comp", "ok", 2),
        ("broken.comp", "error", None),
        ("typo.toml", "error", None),
    ]
    assert [each.name for each in result.programs] == ["z", "sized", "a"]
    assert result.summary.left_out.keys() == {"deep/sized.comp", "pyproject.toml"}
    with pytest.raises(isatool.CheckFailed):
        result.raise_if_failed()

    again = cli("inspect", "all", "--toolchain", MESA, "--json")
    assert (again.returncode, json.loads(again.stdout)["summary"]["compiled"]) == (1, 0)
    (detailed,) = json.loads(cli(*result.rows[0].command[1:], "--json").stdout)["programs"]
    assert detailed["estimated"] == json.loads(again.stdout)["programs"][0]["estimated"]


def test_a_rows_command_has_only_the_options_that_its_kernel_takes(shader, write):
    shader("all/k.comp")
    write("all/k.cl", TWO_KERNELS)
    rows = isatool.inspect("all", toolchain=MESA, options=isatool.BuildOptions(robust=True)).rows
    assert {row.label: row.command[2:] for row in rows} == {
        "k.comp": ["all/k.comp", "--toolchain", MESA, "--robust"],
        "k.cl:twice": ["all/k.cl", "--entry", "twice"],
        "k.cl:root": ["all/k.cl", "--entry", "root"],
    }


def test_listings_come_before_the_sources_beside_them_unless_a_build_is_asked_for(shader, product, write):
    write("dumps/a.txt", isatool.dump(shader("dumps/a.comp"), toolchain=MESA).text)
    assert not hasattr(isatool.inspect("dumps"), "rows")
    write("dumps/b.txt", isatool.dump(product("b.comp"), toolchain=MESA).text)
    alone = [replace(isatool.inspect(f"dumps/{name}.txt").programs[0], name=name) for name in "ba"]
    assert isatool.inspect("dumps").programs == alone
    assert [row.source for row in isatool.inspect("dumps", toolchain=MESA).rows] == ["a.comp"]


@pytest.fixture
def recording(shader, product, write):
    def record(device="llvmpipe", on_cpu=True):
        shader("rec/shaders/small.comp")
        product("rec/shaders/large.comp")
        launches = [
            ("main.toml", "main", "large", 3, 0.001),
            ("main_2.toml", "main", "small", 50, 0.006),
            ("main_2.2.toml", "main", "small", 50, 0.006),
            ("long.toml", "mul_mat_vec_q4_0_f32_f32_subgroup_no_shmem", "large", 1, None),
        ]
        shared = {"api": "vulkan", "device": device, "on_cpu": on_cpu, "generated": False}
        cases = []
        for path, name, source, dispatches, seconds in launches:
            write(f"rec/{path}", case_text(f"shaders/{source}.comp", f'[recording]\ndevice = "{device}"'))
            cases.append(RecordedCase(path=path, name=name, dispatches=dispatches, seconds=seconds, **shared))
        skipped = SkippedLaunch(
            name="rays", reason="It traces rays.", api="vulkan", dispatches=2, seconds=0.003
        )
        partly = replace(skipped, name="main", dispatches=3, seconds=0.001)
        result = Recording(
            cases=cases,
            skipped=[skipped, replace(skipped, reason="It is indirect."), partly],
            program="app",
            exit_status=0,
            target=None,
            data_bytes=0,
            notes=[],
            folder=None,
        )
        Path("rec/record.json").write_bytes(isatool.to_json(result))
        return "rec"

    return record


def test_a_recording_has_a_row_for_each_pipeline_in_order_of_time(recording):
    result = isatool.inspect(recording(), toolchain=MESA)
    assert [
        (row.label[:7], row.status, row.recorded.dispatches, row.recorded.share) for row in result.rows
    ] == [
        ("main_2", "ok", 50, pytest.approx(0.6)),
        ("rays", "skipped", 2, pytest.approx(0.3)),
        ("main", "ok", 3, pytest.approx(0.1)),
        ("mul_mat", "ok", 1, None),
    ]
    assert all(row.recorded.on_cpu for row in result.rows)
    result.raise_if_failed()
    lines = printed(result)
    assert max(map(len, lines)) <= 80
    assert lines[-1].split() == result.rows[0].command


def test_a_present_gpu_builds_a_source_and_a_folder(present_gpu, shader):
    source = shader("all/k.comp")
    one = isatool.inspect(source, device="gpu")
    (row,) = isatool.inspect("all", device="gpu").rows
    assert one.builds[0].device == row.device == present_gpu
    assert row.counted.instructions == one.programs[0].counted.instructions


def test_a_recording_is_built_on_its_gpu_if_that_is_here(present_gpu, recording):
    folder = recording(present_gpu, on_cpu=False)
    one, every = isatool.inspect(f"{folder}/main.toml"), isatool.inspect(folder)
    assert (one.builds[0].device, one.notes, every.summary.notes) == (present_gpu, [], [])
    assert {row.device for row in every.rows if row.compiled} == {present_gpu}
    assert isatool.inspect(f"{folder}/main.toml", target="tgl", toolchain=MESA).builds[0].device is None


def test_a_target_stands_in_for_a_gpu_that_is_not_here(present_gpu, recording):
    folder = recording("NVIDIA H100 80GB HBM3", on_cpu=False)
    one = isatool.inspect(f"{folder}/main.toml")
    assert (one.builds[0].device, one.builds[0].target) == (None, "tgl")
    (note,) = one.notes
    assert "H100" in note
    assert "tgl" in note
    assert isatool.inspect(folder).summary.notes == [note]
