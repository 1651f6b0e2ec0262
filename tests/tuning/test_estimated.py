"""`tune` and `compare --experiments` with no GPU, with the real edits and compilers."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import isatool
from isatool.case.load import load_case
from isatool.case.variant import variant_of
from isatool.results.finding import Experiment
from isatool.tuning.experiments import suspects, with_experiments

pytestmark = pytest.mark.slow


def test_the_founding_bugs_workaround_is_a_candidate(tmp_path, one_edit):
    options = isatool.BuildOptions(defines={"N": "512"})
    result = isatool.tune("matmul", target="tgl", budget=600, options=options, out=tmp_path)
    assert (result.side, result.origin, result.proven, result.verified) == ("right", "estimated", False, True)
    assert [each.edit for each in result.with_status("applied")] == ["simd-width"]
    assert result.ratio < 0.8
    assert load_case(result.case).right.options.simd == 8
    assert "requiredSubgroupSize = 8" in (tmp_path / "changes.txt").read_text()
    assert "Candidate" in isatool.render_report(tmp_path, "markdown")


@pytest.mark.parametrize(("is_fitted", "status"), [(False, "applied"), (True, "wrong")])
def test_a_recording_with_one_launch_checks_its_candidate_on_other_floats(
    write_case, edits, is_fitted, status
):
    case = write_case(check='expect = "y.npy"')
    x = np.linspace(1, 2, 8192, dtype=np.float32)
    np.save("x.npy", x)
    np.save("y.npy", 2 * x + 1)
    text = case.read_text().replace("format = 1", 'format = 2\nrecording = { program = "app" }')
    case.write_text(text.replace("x = {", 'x = { fill = "x.npy",').replace("3000", "100"))
    edits("quick", "QUICK", values={"FITTED": "1.0"} if is_fitted else {})
    result = isatool.tune(case, target="tgl", budget=600)
    assert result.edits[0].status == status
    assert "fresh inputs" in (result.edits[0].reason or result.checked_on[1])


def test_a_bare_source_gets_a_patch_that_applies_and_is_itself_left_alone(cli, tmp_path):
    text = """kernel void k(global const float *x, global float *y) {
  size_t i = get_global_id(0);
  float v = x[i];
  for (int pass = 0; pass < 64; pass++) v = sin(v) / (v + 3.0f);
  y[i] = v;
}
""".replace("\n", "\r\n")
    (source := tmp_path / "my kernel.cl").write_bytes(text.encode())
    done = cli("tune", source.name, "--target", "tgl", "--assume", "all", "--json")
    result = json.loads(done.stdout)
    assert (result["origin"], result["ratio"] < 0.9, result["verified"]) == ("estimated", True, None)
    assert source.read_bytes() == text.encode()
    edited = variant_of(load_case(tmp_path / result["case"]).right)
    if result["patch"]:
        subprocess.run(["git", "apply", Path(result["folder"], "tune.patch")], cwd=tmp_path, check=True)
    assert source.read_bytes() == edited.content


def test_a_finding_whose_remedy_wins_nothing_goes_last_and_one_that_wins_goes_first(matmul_run):
    first, *_, last = (each.id for each in suspects(matmul_run, "right"))
    tried = Experiment(edit="unroll", ratio=1.0, origin="measured", label="unroll it")
    run = with_experiments(
        matmul_run, "right", {first: tried, last: replace(tried, ratio=0.7, gap_closed=0.85)}
    )
    own = [each for each in run.findings if each.side == "right"]
    assert (own[0].id, own[-1].id, own[-1].gap_share) == (last, first, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"assume": "restrickt"}, "restrict"),
        ({"side": "top"}, "left or right"),
        ({"budget": float("nan")}, "above 0"),
        ({"device": "cpu", "target": "tgl"}, "only one"),
        ({"side": "left", "toolchain": "mesa-25.0"}, "cannot compile"),
    ],
)
def test_a_bad_option_is_named(options, message, tmp_path):
    with pytest.raises(isatool.InputError, match=message):
        isatool.tune("matmul", out=tmp_path, **options)
