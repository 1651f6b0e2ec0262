"""A real Vulkan program on lavapipe: what it does is its own, and what is recorded runs again."""

import os
import shutil
import signal
import subprocess
import sys
import tomllib
from contextlib import chdir
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import pytest

import isatool
from isatool.case.load import load_case
from isatool.toolchain import components
from tests.recording.conftest import is_verified

pytestmark = pytest.mark.slow

BINDING = ["plain", "in_place", "overlap", "dynamic", "push", "push_template", "template", "copy", "pointer"]
SUBMITTING = ["secondary", "many", "indirect", "again", "gated"]
WAYS = [*BINDING, *SUBMITTING, "table"]


def record(program, *ways, **options):
    with chdir(program.parent):
        return isatool.record([program, *ways], api="vulkan", **options)


def unrecorded(program, *ways):
    drivers = components.cpu_driver("vulkan")
    command, variables = drivers.command(str(program), *ways), drivers.applied_to(dict(os.environ))
    return subprocess.run(command, env=variables, cwd=program.parent, capture_output=True, text=True).stdout


def arguments_of(case):
    return tomllib.loads(Path(case.path).read_text())["arguments"]


def named(recording, name):
    return [case for case in recording.cases if case.name == name]


@pytest.fixture(scope="module")
def recording(vulkan_program, tmp_path_factory):
    return record(vulkan_program, *WAYS, out=tmp_path_factory.mktemp("ways") / "out")


@pytest.mark.parametrize("way", BINDING + SUBMITTING)
def test_a_launch_runs_again_to_the_programs_own_result(recording, way):
    assert is_verified(named(recording, way)[0].path)


def test_the_saved_bytes_are_the_programs(recording):
    (case,) = named(recording, "gated")
    arguments = arguments_of(case)
    x, y = (
        np.fromfile(Path(recording.folder, file), "f4")
        for file in (arguments["x"]["fill"], arguments["y"]["expect"])
    )
    assert (x[5], x[6], arguments["scale"]) == (1000, 6, 4)
    assert y == pytest.approx(4 * x + 0.1)


def test_a_case_with_another_constant_is_found_to_differ(recording):
    case = Path(named(recording, "plain")[0].path)
    (edited := case.with_name("edited.toml")).write_text(
        case.read_text().replace("scale = 4.0", "scale = 4.01")
    )
    assert is_verified(edited) is False


def test_the_shaders_source_can_stand_in_for_its_spirv(recording, vulkan_program):
    case = Path(named(recording, "overlap")[0].path)
    text = case.read_text()
    source = vulkan_program.with_name("scale.comp")
    (edited := case.with_name("source.toml")).write_text(
        text.replace(tomllib.loads(text)["left"]["source"], str(source))
    )
    assert is_verified(edited)


def test_launches_are_counted_and_the_largest_is_kept(recording):
    cases = named(recording, "many")
    sizes = [tomllib.loads(Path(case.path).read_text())["launch"]["groups"] for case in cases]
    assert sizes == [[16, 1, 1], [2, 1, 1]]
    assert (cases[0].dispatches, named(recording, "again")[0].dispatches) == (1200, 5)
    assert recording.cases[0].name == "many"
    assert all(case.on_cpu and case.seconds > 0 for case in recording.cases)


def test_an_address_inside_a_buffer_is_refused(recording):
    assert [(each.name, "address" in each.reason) for each in recording.skipped] == [("table", True)]
    assert not named(recording, "table")


def test_each_buffer_is_saved_once_in_a_private_folder(recording):
    folder = Path(recording.folder)
    contents = [file.read_bytes() for file in folder.glob("data/*")]
    texts = "".join(Path(case.path).read_text() for case in recording.cases)
    assert len(set(contents)) == len(contents)
    assert sum(map(len, contents)) == recording.data_bytes
    assert all(file.name in texts for file in folder.glob("data/*"))
    assert (folder.stat().st_mode & 0o077, (folder / ".gitignore").read_text()) == (0, "*\n")


@pytest.mark.parametrize("how", [[], ["threads"], ["child"]], ids=str)
def test_the_program_prints_the_same_and_the_validation_layer_nothing(
    vulkan_program, tmp_path, capfd, monkeypatch, how
):
    layer = components.validation_layer()
    if "child" in how and (layer + components.cpu_driver("vulkan")).loader:
        pytest.skip("This host's C library is too old for a child process to load these drivers.")
    for name, value in layer.variables:
        monkeypatch.setenv(name, value)
    libraries = replace(layer, variables=())
    recorded = record(vulkan_program, *how, *WAYS, "7", out=tmp_path / "out", environment=libraries)
    monkeypatch.undo()
    printed = capfd.readouterr().out
    assert sorted(printed.splitlines()) == sorted(unrecorded(vulkan_program, *WAYS).splitlines())
    assert (recorded.exit_status, {case.name for case in recorded.cases}) == (7, {*BINDING, *SUBMITTING})


