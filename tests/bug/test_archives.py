"""Saved runs and archives as input, also from a stranger."""

import json
import re
import stat
import zipfile
from pathlib import Path

import pytest
from msgspec.structs import replace

from isatool.base import archive
from isatool.base.errors import InputError
from isatool.base.run_folder import seal
from isatool.case.build_options import BuildOptions
from isatool.case.export import export_case
from isatool.case.load import load_case, mirrored
from isatool.compilers.intel.stand_in import stand_in
from isatool.compilers.targets import find_target
from isatool.engine.devices import placement
from isatool.toolchain import components
from isatool.toolchain.request import nearest_toolchain
from isatool.toolchain.resolve import resolve
from isatool.workflows.compare.run import compare
from isatool.workflows.report import render_report
from tests.bug.quick import bug

pytestmark = pytest.mark.slow


def zipped(folder, *extra):
    file = folder.with_suffix(".zip")
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for each in folder.rglob("*"):
            new.write(each, each.relative_to(folder.parent))
        for entry, content in extra:
            new.writestr(entry, content)
    return file


def entry(name, **fields):
    made = zipfile.ZipInfo(name)
    for field, value in fields.items():
        setattr(made, field, value)
    return made


def rewrite(file, old, new):
    """As a stranger would, who also writes checksums that fit."""
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))
    seal(next(folder for folder in file.parents if (folder / "run.json").exists()))


def test_the_commands_from_run_to_archive_and_back(matmul, cli, tmp_path):
    written = json.loads(cli("bug", matmul, "--json", "--quick").stdout)
    assert Path(written["archive"]).parent.parent == matmul
    assert Path(written["issue_file"]).read_text() == written["text"]
    compared = cli("compare", written["archive"], "--json")
    run = json.loads(compared.stdout)
    assert (compared.returncode, run["reproduction"]["same"], run["verified"]) == (0, True, None)
    assert run["command"][:3] == ["isatool", "compare", "."]
    assert "Reproduced: both listings" in (tmp_path / run["folder"] / "report.md").read_text()
    assert "fallback-scheduler" in cli("report", written["archive"]).stdout


def test_nothing_is_overwritten_and_equal_runs_give_equal_archives(matmul, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/issue.md").write_text("mine")
    first, second = (Path(bug(matmul, out=tmp_path / "out").archive) for _ in range(2))
    assert first != second
    assert first.read_bytes() == second.read_bytes()
    assert (tmp_path / "out/issue.md").read_text() == "mine"


def test_another_compiler_is_not_a_reproduction(matmul, tmp_path):
    found = compare(matmul, right="mesa-25.0", out=tmp_path / "again").reproduction
    assert (found.same, found.sides["left"].same, found.sides["right"].same) == (False, True, False)
    assert found.sides["right"].saved_version == "22.3.6"
    assert re.search("mesa-22.3.*mesa-25.0", " ".join(found.sides["right"].differences))


def test_one_changed_register_is_not_a_reproduction(matmul, tmp_path):
    rewrite(matmul / "listings/right.asm", "g34<1>", "g35<1>")
    assert not compare(matmul, out=tmp_path / "again").reproduction.same


def test_two_versions_are_both_held_against_the_saved_side_of_their_api(matmul, tmp_path):
    found = compare(matmul, left="mesa-22.3", right="mesa-25.0", out=tmp_path / "again").reproduction
    assert (found.sides["left"].same, found.sides["right"].same) == (True, False)


def test_a_run_on_a_systems_gpu_is_reproduced_by_the_nearest_toolchains(matmul, edit_run, tmp_path):
    def live(run):
        for side, version in zip(run.sides.values(), ["22.43.24595", "Mesa 23.0.4-0ubuntu1"], strict=True):
            side.build = replace(side.build, toolchain="system", version=version, device="Iris Xe")

    edit_run(matmul, live)
    for toolchain in ("igc-1.0", "mesa-22.3"):
        rewrite(matmul / "matmul.toml", toolchain, "system")
    written = bug(matmul)
    assert re.search("nearest.*igc-1.0.*mesa-22.3", written.text)
    for saved in (matmul, written.archive):
        again = compare(saved, out=tmp_path / "again")
        assert again.reproduction.same
        assert [side.build.toolchain for side in again.sides.values()] == ["igc-1.0", "mesa-22.3"]
        assert again.reproduction.sides["right"].saved_version == "Mesa 23.0.4-0ubuntu1"
        assert re.search("system.*mesa-22.3", again.reproduction.summary)


def test_a_run_through_the_real_driver_on_a_present_gpu(monkeypatch, tmp_path):
    """The stand-in GPU compiles, and is lost when it is asked to run."""
    with monkeypatch.context() as reporter:
        gpu = stand_in(find_target("dg2"))
        system = resolve("mesa-25.0", "mesa").environment + gpu
        reporter.setattr(components, "system_vulkan_loader", lambda: system)
        reporter.setattr(placement, "driver_environment", lambda toolchain: toolchain.environment + gpu)
        case = mirrored(load_case("matmul", BuildOptions(defines={"N": "64"})), "right")
        run = compare(export_case(case, tmp_path / "case"), left="mesa-22.3", out=tmp_path / "run")
    assert run.sides["right"].build.toolchain == "system"
    written = bug(tmp_path / "run")
    assert (written.claim, written.side) == ("failure", None)
    again = compare(written.archive, out=tmp_path / "again")
    build = again.sides["right"].build
    assert (again.reproduction.same, build.toolchain, build.target) == (True, "mesa-25.0", "dg2")
    assert re.search("mesa-25.0.*offline.*dg2", again.reproduction.summary)


@pytest.mark.parametrize(
    ("version", "target", "nearest"),
    [
        ("Mesa 23.2.1", "tgl", "mesa-22.3"),
        ("24.2.8", "tgl", "mesa-25.0"),
        ("Mesa 23.2.1", "mtl", "mesa-25.0"),
        ("Mesa 26.0.0-devel (git-1a2b)", "tgl", "mesa-latest"),
        ("build 0123456789abcdef", "tgl", "mesa-latest"),
        ("1.0.15468", "tgl", "igc-1.0"),
        ("24.35.30872", "dg2", "igc-1.0"),
        ("25.13.33276", "dg2", "igc-latest"),
        ("2.11.7", "skl", "igc-1.0"),
    ],
)
def test_the_nearest_toolchain_knows_the_gpu(version, target, nearest):
    assert nearest_toolchain(nearest.partition("-")[0], version, find_target(target).toolchains) == nearest


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (entry("../escaped"), "leads out"),
        (entry("run/sources/../../../escaped"), "leads out"),
        (entry("/escaped"), "leads out"),
        (entry("run/link", external_attr=(stat.S_IFLNK | 0o777) << 16), "is a link"),
        (entry("run/dense", compress_type=zipfile.ZIP_BZIP2), "deflate"),
        (entry("a/" * 40 + "b"), "nested"),
        (entry("run/run.json/inside"), "cannot be unpacked"),
        (entry("other/run.json"), "holds one run.json"),
    ],
)
def test_a_bad_entry_is_refused(matmul, bad, cause):
    with pytest.raises(InputError, match=cause):
        render_report(zipped(matmul, (bad, "..")))


