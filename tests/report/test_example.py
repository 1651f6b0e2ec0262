"""A run that release 0.1 saved must open whole, and the committed example must stay true."""

import json
import shutil
from pathlib import Path

import pytest

import isatool

EXAMPLE = Path(__file__).parents[2] / "reports" / "example"


@pytest.fixture
def old_run(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("data") / "saved-by-0.1.0.tar.xz", tmp_path, filter="data")
    return tmp_path / "example"


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_every_saved_value_is_read(old_run):
    saved = json.loads((old_run / "run.json").read_text())
    loaded = json.loads(isatool.to_json(isatool.load_run(old_run)))
    assert holds(loaded | {"folder": None}, saved)


def test_it_still_opens_after_its_page_is_rendered_anew(old_run):
    (old_run / "report.html").write_text(isatool.render_report(old_run))
    assert isatool.load_run(old_run).findings


def test_the_example_renders_and_its_case_still_compiles_to_its_listings(tmp_path):
    saved = isatool.load_run(EXAMPLE)
    assert saved.findings[0].title in isatool.render_report(EXAMPLE)
    again = isatool.compare(EXAMPLE, run=False, out=tmp_path)
    assert (again.left.counted, again.right.counted) == (saved.left.counted, saved.right.counted)
