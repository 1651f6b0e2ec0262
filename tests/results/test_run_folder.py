import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.base.errors import InputError
from isatool.base.run_folder import check_destination, new_run_folder, read_run_file
from isatool.results.encoding import Result, to_json
from isatool.results.saved_run import load_run


def save(out, text="{}", name="kernel"):
    with new_run_folder(name, out) as folder:
        (folder.path / "run.json").write_text(text)
    return folder.path


def test_a_new_or_empty_folder_becomes_the_run(tmp_path):
    assert save(tmp_path / "deep" / "new") == tmp_path / "deep" / "new"
    (tmp_path / "empty").mkdir()
    assert save(tmp_path / "empty") == tmp_path / "empty"
    assert {entry.name for entry in (tmp_path / "empty").iterdir()} == {"run.json", "checksums.json"}


def test_runs_at_the_same_moment_never_replace_one_another(tmp_path):
    with ThreadPoolExecutor(8) as threads:
        folders = list(threads.map(lambda number: save(tmp_path / "out", str(number)), range(16)))
    assert [(folder / "run.json").read_text() for folder in folders] == [str(n) for n in range(16)]


def test_a_failure_leaves_nothing_behind(tmp_path):
    def fail_midway():
        with new_run_folder("kernel", tmp_path / "out") as folder:
            (folder.path / "half").write_text("")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert list(tmp_path.iterdir()) == []


def test_a_name_cannot_lead_out_of_the_reports_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert save(None, name="../../up").resolve().parent == tmp_path / "reports"


def test_a_file_as_the_destination_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(InputError, match="Not a directory"):
        check_destination(tmp_path / "file" / "run")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"schema": 1, "ki', "damaged"),
        ('{"schema": 1}', "not a saved comparison"),
        ('{"schema": 2}', "Upgrade"),
    ],
)
def test_a_bad_run_file_names_its_fault(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load_run(save(tmp_path / "run", text))


@pytest.mark.parametrize("name", ["../secret", "link"])
def test_a_run_reads_nothing_outside_its_folder(tmp_path, name):
    folder = save(tmp_path / "run")
    (tmp_path / "secret").write_text("secret")
    (folder / "link").symlink_to(tmp_path / "secret")
    with pytest.raises(InputError, match="outside"):
        read_run_file(folder, name)


class Anything(Result):
    value: object


leaves = st.none() | st.integers(-(2**60), 2**60) | st.floats(allow_nan=False, allow_infinity=False)


@given(st.recursive(leaves | st.text("[]\n 1,nul"), st.lists))
def test_putting_number_arrays_on_one_line_changes_no_value(value):
    assert json.loads(to_json(Anything(value))) == {"schema": 1, "value": value}
