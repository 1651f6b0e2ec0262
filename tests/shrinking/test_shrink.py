"""The command, on real compilers. What it says that it kept is there when the result is inspected."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path
from statistics import mean

import pytest

import isatool
from isatool.cli import options
from isatool.results import shrink as defaults
from isatool.shrinking import wrong_result
from tests.shrinking.kernels import SHADER, miscompiled_case

pytestmark = pytest.mark.slow

HEADER = """// Helpers.
struct Unused { float x; };
float damp(float x) { return x * 0.5 + 1.0; }
#define AT(i) ((i) % p.width + (i) / p.width * PITCH)
"""
DIVIDING = {
    ".comp": """#version 450
#include "helpers.glsl"
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint PITCH = 0;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform P { uint width; uint count; } p;
void main() {
  uint me = gl_GlobalInvocationID.x;
  T sum = 0;
  for (uint i = 0; i < p.count; i++) sum += damp(x[AT(me + i)]);
  if (sum < 0) sum = exp(sum);
  y[me] = sum;
}
""",
    ".cl": """kernel void other(global int *y) { y[0] = 1; }
kernel void k(global const T *x, global T *y, uint width, uint count) {
  uint me = get_global_id(0);
  T sum = 0;
  for (uint i = 0; i < count; i++) sum += x[(me + i) % width] * 0.5f;
  if (sum < 0) sum = exp(sum);
  y[me] = sum;
}
""",
}
OPTIONS = {".comp": {"spec": {0: 64, "PITCH": 32}}, ".cl": {"entry": "k", "cl_options": "-DUNUSED=1"}}
BUILDS = {
    ".comp": {"toolchain": "mesa-25.0", "target": "dg2"},
    ".cl": {"toolchain": "igc-1.0", "target": "tgl"},
}
FLAGS = ["-D", "T=float", "--spec", "0=64", "--spec", "1=32", "--toolchain", "mesa-25.0", "--target", "dg2"]


@pytest.fixture
def dividing(tmp_path):
    def write(suffix):
        (tmp_path / "helpers.glsl").write_text(HEADER)
        (tmp_path / f"k{suffix}").write_text(DIVIDING[suffix])
        return tmp_path / f"k{suffix}"

    return write


def findings_in(path, **build):
    (program,) = isatool.inspect(path, **build).programs
    return {each.id: each for each in program.findings}, program


@pytest.mark.parametrize("suffix", DIVIDING)
def test_the_finding_keeps_its_size_in_a_source_that_stands_alone(dividing, tmp_path, suffix):
    source, build = dividing(suffix), BUILDS[suffix]
    given = isatool.BuildOptions(defines={"T": "float"}, **OPTIONS[suffix])
    before = findings_in(source, options=given, **build)[0]["integer-division"]
    result = isatool.shrink(source, finding="integer-division", options=given, out=tmp_path / "out", **build)
    assert source.read_text() == DIVIDING[suffix]
    assert Path(result.source).read_text() == result.text
    assert not re.search(r"#\s*(include|define|if)|exp\(|other|Unused|constant_id", result.text)
    assert result.lines_after == len(result.text.splitlines()) < result.lines_before
    assert (result.stopped_by, result.basis, result.crashes) == ("done", "source", 0)

    alone = tmp_path / "elsewhere" / f"alone{suffix}"
    alone.parent.mkdir()
    alone.write_text(result.text)
    findings, program = findings_in(alone, **build)
    after = findings["integer-division"]
    assert (after.cost, len(after.lines)) == (result.size_after.cost, result.size_after.cited)
    assert mean(after.cost) >= 0.75 * mean(before.cost)
    assert len(after.lines) >= 0.75 * len(before.lines)
    assert program.estimated.hot_loop.is_loop
    assert re.search(r"\by\[.*\] =", result.text)
    assert findings_in(result.case)[0]["integer-division"].cost == after.cost
    assert "integer-division" in isatool.render_report(result.folder, "markdown")


def test_a_finding_that_only_the_launch_shows_keeps_its_case(tmp_path):
    (tmp_path / "k.comp").write_text(
        """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer I { uint at[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform P { uint count; };
shared float tile[1024];
void main() {
  uint me = gl_LocalInvocationID.x;
  for (uint k = 0; k < 16; k++) tile[k * 64 + me] = x[k * 64 + me];
  barrier();
  float sum = sqrt(abs(x[me]));
  uint from = at[me];
  for (uint k = 0; k < count; k++) sum += tile[from + k % 16];
  y[gl_GlobalInvocationID.x] = sum;
}
"""
    )
    (tmp_path / "k.toml").write_text(
        """format = 1
target = "dg2"
right = { source = "k.comp", toolchain = "mesa-25.0" }
launch = { groups = 256 }
[arguments]
x = { type = "float32", shape = 1024 }
at = { type = "uint32", shape = 64, fill = "arange(64) * 16" }
y = { type = "float32", shape = 16384, output = true }
count = 64
"""
    )
    result = isatool.shrink(tmp_path / "k.toml", finding="local-bank-conflicts", out=tmp_path / "out")
    findings, program = findings_in(result.case)
    assert result.basis == "emulation"
    assert "sqrt" not in result.text
    assert mean(findings["local-bank-conflicts"].cost) >= 0.7 * mean(result.size_before.cost)
    assert program.emulated.faults == []


def test_the_other_launches_of_a_sequence_keep_their_source(tmp_path, few_cuts):
    (tmp_path / "scale.h").write_text("#define SCALE 2.0f")
    first = "kernel void first(global float *t) { t[get_global_id(0)] = SCALE * get_global_id(0); }"
    second = """kernel void second(global const float *t, global float *y, local float *tile, uint n) {
      uint me = get_local_id(0), from = (uint)t[me] * 8;
      for (uint k = 0; k < 16; k++) tile[k * 64 + me] = SCALE;
      barrier(CLK_LOCAL_MEM_FENCE);
      float sum = 0;
      for (uint k = 0; k < n; k++) sum += tile[from + k % 16];
      y[get_global_id(0)] = sum;
    }"""
    (tmp_path / "k.cl").write_text(f'#include "scale.h"\n{first}\n{second}')
    launch = '[[launch]]\nentry = "{}"\nitems = 4096\ngroup_size = 64\n'
    (tmp_path / "k.toml").write_text(
        f"""format = 1
target = "tgl"
left = {{ source = "k.cl", toolchain = "igc-1.0" }}
{launch.format("first") + launch.format("second")}listed = true
[arguments]
t = {{ type = "float32", shape = 4096, scratch = true }}
y = {{ type = "float32", shape = 4096, output = true }}
tile = {{ local = 4096 }}
n = 64
"""
    )
    result = isatool.shrink(tmp_path / "k.toml", finding="local-bank-conflicts", out=tmp_path / "out")
    assert (result.basis, "first" in result.text) == ("emulation", False)
    (tmp_path / "scale.h").unlink()
    assert "local-bank-conflicts" in findings_in(result.case)[0]


def test_a_real_miscompile_is_cut_down_to_its_shift(tmp_path):
    result = isatool.shrink(miscompiled_case(tmp_path), out=tmp_path / "out")
    assert (result.finding, result.side, len(result.right_on)) == (None, "right", 2)
    assert re.search(r">>.*& 15", result.text)
    assert not re.search("tile|for|barrier", result.text)
    verdicts = [findings_in(result.case, toolchain=each)[1].emulated for each in ("mesa-22.3", "mesa-latest")]
    assert [(each.verified, each.faults) for each in verdicts] == [(False, []), (True, [])]
    assert isatool.time(result.case, device="cpu", plan=isatool.Plan(max_seconds=0.01)).verified


def test_a_saved_run_is_shrunk_with_no_cpu_driver(tmp_path, monkeypatch, few_cuts):
    run = isatool.compare(miscompiled_case(tmp_path), run=False, out=tmp_path / "run")
    for name in ("Runner", "measure", "place"):
        monkeypatch.setattr(wrong_result, name, None)
    result = isatool.shrink(run, wrong=True, out=tmp_path / "out")
    assert result.right_on == ["mesa-latest for tgl, emulated"]
    assert "tile" not in result.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("uint(low >> uint16_t(count & 15))", "(value & 0xffff) >> (count & 15)", "no wrong result to keep"),
        ("sum ^= r", "sum += r", "not shown to be right on the CPU driver"),
        ("tile[lane ^ 1]", "b[i + 64]", "a fault of its own"),
    ],
)
def test_a_result_that_is_right_or_is_the_kernels_own_fault_is_refused(tmp_path, old, new, message):
    with pytest.raises(isatool.InputError, match=message):
        isatool.shrink(
            miscompiled_case(tmp_path, SHADER.replace(old, new)), wrong=True, side="right", out=tmp_path / "o"
        )
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"finding": "spills"}, "no spills to keep.* has .*integer-division"),
        ({"finding": "spill"}, "Did you mean .?spills"),
        ({"finding": "spills", "wrong": True}, "only one"),
        ({"wrong": True}, "needs a case with a launch"),
        ({"keep": 0}, "--keep"),
        ({"budget": float("nan")}, "budget"),
        ({"side": "left"}, "--side takes right"),
        ({"toolchain": "igc-1.0"}, "cannot compile"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(dividing, tmp_path, given, message):
    build = isatool.BuildOptions(defines={"T": "float"}, **OPTIONS[".comp"])
    with pytest.raises(isatool.InputError, match=message):
        isatool.shrink(dividing(".comp"), options=build, out=tmp_path / "out", **BUILDS[".comp"] | given)


def test_a_module_is_refused(tmp_path):
    (tmp_path / "k.spv").write_bytes(b"\x03\x02\x23\x07" + bytes(16))
    with pytest.raises(isatool.InputError, match="only a source can be shrunk"):
        isatool.shrink(tmp_path / "k.spv", out=tmp_path / "out")


def test_with_no_time_the_result_is_still_one_file_with_the_finding(dividing, cli):
    done = cli(
        "shrink", dividing(".comp"), "--finding", "integer-division", "--budget", "0.001", "--json", *FLAGS
    )
    result = json.loads(done.stdout)
    assert (result["schema"], result["stopped_by"], result["tests"]) == (1, "budget", 0)
    assert "#include" not in result["text"]
    assert result["size_after"] == result["size_before"]
    assert (options.DEFAULT_SHRINK_BUDGET, options.DEFAULT_KEEP) == (
        defaults.DEFAULT_BUDGET,
        defaults.DEFAULT_KEEP,
    )


def test_ctrl_c_keeps_the_best_so_far(tmp_path):
    command = [sys.executable, "-m", "isatool", "shrink", Path(__file__).parents[2] / "shaders/matmul.comp"]
    command += ["--toolchain", "mesa-22.3", "--finding", "per-lane-uniform-load"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "--out", "out", "--json"], cwd=tmp_path, text=True, **pipes) as process:
        first = next(int(line.split()[1]) for line in process.stderr if line.startswith("Preprocessed"))
        next(line for line in process.stderr if line.startswith("Test"))
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    assert (process.returncode, result["stopped_by"], result["crashes"]) == (130, "interrupt", 0)
    assert result["lines_after"] < first
    assert "per-lane-uniform-load" in findings_in(tmp_path / result["case"])[0]
