"""What was recorded from a program stays in its private run folder, unless it is asked for."""

import os
import shutil
import stat

import numpy as np
import pytest

from isatool.base import archive, run_folder
from isatool.base.errors import InputError
from isatool.case.contents import expected_outputs, initial_contents
from isatool.case.load import load_case
from isatool.measure.plan import Plan
from isatool.workflows.compare.run import compare
from isatool.workflows.report import open_run, render
from isatool.workflows.time import time
from tests.bug.maintainer import Maintainer
from tests.bug.quick import bug
from tests.engine.recorded import MARKER, address_case, opencl_case, shader_case

pytestmark = pytest.mark.slow
needs_a_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")

QUICK = Plan(max_seconds=0.02)
# The marker, the output that was recorded for it, and what the wrong kernel makes of it.
VALUES = [MARKER * factor for factor in (1, 2, 3)]


def leaks(content):
    spelled = any(f"{value:.2f}"[:-1].encode() in content for value in VALUES)
    return spelled or any(value.tobytes() in content for value in VALUES)


@pytest.fixture(scope="module")
def wrong_run(tmp_path_factory):
    """Two recordings, of which the right one replays wrongly from its first element on."""
    folder = tmp_path_factory.mktemp("recorded")
    cases = opencl_case(folder / "a"), shader_case(folder / "b", "z[i] = x[i] * (scale + 1);")
    (folder / "run").mkdir()
    run = compare(*cases, device="cpu", plan=QUICK, out=folder / "run")
    assert run.verified is False
    return folder / "run"


def test_the_run_folder_is_private_and_links_to_the_data(wrong_run):
    assert stat.S_IMODE(wrong_run.stat().st_mode) == 0o700
    assert (wrong_run / ".gitignore").read_text() == "*\n"
    originals = {file.stat().st_ino for file in wrong_run.parent.glob("?/data/*.bin")}
    assert {file.stat().st_ino for file in wrong_run.rglob("*.bin")} == originals


def test_its_pages_show_no_value(wrong_run):
    assert leaks((wrong_run / "run.json").read_bytes())
    pages = [(wrong_run / name).read_bytes() for name in ("report.html", "report.md")]
    assert not any(map(leaks, [*pages, render(open_run(wrong_run)[1], "html").encode()]))


def test_a_bug_report_carries_no_data_unless_asked(wrong_run, contents, tmp_path):
    plain = bug(wrong_run, out=tmp_path / "plain")
    files = contents(plain)
    assert [name for name, content in files.items() if leaks(content)] == []
    assert not leaks(plain.text.encode())
    assert not [name for name in files if name.startswith("sources/") and name.endswith(".bin")]
    asked = contents(bug(wrong_run, out=tmp_path / "asked", with_data=True))
    leaking = {name.partition("/")[0] for name, content in asked.items() if leaks(content)}
    assert leaking >= {"issue.md", "report.html", "run.json", "sources", "reproduce"}


def test_the_archive_without_data_still_runs_and_reproduces(wrong_run, tmp_path):
    written = bug(wrong_run, out=tmp_path / "bug")
    assert compare(written.archive, out=tmp_path / "again").reproduction.same
    shutil.unpack_archive(written.archive, tmp_path / "unpacked")
    (case_file,) = (tmp_path / "unpacked").glob("*/*.toml")
    result = time(case_file, device="cpu", plan=QUICK)
    assert (result.verified, result.error, result.timing.ratio is None) == (None, None, False)
    assert all(each.generated for each in result.recordings.values())
    assert not any(
        each.expect for side in load_case(case_file).sides.values() for each in side.arrays.values()
    )


def test_data_may_be_larger_than_any_other_file_of_a_run(tmp_path, monkeypatch):
    path = shader_case(tmp_path / "case")
    size = 2 << 20
    os.truncate(tmp_path / "case/data/memory.bin", size)
    path.write_text(path.read_text().replace("16384", str(size)))
    monkeypatch.setattr(run_folder, "MAX_FILE_BYTES", size // 2)
    monkeypatch.setattr(archive, "MOST_BYTES", size // 2)
    run = compare(path, left="mesa-22.3", right="mesa-22.3", run=False, out=tmp_path / "run")
    assert compare(run.folder, out=tmp_path / "again").reproduction.same
    assert bug(run.folder).archive_bytes < size // 2
    with pytest.raises(InputError, match="the limit"):
        bug(run.folder, with_data=True)
    np.memmap(tmp_path / "case/data/memory.bin", mode="r+")[-1] = 1
    with pytest.raises(InputError, match="changed after the run was saved"):
        open_run(run.folder)


@needs_a_compiler
def test_reproducers_share_memory_between_views(wrong_run, tmp_path):
    maintainer = Maintainer(bug(wrong_run, out=tmp_path / "bug", with_data=True), tmp_path / "maintainer")
    for side, api, name, factor in (("left", "opencl", "z", 2), ("right", "vulkan", "set0_binding2", 3)):
        maintainer.build(side)
        assert maintainer.run_on_cpu(side, api)[name][:2] == (0, pytest.approx(factor * MARKER))


@needs_a_compiler
def test_a_reproducer_relocates_addresses_and_asks_for_features(tmp_path):
    path = address_case(tmp_path / "case")
    path.write_text(path.read_text().replace('"k.comp"', '"k.comp"\nfeatures = ["full-subgroups"]'))
    run = compare(path, left="mesa-22.3", right="mesa-22.3", run=False, out=tmp_path / "run")
    assert run.sides["left"].build.features == ["full-subgroups"]
    maintainer = Maintainer(bug(run.folder), tmp_path / "maintainer")
    assert "REQUIRE_FULL_SUBGROUPS" in (maintainer.folder / "reproduce/left.c").read_text()
    maintainer.build("left")
    side = load_case(path).left
    expected = expected_outputs(side, initial_contents(side))["z"]
    printed = maintainer.run_on_cpu("left", "vulkan")["z"]
    assert printed == (0, pytest.approx(expected[0]), pytest.approx(expected.sum()))
