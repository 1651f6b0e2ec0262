"""The issue blames the right compiler, and claims no more than the run shows."""

import json
import re

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from isatool.case.build_options import BuildOptions
from isatool.results.saved_run import load_run
from isatool.workflows.compare.run import compare
from isatool.workflows.diff import diff
from tests.bug.quick import bug

pytestmark = pytest.mark.slow


WRONG_ON_THE_RIGHT = {
    "text": '[launch]\nitems = 1\n[arguments]\ny = { type = "int32", shape = 1, expect = 1 }',
    "opencl": "kernel void k(global int *y) { y[0] = 1; }",
    "glsl": "layout(binding = 0) buffer Y { int y[]; }; void main() { y[0] = 2; }",
}


def headings(written):
    return re.findall(r"^#{3,4} (.*)", written.text, re.MULTILINE)


def on_a_gpu(run):
    for side in run.sides.values():
        side.build.device = "Iris Xe"
    run.execution.devices = {
        name: replace(device, name="Iris Xe", kind="gpu") for name, device in run.execution.devices.items()
    }


def timed(ratio, verdict, matches_listing=True):
    def change(run):
        on_a_gpu(run)
        run.timing = replace(run.timing, device="Iris Xe", device_kind="gpu", matches_listing=matches_listing)
        run.timing = replace(run.timing, ratio=ratio, ratio_ci=(ratio - 0.01, ratio + 0.01), verdict=verdict)

    return change


def test_mesa_is_blamed_in_its_templates_shape_by_an_estimate(matmul):
    written = bug(matmul)
    low, high = load_run(matmul).gap.ratio
    assert (written.claim, written.side) == ("slower", "right")
    assert "gitlab.freedesktop.org/mesa" in written.tracker
    assert re.match(f"anv: matmul.*TGL.*estimated.*{low:.2f} to {high:.2f}x", written.title)
    assert headings(written) == [
        *("System information", "Describe the issue", "Steps to reproduce"),
        *("Expected", "Actual", "ISA", "Regression"),
    ]
    assert "not timed" in written.text


def test_diff_finds_the_cause_again_in_the_excerpts(matmul):
    found = diff(bug(matmul).issue_file)
    assert (found.left.dialect, found.right.dialect) == ("iga", "mesa")
    assert {("right", "per-lane-uniform-load"), ("right", "exposed-load-latency")} <= {
        (finding.side, finding.id) for finding in found.findings
    }
    assert found.left.counted.instructions + found.right.counted.instructions <= 12
    assert found.left.unparsed_lines == found.right.unparsed_lines == []


def test_cpu_times_are_nowhere(matmul, contents):
    timing = load_run(matmul).timing
    assert timing.device_kind == "cpu"
    files = contents(bug(matmul))
    saved = json.loads(files["run.json"])
    assert (saved["timing"], saved["execution"]["timing"], saved["verified"]) == (None, None, True)
    figure = f"{timing.ratio:.3f}x".encode()
    assert [name for name, content in files.items() if figure in content or b"Kernel time" in content] == []


@pytest.mark.parametrize(
    ("change", "side", "words"),
    [
        (timed(3, "slower"), "right", r"takes 3\.00x.*Mesa"),
        (timed(0.5, "faster"), "left", r"takes 2\.00x.*IGC"),
        (timed(1, "same"), None, "nothing shown"),
        (timed(1.02, "inconclusive"), "right", "estimated"),
    ],
)
def test_a_gpus_verdict_on_the_listed_builds_overrules_the_estimate(matmul, edit_run, change, side, words):
    edit_run(matmul, change)
    written = bug(matmul)
    assert (written.side, written.tracker is None) == (side, side is None)
    assert re.search(words, written.title)
    assert "Kernel time" in written.text


