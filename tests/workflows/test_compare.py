"""The main job, on the real compilers and drivers."""

import json
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

import isatool
from isatool.case.variant import read_variant
from isatool.compilers.offline import OfflineCompiler, OtherWidths
from isatool.worker.pool import close_idle_workers

pytestmark = pytest.mark.slow


SCALE_CL = "kernel void scale(global const float *x, global float *y) {{ int i = get_global_id(0); {} }}\n"
SCALE_GLSL = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
void main() { uint i = gl_GlobalInvocationID.x; y[i] = 2.0 * x[i]; }
"""
SCALE_CASE = """format = 1
left = { source = "scale.cl", toolchain = "igc-1.0" }
right = { source = "scale.comp", toolchain = "mesa-25.0" }
launch = { items = [256] }
[arguments]
x = { type = "float32", shape = [256] }
y = { type = "float32", shape = [256], output = true }
"""


def write_scale(folder, statement="y[i] = 2.0f * x[i];"):
    (folder / "scale.cl").write_text(SCALE_CL.format(statement))
    (folder / "scale.comp").write_text(SCALE_GLSL)
    (folder / "scale.toml").write_text(SCALE_CASE)


def ids(findings):
    return [finding.id for finding in findings]


def test_matmul_shows_the_founding_bug(matmul_run):
    run = matmul_run
    assert run.verified is True
    assert (run.left.dialect, run.right.dialect) == ("iga", "mesa")
    assert run.right.reported.scheduler == "lifo"
    assert run.right.reported.schedulers_passed_over == ["top-down", "non-lifo", "none"]
    assert run.gap.slower == "right"
    blamed = {finding.id for finding in run.findings if finding.side == "right"}
    assert {"fallback-scheduler", "exposed-load-latency", "per-lane-uniform-load", "simd-choice"} <= blamed
    wide = [load for load in run.right.loads if load.space == "local" and load.registers == 8]
    assert wide
    assert any(load.distance == 0 for load in wide)
    assert all(load.block for load in run.left.loads if load.space == "local")
    assert {width.simd_width for width in run.sides["right"].other_widths} == {8, 32}


def test_a_time_from_other_builds_is_never_tied_to_the_listings(matmul_run):
    timing = matmul_run.timing
    assert timing.matches_listing is False
    assert timing.ratio > 0
    assert timing.device_kind == "gpu" or timing.verdict is None


def test_a_moved_run_reproduces_its_listings_with_its_own_command(matmul_run, tmp_path, cli):
    moved = shutil.copytree(matmul_run.folder, tmp_path / "moved run")
    again = cli(*matmul_run.command[1:], "--max-time", "0.005", "--out", tmp_path / "again", cwd=moved)
    assert again.returncode == 0, again.stderr
    for name in ("left", "right"):
        assert getattr(isatool.load_run(tmp_path / "again"), name) == getattr(matmul_run, name)


def test_a_saved_run_names_no_folder_of_this_machine(matmul_run):
    folder = Path(matmul_run.folder)
    for name in ("run.json", "report.md", matmul_run.case_file):
        text = (folder / name).read_text()
        assert str(folder.parent) not in text
        assert str(Path(isatool.__file__).parents[1]) not in text


def test_a_newer_mesa_has_lost_the_per_lane_loads(tmp_path):
    run = isatool.compare("matmul", left="mesa-22.3", right="mesa-25.0", run=False, out=tmp_path)
    assert (run.left.dialect, run.right.dialect) == ("mesa", "mesa")
    assert (run.verified, run.timing) == (None, None)
    assert "per-lane-uniform-load" in ids(run.left.findings)
    assert "per-lane-uniform-load" not in ids(run.right.findings)


def test_bare_sources_print_the_object_that_is_saved(tmp_path, cli):
    write_scale(tmp_path)
    done = cli("compare", "scale.cl", "scale.comp", "--no-run", "--target", "bmg", "--json", "-D", "UNUSED=3")
    assert done.returncode == 0, done.stderr
    printed = json.loads(done.stdout)
    saved = json.loads((tmp_path / printed["folder"] / "run.json").read_text())
    assert printed["folder"].startswith("reports/scale-")
    assert printed | {"folder": None} == saved
    assert saved["schema"] == 1
    for side in saved["sides"].values():
        assert "latest" not in side["build"]["toolchain"]
        assert side["build"]["defines"] == {"UNUSED": "3"}


def test_a_source_against_itself_shows_no_gap(tmp_path):
    write_scale(tmp_path)
    run = isatool.compare(tmp_path / "scale.comp", tmp_path / "scale.comp", run=False, out=tmp_path / "out")
    assert run.findings == []
    assert run.gap.ratio == (1, 1)


def test_results_that_differ_give_exit_1_the_element_and_no_verdict(tmp_path, cli):
    write_scale(tmp_path, "y[i] = (i == 77 ? 3.0f : 2.0f) * x[i];")
    done = cli("compare", "scale.toml", "--out", "out")
    assert done.returncode == 1
    assert "[77]" in done.stderr
    run = isatool.load_run(tmp_path / "out")
    assert (run.verified, run.timing) == (False, None)


def test_an_endless_kernel_gives_exit_3_and_keeps_the_listings(tmp_path, cli):
    write_scale(tmp_path, "while (((volatile global const float *)x)[i] < 5.0f) y[i] += 1.0f;")
    # The first command fills the compile cache, so that the short deadline is the kernel's alone.
    assert cli("compare", "scale.toml", "--no-run").returncode == 0
    done = cli("compare", "scale.toml", "--out", "out", "--timeout", "8", "--device", "cpu")
    assert done.returncode == 3
    assert "did not finish within 8 s" in done.stderr
    run = isatool.load_run(tmp_path / "out")
    assert run.verified is None
    assert run.left.counted.instructions > 0


def test_a_lost_compiler_keeps_the_other_sides_listing(tmp_path):
    write_scale(tmp_path)
    options = isatool.BuildOptions(defines={"ONLY_HERE": f"unique_{uuid.uuid4().hex}"})
    isatool.dump(tmp_path / "scale.cl", target="tgl", toolchain="igc-1.0", options=options, source_lines=True)
    close_idle_workers()
    with pytest.raises(isatool.EnvironmentFailure, match="The partial results are in"):
        isatool.compare(
            tmp_path / "scale.toml", run=False, options=options, timeout=1e-6, out=tmp_path / "out"
        )
    assert "send" in (tmp_path / "out" / "listings" / "left.asm").read_text()
    with pytest.raises(isatool.InputError, match="did not finish"):
        isatool.load_run(tmp_path / "out")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["scale.cl"], "one side only"),
        (["scale.cl", "missing.comp"], "missing.comp"),
        (["scale.toml", "--left", "mesa-25.0"], "cannot compile scale.cl"),
        (["scale.toml", "--target", "bmg"], "igc-latest"),
        (["scale.toml", "--target", "tlg"], "not a target"),
        (["broken.cl", "scale.comp"], "broken.cl:2"),
        (["matmull"], "matmul"),
    ],
)
def test_bad_input_gives_exit_2_and_saves_nothing(tmp_path, cli, arguments, cause):
    write_scale(tmp_path)
    (tmp_path / "broken.cl").write_text("kernel void k(global int *x) {\n  x[0] = undeclared;\n}\n")
    done = cli("compare", *arguments, "--no-run")
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "reports").exists()


def test_a_target_that_the_cases_toolchain_does_not_know_names_the_flag(cli):
    done = cli("compare", "matmul", "--target", "bmg", "--no-run")
    assert (done.returncode, "These do: igc-latest. Name one with --left." in done.stderr) == (2, True)


def test_a_repeated_run_gives_what_a_fresh_one_does(matmul_run, tmp_path, monkeypatch):
    repeated = isatool.compare("matmul", run=False, out=tmp_path)
    monkeypatch.setenv("ISATOOL_NO_COMPILE_CACHE", "1")
    fresh = isatool.compare("matmul", run=False, out=tmp_path)
    for part in ("left", "right", "findings", "gap", "alignment", "sides"):
        assert getattr(repeated, part) == getattr(fresh, part)


def test_a_width_that_is_lost_with_its_compiler_is_named(tmp_path):
    write_scale(tmp_path)
    options = isatool.BuildOptions(defines={"ONLY_HERE": f"unique_{uuid.uuid4().hex}"})
    listing = isatool.dump(tmp_path / "scale.comp", options=options)
    close_idle_workers()  # One that is already started could answer within any deadline.
    said = []
    listener = isatool.Progress()
    listener.say = said.append
    isatool.set_progress(listener)
    try:
        with OtherWidths(
            OfflineCompiler(read_variant(tmp_path / "scale.comp", options), None, "tgl", 1e-6)
        ) as widths:
            assert list(widths.besides(listing)) == []
    finally:
        isatool.set_progress(isatool.Progress())
    assert len(said) == 2
    assert all("is not compared at SIMD" in message for message in said)


def test_a_repeated_comparison_of_sources_loads_no_analysis(tmp_path):
    write_scale(tmp_path)
    script = """
import sys, isatool, isatool.engine.listings
# On a busy machine, even cached builds would leave time to analyse.
isatool.engine.listings._SECONDS_TO_IDLE = None
isatool.compare("scale.cl", "scale.comp", run=False)
print(sorted({"numpy", "isatool.analysis"} & sys.modules.keys()))
"""
    loaded = [
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) for _ in range(2)
    ]
    assert loaded == ["['isatool.analysis', 'numpy']\n", "[]\n"]
