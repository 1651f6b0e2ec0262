"""The committed example is a run saved by release 0.1, which every later release must open whole."""

import json
import shutil
from pathlib import Path

import isatool

EXAMPLE = Path(__file__).parents[2] / "reports" / "example"


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_every_saved_value_is_read():
    saved = json.loads((EXAMPLE / "run.json").read_text())
    loaded = json.loads(isatool.to_json(isatool.load_run(EXAMPLE)))
    assert holds(loaded | {"folder": None}, saved)


def test_it_still_opens_after_its_page_is_rendered_anew(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "run")
    (folder / "report.html").write_text(isatool.render_report(folder))
    assert isatool.load_run(folder).findings


def test_it_renders_and_its_case_still_compiles_to_its_listings(tmp_path):
    saved = isatool.load_run(EXAMPLE)
    assert saved.findings[0].title in isatool.render_report(EXAMPLE)
    again = isatool.compare(EXAMPLE, run=False, out=tmp_path)
    assert (again.left.counted, again.right.counted) == (saved.left.counted, saved.right.counted)
