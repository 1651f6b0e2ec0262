"""`bug` tries other versions and edits, shrinks the source, and does not blame a compiler for the source."""

import re
import subprocess
from zipfile import ZipFile

import pytest

import isatool
from isatool.engine.run import runner
from isatool.results.triage import History, TriedToolchain
from isatool.toolchain import components
from isatool.tuning.search import Search
from isatool.workflows.compare.reproduction import instructions_of
from tests.bug.maintainer import Maintainer
from tests.engine.recorded import MARKER, opencl_case, shader_case
from tests.shrinking.kernels import miscompiled_case

pytestmark = pytest.mark.slow

HEAD = """#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform P { uint rows; };
"""
POLYNOMIAL = (
    HEAD
    + """void main() {
  float sum = 0;
  for (uint r = 0; r < rows; r++) {
    float v = x[r * 64 + gl_GlobalInvocationID.x];
    HINT for (uint k = 1; k <= 24; k++) sum = fma(sum, v, 3.0);
  }
  y[gl_GlobalInvocationID.x] = sum;
}
"""
)
POLYNOMIAL_IN_C = """__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void k(global const float *x, global float *y, uint rows) {
  float sum = 0;
#pragma nounroll
  for (uint r = 0; r < rows; r++) {
    float v = x[r * 64 + get_global_id(0)];
#pragma unroll
    for (uint k = 1; k <= 24; k++) sum = fma(sum, v, 3.0f);
  }
  y[get_global_id(0)] = sum;
}
"""
STRIDED = (
    HEAD
    + """void main() {
  float sum = 0;
  uint me = gl_GlobalInvocationID.x;
  for (uint r = 0; r < rows; r++) sum += x[INDEX];
  y[me] = sum;
}
"""
)


