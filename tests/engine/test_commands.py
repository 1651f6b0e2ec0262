import json

import pytest

from isatool.case.bundled import bundled_cases
from isatool.measure.plan import Plan
from isatool.workflows.new import new
from isatool.workflows.time import time

pytestmark = pytest.mark.slow


SAXPY_CL = """
kernel void saxpy(global const float4 *x, global float4 *y, float alpha, int N) {
  int i = get_global_id(0);
  if (i < N) y[i] += alpha * x[i] + OFFSET;
}"""
SAXPY_GLSL = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { vec4 data[]; } source;
layout(binding = 1) buffer Y { vec4 data[]; } result;
layout(push_constant) uniform P { float alpha; int N; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < N) result.data[i] += alpha * source.data[i] + OFFSET;
}"""


def test_matmul_verifies_on_the_cpu_and_gets_no_verdict(cli):
    done = cli("time", "matmul", "--device", "cpu", "--max-time", "0.2", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["schema"], result["verified"]) == (0, 1, True)
    assert {(check["side"], check["against"]) for check in result["verification"]["checks"]} == {
        ("left", "numpy"),
        ("right", "numpy"),
        ("right", "left"),
    }
    timing = result["timing"]
    assert (timing["device_kind"], timing["verdict"], timing["matches_listing"]) == ("cpu", None, False)
    assert timing["same_device"] is False
    assert timing["left"]["gflops"] > 0
    assert any("ran on the CPU" in note for note in result["notes"])


def test_a_new_case_runs_as_written_and_overwrites_nothing(cli, tmp_path):
    (tmp_path / "my kernels").mkdir()
    (tmp_path / "my kernels" / "saxpy.cl").write_text(SAXPY_CL)
    (tmp_path / "saxpy.comp").write_text(SAXPY_GLSL)
    (tmp_path / "saxpy.toml").write_text("mine")
    assert "Wrote saxpy-2.toml" in cli("new", "my kernels/saxpy.cl", "saxpy.comp", "-D", "OFFSET=2").stdout
    assert (tmp_path / "saxpy.toml").read_text() == "mine"
    assert len((tmp_path / "saxpy-2.toml").read_text().splitlines()) < 30

    done = cli("time", "saxpy-2.toml", "-D", "SIZE=256", "--device", "cpu", "--max-time", "0.05")
    assert done.returncode == 0, done.stderr
    assert "Verified:" in done.stdout
    assert "No verdict" in done.stdout


def test_a_new_case_for_images(tmp_path):
    bundled = bundled_cases()["downsample"].parent.parent
    written = new(bundled / "cl_kernels/downsample.cl", bundled / "shaders/downsample.comp", folder=tmp_path)
    assert any(note.startswith("bilinear: ") for note in written.notes)
    assert time(written.path, device="cpu", plan=Plan(max_seconds=0.02)).verified


def test_devices_lists_a_default_for_each_api(cli):
    rows = json.loads(cli("devices", "--json").stdout)["devices"]
    assert sorted(row["device"]["api"] for row in rows if row["default"]) == ["opencl", "vulkan"]
    table = cli("devices").stdout
    assert all(row["device"]["driver"] in table for row in rows)


def test_an_unknown_device_lists_the_known(cli):
    done = cli("time", "matmul", "--device", "no such card")
    assert done.returncode == 2
    assert "(OpenCL)" in done.stderr


def test_cases_lists_every_bundled_case(cli):
    listed = json.loads(cli("cases", "--json").stdout)["cases"]
    assert [case["name"] for case in listed] == list(bundled_cases())
    assert "matmul" in cli("cases").stdout


@pytest.mark.parametrize("length", ["3", ""])
def test_a_new_case_pairs_an_array_of_descriptors_with_separate_pointers(tmp_path, length):
    (tmp_path / "k.cl").write_text(
        "kernel void k(global const float *p, global const float *q, global float *r, constant float *w) {"
        "  int i = get_global_id(0); r[i] = p[i] - w[3] * q[i]; }"
    )
    (tmp_path / "k.comp").write_text(f"""#version 450
        #extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer B {{ float at[]; }} b[{length}];
        layout(binding = 1) uniform W {{ vec4 w[2]; }};
        void main() {{
          uint i = gl_GlobalInvocationID.x, last = 2 * gl_NumWorkGroups.y;
          b[last].at[i] = b[0].at[i] - w[0].w * b[1].at[i];
        }}""")
    written = new(tmp_path / "k.cl", tmp_path / "k.comp", folder=tmp_path)
    assert '{ b = ["p", "q", "r"] }' in (tmp_path / "k.toml").read_text()
    assert len(written.notes) == (not length)
    assert time(written.path, device="cpu", plan=Plan(max_seconds=0.02)).verified