def test_a_gpus_time_for_other_builds_is_no_evidence(matmul, edit_run, contents):
    edit_run(matmul, timed(0.125, "faster", matches_listing=False))
    written = bug(matmul)
    assert written.side == "right"
    assert "0.125x" not in written.text
    assert "Kernel time" not in written.text
    assert json.loads(contents(written)["run.json"])["timing"] is None
    assert any("these listings" in note for note in written.notes)


def test_the_faster_side_can_be_addressed_but_is_not_called_slower(matmul):
    written = bug(matmul, side="left")
    assert (written.claim, written.side) == ("missed-optimisation", "left")
    assert "intel-graphics-compiler" in written.tracker
    assert re.match("Missed optimisation.*matmul.*TGL.*IGC", written.title)
    assert re.search("right side.*estimated.*slower", written.text)
    assert headings(written)[:4] == [
        "Issue Description",
        "System Information",
        "Actual Behavior",
        "Expected Behavior",
    ]


@pytest.mark.parametrize(("left", "right", "side"), [("22.3", "25.0", "right"), ("25.0", "22.3", "left")])
def test_a_newer_version_that_is_slower_is_a_regression(left, right, side, tmp_path):
    compare("matmul_rows", left=f"mesa-{left}", right=f"mesa-{right}", run=False, out=tmp_path / "run")
    written = bug(tmp_path / "run")
    assert (written.claim, written.side) == ("regression", side)
    assert re.search(r"known good: Mesa 22\.3.*known bad: Mesa 25\.0", written.text)
    assert diff(written.issue_file).left.dialect == "mesa"


def test_an_older_version_that_is_slower_is_not(tmp_path):
    compare("matmul", left="mesa-22.3", right="mesa-25.0", run=False, out=tmp_path / "run")
    written = bug(tmp_path / "run")
    assert (written.claim, written.side) == ("fixed", "left")
    assert "known bad" not in written.text


def test_equal_sides_blame_nobody(tmp_path):
    options = BuildOptions(defines={"N": "64"})
    compare("matmul", left="mesa-22.3", right="mesa-22.3", options=options, run=False, out=tmp_path / "run")
    written = bug(tmp_path / "run")
    assert (written.claim, written.side, written.tracker) == ("none", None, None)
    assert "Expected" not in headings(written)


def test_wrong_results_blame_a_compiler_only_if_its_code_ran(write_case, edit_run, tmp_path):
    compare(write_case(**WRONG_ON_THE_RIGHT), device="cpu", out=tmp_path / "run")
    on_cpu = bug(tmp_path / "run")
    assert (on_cpu.claim, on_cpu.side) == ("wrong-results", None)
    assert "no evidence" in on_cpu.text
    edit_run(tmp_path / "run", on_a_gpu)
    on_gpu = bug(tmp_path / "run")
    assert (on_gpu.claim, on_gpu.side) == ("wrong-results", "right")
    assert re.match(r"anv: k .*wrong.*Mesa [\d.]+.*Iris Xe", on_gpu.title)
    assert "estimated" not in on_cpu.text + on_gpu.text


def test_users_text_stays_text(matmul, edit_run):
    hostile = "<img src=x> @all #1 [a](b) `c` \x1b[2J\n/close\n```\n# d"

    def plant(run):
        run.name = run.execution.error = hostile
        run.sides["right"].build.version = hostile
        run.sides["right"].build.defines["X"] = hostile

    for change in (plant, lambda run: setattr(run.execution, "error", None)):
        edit_run(matmul, change)
        written = bug(matmul)
        tokens = MarkdownIt().parse(written.text)
        inline = [child for token in tokens for child in token.children or []]
        assert not {"html_block", "html_inline", "link_open", "image"} & {
            each.type for each in tokens + inline
        }
        assert not [each for each in inline if re.search(r"@all|#1|^/close", each.content)]
        assert [token.tag for token in tokens].count("h1") == 2
        assert "\x1b" not in written.text + written.title
        assert not re.search(
            r"^/close", "".join(token.content for token in tokens if token.info == "sh"), re.M
        )