def test_what_came_before_a_crash_is_usable(vulkan_program, tmp_path):
    recorded = record(vulkan_program, "plain", "crash", out=tmp_path / "out")
    assert recorded.exit_status == 128 + signal.SIGSEGV
    assert [is_verified(case.path) for case in recorded.cases] == [True]


def test_what_came_before_ctrl_c_is_usable(vulkan_program, tmp_path):
    command = [sys.executable, "-m", "isatool", "record", "--out", tmp_path / "out", "--", vulkan_program]
    with subprocess.Popen(
        [*command, "plain", "sleep"],
        cwd=vulkan_program.parent,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        assert process.stdout.readline().startswith(b"plain ")
        os.killpg(process.pid, signal.SIGINT)
        process.communicate()
    assert process.returncode == 128 + signal.SIGINT
    assert is_verified(tmp_path / "out/plain.toml")


def test_kernels_are_chosen_by_name(vulkan_program, tmp_path):
    recorded = record(vulkan_program, *BINDING, kernels="PUSH", out=tmp_path / "out")
    assert sorted(case.name for case in recorded.cases) == ["push", "push_template"]


def test_the_size_limit_holds_and_what_it_cost_is_listed(vulkan_program, tmp_path):
    recorded = record(vulkan_program, "plain", "overlap", max_size="13k", out=tmp_path / "out")
    assert sum(file.stat().st_size for file in tmp_path.glob("out/data/*")) <= 13 * 1024
    assert [case.name for case in recorded.cases] == ["plain"]
    assert [(each.name, "--max-size" in each.reason) for each in recorded.skipped] == [("overlap", True)]


@pytest.mark.parametrize("target", ["bmg", "navi31"])
def test_a_gpu_that_is_not_there_gives_cases_with_generated_inputs(vulkan_program, tmp_path, target):
    recorded = record(vulkan_program, "plain", "overlap", "pointer", target=target, out=tmp_path / "out")
    assert [(case.generated, case.seconds) for case in recorded.cases] == [(True, None)] * 3
    assert not list(tmp_path.glob("out/data/*"))
    for case in recorded.cases:
        document = tomllib.loads(Path(case.path).read_text())
        assert (document["target"], document["recording"]["device"]) == (target, case.device)
        assert "expect" not in str(document["arguments"])
        isatool.time(case.path, plan=isatool.Plan(max_seconds=0.005)).raise_if_failed()


def test_a_program_that_launches_nothing_leaves_no_folder(cli, tmp_path):
    finished = cli("record", "--api", "vulkan", "--", "sh", "-c", "echo mine; exit 5")
    assert (finished.returncode, finished.stdout.splitlines()[0]) == (5, "mine")
    assert not [each for each in tmp_path.rglob("*") if each.is_file() and each.name != ".gitignore"]


def test_a_child_that_does_not_exec_is_recorded(vulkan_program, tmp_path):
    recorded = record(vulkan_program, "fork", "plain", "7", out=tmp_path / "out")
    assert (recorded.exit_status, [is_verified(case.path) for case in recorded.cases]) == (7, [True])


def test_any_name_gives_a_case_inside_the_folder_and_stays_text(vulkan_program, tmp_path, cli):
    names = ["../../up", "a\x1b[2Jb", "del\x7f'\"\n", "[red]k[/]", "-rf", "x" * 500, "名前", "DEL"]
    program = tmp_path / os.fsdecode(b"caf\xe9")
    program.symlink_to(vulkan_program)
    with chdir(vulkan_program.parent):
        recorded = isatool.record([program, *names], api="vulkan", out=tmp_path / "out")
    assert sorted(case.name for case in recorded.cases) == sorted(names)
    assert {load_case(case.path).path.parent for case in recorded.cases} == {tmp_path / "out"}
    shown = cli("inspect", "out", "--no-run")
    assert (shown.returncode, "\x1b[2J" in shown.stdout) == (0, False)


def test_brackets_in_a_chosen_name_are_text(vulkan_program, tmp_path):
    recorded = record(vulkan_program, "add[f16]x", "addfx", kernels="a*[f16]", out=tmp_path / "out")
    assert [case.name for case in recorded.cases] == ["add[f16]x"]


def test_buffers_leave_room_on_the_disk_for_the_cases(vulkan_program, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    rooms = chain([usage], repeat(usage._replace(free=2**20)))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: next(rooms))
    recorded = record(vulkan_program, "plain", "overlap", out=tmp_path / "out")
    assert [[each.name for each in part] for part in recorded.pipelines()] == [["plain"], ["overlap"]]


def test_the_programs_own_files_in_the_folder_outlive_an_empty_recording(tmp_path):
    script = "mkdir $0/data $0/shaders; touch $0/data/mine $0/shaders/mine"
    isatool.record(["sh", "-c", script, tmp_path / "out"], api="vulkan", out=tmp_path / "out")
    assert len(list(tmp_path.glob("out/*/mine"))) == 2