def test_an_archive_may_reach_its_limits_but_not_pass_them(matmul):
    room = archive.MOST_FILES - len(list(matmul.rglob("*")))
    extra = [("d/" * (archive.MOST_DEPTH - 1) + "f", ""), *((f"run/{each}", "") for each in range(room - 1))]
    assert "</html>" in render_report(zipped(matmul, *extra))
    with pytest.raises(InputError, match="more than 2,000 files"):
        render_report(zipped(matmul, *extra, ("run/one more", "")))
    with pytest.raises(InputError, match="more than 32 deep"):
        render_report(zipped(matmul, ("d/" * archive.MOST_DEPTH + "f", "")))


def test_unpacking_is_bounded(matmul, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 4 << 20)
    with pytest.raises(InputError, match="the limit"):
        render_report(zipped(matmul, ("run/zeros", bytes(4 << 20))))


@pytest.mark.parametrize("kept", [0, 3, 5000])
def test_an_archive_that_is_cut_short_says_so(matmul, kept):
    file = zipped(matmul)
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(InputError, match="cut short"):
        compare(file)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("matmul.toml", "sources/1/matmul.cl", "{outside}"),
        ("matmul.toml", "[left]", "[left]\ncl_options = '-Xclang -load -Xclang plugin.so'"),
        ("matmul.toml", "[left]", "[left]\ninclude_dirs = ['{outside.parent}']"),
        ("sources/1/matmul.cl", "\n", '\n#include "{outside}"\n'),
        ("sources/2/matmul.comp", "\n", '\n#include "../../../outside.cl"\n'),
        ("sources/1/matmul.cl", "\n", '\n#line 1 "{outside}"\n'),
        ("run.json", '"listing": "listings/left.asm"', '"listing": "{outside}"'),
        ("run.json", '"listing": "listings/left.asm"', '"listing": "../outside.cl"'),
        ("run.json", '"case_file": "', '"case_file": "../run/'),
    ],
)
def test_a_saved_run_cannot_reach_outside(matmul, tmp_path, file, old, new):
    outside = tmp_path / "outside.cl"
    outside.write_text("#error was read")
    rewrite(matmul / file, old, new.format(outside=outside))
    for saved in (matmul, zipped(matmul)):
        with pytest.raises(InputError, match=r"refused|outside the run folder|damaged") as error:
            compare(saved, out=tmp_path / "again")
        assert "isatool-" not in str(error.value)


def test_a_link_in_a_run_folder_is_not_packed(matmul, tmp_path):
    (tmp_path / "private").write_text("key")
    (matmul / "sources/1/notes.h").symlink_to(tmp_path / "private")
    seal(matmul)
    with pytest.raises(InputError, match=r"notes.h.*outside"):
        bug(matmul)


def test_a_saved_toolchain_path_and_saved_variables_are_never_used(matmul, edit_run, tmp_path):
    rewrite(matmul / "matmul.toml", "mesa-22.3", "sources/1")
    dumps = {"IGC_DumpToCustomDir": str(tmp_path / "dumps")}
    edit_run(matmul, lambda run: run.sides["left"].build.variables.update(dumps))
    again = compare(zipped(matmul), out=tmp_path / "again")
    assert (again.sides["right"].build.toolchain, again.sides["left"].build.variables) == ("mesa-22.3", {})
    assert not (tmp_path / "dumps").exists()


def test_a_saved_runs_kernels_never_run_on_a_cpu(matmul, tmp_path):
    assert compare(matmul, out=tmp_path / "again").execution is None
    with pytest.raises(InputError, match="only on a GPU"):
        compare(zipped(matmul), device="cpu")
