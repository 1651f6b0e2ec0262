"""What this version and 0.2.0 saved opens whole, and is refused once any file of it is damaged."""

import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

import isatool
from isatool.base.errors import InputError

pytestmark = pytest.mark.slow


RELEASED = Path(__file__).with_name("data") / "saved-by-0.2.0.tar.xz"
"""Runs, a bug's archive without its large inputs, and a baseline."""
REPORTS = ("report.html", "report.md", "checksums.json")
DAMAGE = {
    "cut": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 3]),
    "emptied": lambda file: file.write_bytes(b""),
    "lost": Path.unlink,
    "edited": lambda file: file.write_bytes(file.read_bytes().replace(b"1", b"2", 1)),
}


@pytest.fixture
def released(tmp_path):
    with tarfile.open(RELEASED) as archive:
        archive.extractall(tmp_path, filter="data")
    with zipfile.ZipFile(tmp_path / "bug/matmul-bug.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.fixture
def run(matmul_run, tmp_path):
    return shutil.copytree(matmul_run.folder, tmp_path / "run")


def is_refused(saved, read=isatool.render_report):
    try:
        read(saved)
    except InputError:
        return True
    return False


def unnoticed(folder, damage):
    names = []
    for file in [each for each in folder.rglob("*") if each.is_file() and each.name not in REPORTS]:
        content = file.read_bytes()
        DAMAGE[damage](file)
        names += [] if is_refused(folder) else [file.name]
        file.write_bytes(content)
    assert not is_refused(folder)
    return names


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_any_file_is_noticed(run, damage):
    assert unnoticed(run, damage) == []


@pytest.mark.parametrize("damage", ["cut", "emptied", "lost"])
def test_damage_to_any_file_of_a_run_without_checksums_is_noticed(released, damage):
    assert unnoticed(released / "softmax-h100", damage) == []


@pytest.mark.parametrize("file", ["sources/1/matmul.cl", "ir/right/final.nir", "listings/right.asm"])
def test_an_edit_that_a_run_without_checksums_contradicts_is_noticed(released, file):
    path = released / "matmul-bug" / file
    path.write_text(path.read_text().replace("0", "7", 30))
    assert is_refused(released / "matmul-bug")


def test_one_changed_register_in_a_run_without_checksums_is_noticed(released):
    path = released / "softmax-h100/listings/right.asm"
    path.write_text(path.read_text().replace(" R2,", " R77,", 1))
    assert is_refused(released / "softmax-h100")


@pytest.mark.parametrize("has_checksums", [True, False])
def test_every_reader_refuses_a_cut_listing_in_a_folder_and_in_an_archive(run, released, has_checksums):
    folder = run if has_checksums else released / "matmul-bug"
    DAMAGE["cut"](folder / "listings/right.asm")
    archive = shutil.make_archive(released / "packed", "zip", folder)
    readers = [isatool.render_report, isatool.bug, isatool.compare, isatool.load_run]
    assert all(is_refused(saved, read) for saved in (folder, archive) for read in readers)
    assert all(is_refused(folder, read) for read in (isatool.inspect, isatool.diff))


def test_swapped_files_are_noticed(run, released):
    for folder in (run, released / "matmul-bug"):
        left, right = sorted(folder.glob("sources/*/*"))
        texts = left.read_bytes(), right.read_bytes()
        right.write_bytes(texts[0])
        left.write_bytes(texts[1])
        assert is_refused(folder)


def test_line_ends_new_reports_and_more_files_are_no_damage(run, released):
    for folder in (run, released / "matmul-bug"):
        for file in folder.rglob("*"):
            if file.is_file() and file.suffix not in (".spv", ".bin"):
                file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
        (folder / "notes.txt").write_text("Seen on two machines.")
        (folder / "report.html").write_text(isatool.render_report(folder))
        assert not is_refused(folder)


def test_a_corpus_without_one_of_its_diffs_is_refused(released):
    next(released.glob("corpus/diffs/*")).unlink()
    assert is_refused(released / "corpus")


def test_what_the_release_saved_opens_whole(released):
    for name in ("softmax-h100", "corpus", "probe", "bug/matmul-bug.zip"):
        assert "</html>" in isatool.render_report(released / name)
    assert isatool.load_run(released / "softmax-h100").timing.device_kind == "gpu"
    assert isatool.read_probe_log(released / "probe").measurements
    for name in ("softmax-h100", "probe"):
        assert not is_refused(isatool.bug(released / name).archive)
    assert isatool.compare(released / "bug/matmul-bug.zip", out=released / "again").reproduction.same
    assert [row.verdict for row in isatool.check(baseline=released / "baseline.toml").rows] == ["passed"]
