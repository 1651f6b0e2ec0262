"""Wrong, crashing and endless kernels."""

import json
import os
import re
from pathlib import Path

import pytest

from isatool.base.errors import CompileError, InputError, TooLarge
from isatool.case import host_memory
from isatool.case.load import load_case
from tests.engine.running import execute

pytestmark = pytest.mark.slow


CASE = """
    [launch]
    items = 8
    [arguments]
    y = { type = "int32", shape = 8, %s }
"""
CHECKED, EXPECTED = CASE % "output = true", CASE % 'expect = "arange(8)"'


def opencl(body="y[i] = i;"):
    return f"kernel void k(global volatile int *y) {{\n  int i = get_global_id(0);\n  {body}\n}}"


def glsl(body="y[i] = i;", size=4):
    return f"""
        layout(local_size_x = {size}) in;
        layout(binding = 0) buffer Y {{ int y[]; }};
        void main() {{ int i = int(gl_GlobalInvocationID.x); {body} }}"""


def processes_with(marker):
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [file] if marker.encode() in file.read_bytes() else []
        except OSError:
            continue
    return found


def test_results_that_differ_name_the_first_element_and_get_no_timing(write_case, cli):
    path = write_case(CHECKED, opencl(), glsl("y[i] = i < 5 ? i : -i;"))
    done = cli("time", path, "--device", "cpu", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verified"], result["timing"]) == (1, False, None)
    (check,) = result["verification"]["checks"]
    assert (check["side"], check["first"]) == ("right", {"index": [5], "value": "-5", "reference": "5"})
    assert "y[5]" in done.stderr


def test_two_kernels_that_write_nothing_do_not_pass(run):
    result = run(CHECKED, opencl(""), glsl("if (i < 3) y[i] = 0;"))
    assert result.verified is False
    assert [(check.status, check.failing, check.first.index) for check in result.verification.checks] == [
        ("unwritten", 8, [0]),
        ("unwritten", 5, [3]),
    ]


def test_an_endless_kernel_is_stopped_and_the_other_sides_result_is_kept(run):
    # This starts the drivers, so that the short deadline is the kernel's alone.
    assert run(EXPECTED, opencl(), glsl()).verified
    result = run(EXPECTED, opencl("while (y[i] != 1) {}"), glsl(), left="launch.group_size = 8", deadline=3)
    assert (result.verified, result.timing) == (None, None)
    assert re.search(r"left side \(k\.cl, OpenCL.* 3 s", result.error)
    assert [(check.side, check.status) for check in result.verification.checks] == [("right", "agrees")]


def test_a_crash_is_a_message_and_leaves_no_process(write_case, cli, tmp_path):
    path = write_case(EXPECTED, opencl("*(y + i + (1L << 44)) = 1;"), glsl())
    done = cli("time", path, "--device", "cpu", "--json", env=os.environ | {"MARK": str(tmp_path)})
    result = json.loads(done.stdout)
    assert (done.returncode, result["verified"], result["timing"]) == (3, None, None)
    assert "Segmentation fault" in result["error"]
    assert "left side (k.cl, OpenCL" in done.stderr
    assert processes_with(f"MARK={tmp_path}") == []


def test_a_compile_error_has_its_file_and_line(run):
    with pytest.raises(CompileError, match=r"k\.cl:3:.*nothing"):
        run(CHECKED, opencl("y[i] = nothing;"))


def test_a_launch_too_large_for_the_device_is_refused(run):
    with pytest.raises(InputError, match="workgroups, but llvmpipe"):
        run(CHECKED, glsl=glsl(), right="launch.groups = [1, 70000]")


def test_what_is_unfair_is_reported(run):
    result = run(
        CHECKED,
        opencl(),
        glsl(),
        left='cl_options = "-cl-fast-relaxed-math"\nlaunch.group_size = 8',
        right="robust = true",
    )
    assert result.verified
    sizes, math, robust = result.unfair
    assert re.findall(r"\d+", sizes) == ["8", "4"]
    assert re.search("-cl-fast-relaxed-math.*left.*right", math)
    assert re.search("Robust.* off .*left.*right", robust)


def test_a_cpu_runs_without_the_required_subgroup_size_and_says_so(run):
    result = run(EXPECTED, glsl=glsl(), right="simd = 32")
    assert result.verified
    assert any("subgroup size" in note for note in result.notes)


def test_an_untrusted_case_does_not_run_on_the_cpu(write_case):
    with pytest.raises(InputError, match="only on a GPU"):
        execute(load_case(write_case(CHECKED, opencl()), confined=True), device="cpu")


def test_every_copy_of_a_buffer_must_fit_in_the_hosts_memory(run, monkeypatch):
    """Its fill, and on each side the CPU driver's copy and the one in transit."""
    case = EXPECTED + 'large = { type = "int8", shape = "2**23", fill = 0 }'
    monkeypatch.setattr(host_memory, "available_host_bytes", lambda: 5 * 2**23 + 1000)
    assert run(case, opencl(), glsl()).verified
    monkeypatch.setattr(host_memory, "available_host_bytes", lambda: 5 * 2**23)
    with pytest.raises(TooLarge):
        run(case, opencl(), glsl())
