"""A program that never ends, signals, a full disk, and a recording that is damaged or someone else's."""

import json
import os
import shutil
import signal
import sys
import time

import pytest

import isatool
from isatool.base.errors import InputError
from isatool.recording.folder import RecordingFolder
from isatool.workflows.programs import signals

pytestmark = pytest.mark.slow

PROGRAM = """
import sys, numpy, pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
source = '''
    kernel void one(global int *y) { y[get_global_id(0)] = 1; }
    kernel void two(global int *y) { y[get_global_id(0)] += 1; }
    kernel void endless(global volatile int *y) { while (y[0]) {} }'''
y = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numpy.zeros(64, "int32"))
for name in sys.argv[1:]:
    getattr(cl.Program(context, source).build(f"-D FOR_{name}"), name)(queue, (64,), (16,), y)
    queue.finish()
"""
RECORD = ["-m", "isatool", "record", "--api", "opencl", "--out", "out", "--", sys.executable, "-c", PROGRAM]


def record(out, *kernels):
    return isatool.record([sys.executable, "-c", PROGRAM, *kernels], api="opencl", out=out)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return record(tmp_path_factory.mktemp("recorded") / "out", "one", "two").folder


@pytest.fixture
def recording(original, tmp_path):
    return shutil.copytree(original, tmp_path / "recording")


@pytest.fixture
def stuck(start, processes, until):
    command = start(*RECORD, "one", "endless")
    until(lambda: any(b"/endless.so" in loaded for loaded in processes().values()))
    return command


def errors_in(recording):
    return {row.label: row.error for row in isatool.inspect(recording, run=False).rows if row.error}


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("numbers", [[signal.SIGINT] * 3, [signal.SIGTERM], [signal.SIGHUP]])
def test_a_signal_ends_an_endless_kernel_and_keeps_what_came_before(stuck, numbers, tmp_path, processes):
    for number in numbers:
        stuck.send_signal(number)
        time.sleep(0.1)
    stuck.communicate(timeout=120)
    saved = json.loads((tmp_path / "out/record.json").read_text())
    assert stuck.returncode == 128 + (signal.SIGHUP if signal.SIGHUP in numbers else signal.SIGTERM)
    assert ([each["name"] for each in saved["cases"]], processes()) == (["one"], {})
    assert [each["name"] for each in saved["skipped"]] == ["endless"]


def test_the_program_dies_with_a_recorder_that_is_killed(stuck, processes, until):
    stuck.kill()
    assert until(lambda: not processes())


def test_a_program_that_ignores_the_signal_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(signals, "GRACE_SECONDS", 0.1)
    deaf = f"trap '' TERM; sleep 0.5; kill {os.getpid()}; exec sleep 100"
    result = isatool.record(["sh", "-c", deaf], api="opencl", out=tmp_path / "out")
    assert result.exit_status == 128 + signal.SIGKILL


def test_an_interrupt_while_saving_keeps_the_finished_cases(tmp_path, monkeypatch):
    write_source = RecordingFolder._write_source

    def interrupted(self, pipeline, stem):
        if pipeline.dispatches == 1:
            raise KeyboardInterrupt
        return write_source(self, pipeline, stem)

    monkeypatch.setattr(RecordingFolder, "_write_source", interrupted)
    monkeypatch.setattr(
        "isatool.recording.recorder.Recorder.pipelines",
        property(lambda self: sorted(self._pipelines.values(), key=lambda each: -each.dispatches)),
    )
    record(tmp_path / "out", "one", "two", "two")
    assert errors_in(tmp_path / "out") == {"one": "The saving was interrupted."}


def test_a_disk_with_no_room_for_buffers_is_named_and_left_empty(in_namespace, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    done = in_namespace(
        "mkdir disk && mount -t tmpfs -o size=64k none disk; "
        'isatool record --api opencl --out disk/out -- "$0" program.py one; ls -A disk'
    )
    assert done.stdout == ""
    assert "would fill the disk" in " ".join(done.stderr.split())


def test_two_recordings_at_once_into_one_folder_are_both_whole(start, tmp_path):
    for command in [start(*RECORD, "one"), start(*RECORD, "two")]:
        command.communicate(timeout=120)
    rows = [isatool.inspect(each.parent, run=False).rows for each in tmp_path.glob("out/**/record.json")]
    assert sorted((row.label, row.error) for (row,) in rows) == [("one", None), ("two", None)]


@pytest.mark.parametrize(("content", "cause"), [(b"cut", "cut short"), (b"x" * 256, "was changed")])
def test_a_damaged_buffer_costs_its_case_and_is_not_taken_for_a_wrong_result(recording, content, cause):
    (file,) = (each for each in recording.glob("data/*") if each.read_bytes()[0] == 2)
    file.write_bytes(content)
    assert [(name, cause in error) for name, error in errors_in(recording).items()] == [("two", True)]
    for command in (isatool.tune, isatool.time):
        with pytest.raises(InputError, match=cause):
            command(recording / "two.toml")


@pytest.mark.parametrize(("old", "new"), [('"dispatches": ', '"dispatches": -'), ('"cases"', '"')])
def test_a_damaged_list_is_refused(recording, old, new):
    edit(recording / "record.json", old, new)
    with pytest.raises(InputError, match="is not what `isatool record` writes"):
        isatool.inspect(recording)


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("one.toml", "[left]", '[left]\ntoolchain = "./build"', "not a released one"),
        ("one.toml", "[left]", '[left]\ncl_options = "-Xclang -load -Xclang a.so"', "list of safe options"),
        ("one.toml", "sources/", "../other/sources/", "outside the case's folder"),
        ("one.toml", '"data/', '"../other/data/', "outside the case's folder"),
        ("sources/one.cl", "kernel void one", '#include "../../other/one.toml"\nkernel void one', "outside"),
        ("record.json", '"one.toml"', '"../other/one.toml"', "lies outside"),
    ],
)
def test_a_recording_reaches_nothing_outside_its_folder(recording, file, old, new, cause):
    shutil.copytree(recording, recording.parent / "other")
    edit(recording / file, old, new)
    assert [(name, cause in error) for name, error in errors_in(recording).items()] == [("one", True)]


def test_a_case_that_is_a_link_out_of_the_recording_is_refused(recording, original):
    (recording / "one.toml").unlink()
    (recording / "one.toml").symlink_to(f"{original}/one.toml")
    assert "lies outside" in errors_in(recording)["one"]


def test_a_kernel_with_doubles_names_its_source_and_a_target_that_has_them(recording):
    edit(recording / "sources/one.cl", "= 1;", "= (double)y[0] / 3;")
    advice, diagnostic = errors_in(recording)["one"].splitlines()
    assert diagnostic.startswith("one.cl:2:")
    target = advice.partition("--target ")[2].rstrip(".")
    assert isatool.inspect(recording / "one.toml", target=target, run=False).programs


def test_a_recording_in_place_of_a_case_is_named_as_one(recording):
    with pytest.raises(InputError, match="is a recording"):
        isatool.tune(recording)