@pytest.fixture(autouse=True)
def no_device(monkeypatch):
    """Returns `bug`, during which no kernel can reach a driver's device."""

    def bug(*arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(runner.Runner, "__init__", lambda *_, **__: pytest.fail("A kernel was to be run."))
            return isatool.bug(*arguments, **options)

    components.ensure("mesa-22.3", "mesa-25.0", "mesa-latest")
    return bug


def pair(folder, text, word, fast, slow):
    for name, value in (("fast", fast), ("slow", slow)):
        (folder / f"{name}.comp").write_text(text.replace(word, value))
    return isatool.compare(folder / "fast.comp", folder / "slow.comp", target="tgl", out=folder / "run")


def test_the_issue_has_the_shrunk_kernel_the_versions_and_a_workaround(
    matmul, no_device, tmp_path, monkeypatch, few_cuts, one_edit
):
    monkeypatch.setattr(Search, "climb", lambda *_: pytest.fail("One edit had closed the gap already."))
    written = no_device(matmul)
    shrunk, history, workaround = written.triage.shrunk, written.triage.history, written.triage.workaround
    assert (written.claim, written.triage.source_cause) == ("slower", None)
    assert shrunk.finding == isatool.load_run(matmul).findings[0].id
    assert f"```glsl\n{shrunk.text}```" in written.text
    assert [(each.version[:4], each.is_reported) for each in history.toolchains][:2] == [
        ("22.3", True),
        ("25.0", False),
    ]
    assert all(f"| Mesa {each.version} |" in written.text for each in history.toolchains)
    assert workaround.gap_closed > 1
    assert workaround.edits[0].label[1:20] in written.text
    assert str(tmp_path) not in written.text

    maintainer = Maintainer(written, tmp_path / "maintainer")
    maintainer.build("shrunk-kernel")
    saved = (maintainer.folder / shrunk.listing).read_text()
    assert instructions_of(
        isatool.dump(maintainer.folder / shrunk.source, toolchain="mesa-22.3").text
    ) == instructions_of(saved)
    assert shrunk.finding in [
        each.id for each in isatool.inspect(maintainer.folder / shrunk.case).programs[0].findings
    ]
    assert isatool.compare(written.archive, run=False, out=tmp_path / "again").reproduction.same


def test_a_gap_that_the_sources_own_hint_explains_is_no_bug(tmp_path, no_device):
    run = pair(tmp_path, POLYNOMIAL, "HINT", "", "[[dont_unroll]]")
    written = no_device(run)
    assert (written.claim, written.tracker, written.triage.source_cause.reason) == (
        "source",
        None,
        "asked-for",
    )
    assert "no bug should be filed" in written.title
    assert "Steps to reproduce" not in written.text
    ZipFile(written.archive).extractall(tmp_path / "unpacked")
    (folder,) = (tmp_path / "unpacked").iterdir()
    subprocess.run(["patch", "-p1", "-i", "workaround.patch"], cwd=folder, check=True)
    assert "dont_unroll" not in next(folder.rglob("slow.comp")).read_text()

    anyway = no_device(run, side="right", budget=0.1)
    assert (anyway.claim, bool(anyway.tracker)) == ("slower", True)
    assert "The cause is in the source" in anyway.notes[0]


@pytest.mark.parametrize(
    ("fast", "slow", "option"),
    [("k.cl", "narrow.cl", ""), ("k.cl", "k.cl", "simd = 8"), ("k.comp", "k.comp", "simd = 8")],
    ids=["attribute", "option", "pipeline"],
)
def test_a_width_that_the_user_required_is_no_bug(tmp_path, no_device, fast, slow, option):
    (tmp_path / "k.comp").write_text(POLYNOMIAL.replace("HINT", ""))
    (tmp_path / "k.cl").write_text(POLYNOMIAL_IN_C)
    (tmp_path / "narrow.cl").write_text(f"__attribute__((intel_reqd_sub_group_size(8)))\n{POLYNOMIAL_IN_C}")
    case = tmp_path / "widths.toml"
    case.write_text(f'format = 1\n[left]\nsource = "{fast}"\n[right]\nsource = "{slow}"\n{option}\n')
    written = no_device(isatool.compare(case, target="tgl", run=False, out=tmp_path / "run"))
    assert (written.claim, written.triage.source_cause.reason) == ("source", "asked-for")
    assert [each.edit for each in written.triage.workaround.edits] == ["simd-width"]
    assert f"The cause is in {'the options for ' * bool(option)}{slow}" in written.text


def test_addresses_that_one_compiler_was_given_are_no_bug_even_when_quick(tmp_path, no_device):
    written = no_device(pair(tmp_path, STRIDED, "INDEX", "r * 4096 + me", "me * 4096 + r"), quick=True)
    assert (written.claim, written.triage.source_cause.finding) == ("source", "uncoalesced-access")


def test_quick_tries_nothing(matmul, no_device, contents):
    written = no_device(matmul, quick=True)
    assert (written.triage.history, written.triage.workaround, written.triage.shrunk) == (None, None, None)
    assert not [name for name in contents(written) if "shrunk" in name]


def test_a_miscompile_that_emulation_shows_is_reported_with_where_it_went(tmp_path, no_device, few_cuts):
    run = isatool.compare(
        miscompiled_case(tmp_path), plan=isatool.Plan(max_seconds=0.01), out=tmp_path / "run"
    )
    written = no_device(run)
    assert (written.claim, written.side) == ("wrong-results", "right")
    assert re.search(r"wrong results with Mesa 22\.3.*in emulation \(gone in Mesa 2[5-9]", written.title)
    assert "not on a GPU" in written.text
    assert re.search(r">>.*& 15", written.triage.shrunk.text)
    assert "tile" not in written.triage.shrunk.text

    quick = no_device(run, quick=True)
    assert quick.claim != "wrong-results"
    assert any("suspects a wrong result" in note for note in quick.notes)


@pytest.mark.parametrize("missing", ["mesa-25.0", "mesa-22.3"])
def test_what_is_not_installed_is_named_and_not_downloaded(tmp_path, no_device, monkeypatch, missing):
    (tmp_path / "k.comp").write_text(STRIDED.replace("INDEX", "(me + r) % rows"))
    source = tmp_path / "k.comp"
    run = isatool.compare(source, left="mesa-latest", right="mesa-22.3", target="tgl", out=tmp_path / "run")
    recorded = components.recorded
    monkeypatch.setattr(components, "recorded", lambda name: None if name == missing else recorded(name))
    monkeypatch.setattr("isatool.toolchain.installer.install", lambda *_: pytest.fail("It downloads."))
    written = no_device(run, side="right", budget=0.1)
    assert any(f"isatool toolchain install {missing}" in note for note in written.notes)
    assert (written.triage.shrunk is None) == (missing == "mesa-22.3")


def test_the_shrunk_kernel_brings_back_no_recorded_data_and_no_path(
    tmp_path, no_device, contents, few_cuts, one_edit
):
    body = """// From /srv/clients/acme/k.comp
    for (int k = 0; k < int(scale) * 50; k++) z[i] += x[(i + k) % (int(scale) * 100)];"""
    cases = opencl_case(tmp_path / "a"), shader_case(tmp_path / "b", body)
    run = isatool.compare(*cases, target="tgl", run=False, out=tmp_path / "run")
    written = no_device(run, side="right")
    files = contents(written)
    assert written.triage.shrunk.source in files
    secrets = (MARKER.tobytes(), b"acme", str(tmp_path).encode(), b"/isatool-")
    assert [name for name, content in files.items() if any(each in content for each in secrets)] == []


def test_a_run_of_tune_gives_the_workaround(matmul, no_device, tmp_path, one_edit):
    tuning = isatool.tune(matmul / "matmul.toml", side="right", target="tgl", out=tmp_path / "tuned")
    written = no_device(matmul, quick=True, tuned=tuning)
    assert [each.label for each in written.triage.workaround.edits] == [
        each.label for each in tuning.with_status("applied")
    ]
    assert f"{tuning.ratio:.2f}x the time" in written.text
    with pytest.raises(isatool.InputError, match=r"is about matmul\.cl"):
        no_device(matmul, quick=True, tuned=tuning, side="left")
    with pytest.raises(isatool.InputError, match="--tuned takes a folder that"):
        no_device(matmul, quick=True, tuned=matmul)


@pytest.mark.parametrize(
    ("faults", "came", "went"),
    [
        ("nyR", "01", None),
        ("n?Rn", "02", "23"),
        ("ynyRy", "12", None),
        ("Rnyn", None, "23"),
        ("Rny", None, None),
        ("nrn", None, None),
    ],
)
def test_where_a_fault_came_and_went(faults, came, went):
    """R is the reported version, and r one that stands in for it and does not show the fault."""
    has = {"y": True, "R": True, "n": False, "r": False, "?": None}
    tried = [
        TriedToolchain(toolchain=str(at), version="1", has_fault=has[each], is_reported=each in "Rr")
        for at, each in enumerate(faults)
    ]
    history = History(toolchains=tried, not_installed=[], reproduces=True)
    assert [pair and "".join(each.toolchain for each in pair) for pair in (history.came, history.went)] == [
        came,
        went,
    ]
