"""Damaged caches and saved runs."""

import json
import os
import shutil
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import isatool
from isatool.base.errors import InputError
from isatool.base.run_folder import seal
from isatool.toolchain import components, store
from isatool.toolchain.cache import cache_root

pytestmark = pytest.mark.slow


ODD_VALUES = {
    bool: [None],
    type(None): [0],
    int: [-1, 0, 10**12],
    float: [0.0, -1.0, 1e308],
    str: ["", "\0", "x" * 5000],
    list: [[]],
    dict: [{}],
}


def places_in(value, place=()):
    keys = value if isinstance(value, dict) else [0] if isinstance(value, list) and value else []
    for key in keys:
        yield (*place, key)
        yield from places_in(value[key], (*place, key))


@pytest.fixture(scope="module")
def saved(matmul_run, tmp_path_factory):
    """A copy of a run, and the text that its run.json had."""
    folder = shutil.copytree(matmul_run.folder, tmp_path_factory.mktemp("damaged") / "run")
    return folder, (folder / "run.json").read_text()


def change(saved, place, value):
    folder, text = saved
    run = json.loads(text)
    reduce(getitem, place[:-1], run)[place[-1]] = value
    (folder / "run.json").write_text(json.dumps(run))
    seal(folder)
    return folder


def test_a_run_with_any_value_changed_is_rendered_or_refused(saved):
    accepted = []

    @settings(max_examples=40)
    @given(st.data())
    def attempt(data):
        run = json.loads(saved[1])
        place = data.draw(st.sampled_from(list(places_in(run))))
        folder = change(
            saved, place, data.draw(st.sampled_from(ODD_VALUES[type(reduce(getitem, place, run))]))
        )
        try:
            page = isatool.render_report(folder)
        except InputError as error:
            refusal = str(error)
        else:
            assert "</html>" in page
            accepted.append(place)
            return
        assert str(folder) in refusal

    attempt()
    assert accepted


@pytest.mark.parametrize("command", ["report", "bug", "compare"])
@pytest.mark.parametrize(
    ("place", "value"),
    [(("sides",), {}), (("sides", "left", "files", "listing"), "x" * 5000), (("left", "lines"), "none")],
    ids=["no sides", "long name", "wrong type"],
)
def test_a_damaged_run_is_bad_input(saved, cli, command, place, value):
    done = cli(command, change(saved, place, value))
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_a_file_of_a_toolchain_that_is_overwritten_at_its_own_size_is_noticed(tmp_path):
    library = tmp_path / "library.so"

    def write_later(content):
        library.write_bytes(content)
        later = max(each.stat().st_mtime_ns for each in tmp_path.iterdir()) + 1
        os.utime(library, ns=(later, later))

    write_later(b"good")
    store.seal(tmp_path)
    write_later(b"good")
    assert store.is_intact(tmp_path)
    write_later(b"evil")
    assert not store.is_intact(tmp_path)


def test_pocls_kept_build_is_not_used_after_a_header_changes(write_case, cli, tmp_path):
    case, statuses = write_case("y[0] = VALUE;", '#include "value.h"'), []
    for value in (1, 2):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        statuses.append(cli("time", case, "--device", "cpu", "--max-time", 0.01).returncode)
    assert statuses == [0, 1]


def test_pocls_builds_are_kept_only_in_the_compile_cache(write_case, cli, tmp_path, scratch, monkeypatch):
    components.ensure("pocl")
    cache = tmp_path / "cache"
    cache.mkdir()
    (cache / "toolchains").symlink_to(cache_root() / "toolchains")
    for variable in ("ISATOOL_CACHE", "XDG_CACHE_HOME", "POCL_CACHE_DIR"):
        monkeypatch.setenv(variable, str(cache))

    def entry_after_a_run():
        assert cli("time", write_case(), "--device", "cpu", "--max-time", 0.01).returncode == 0
        assert sorted(each.name for each in (*cache.iterdir(), *scratch.iterdir())) == [
            "compiled",
            "toolchains",
        ]
        (entry,) = cache.glob("compiled/*/*")
        return entry

    inode = entry_after_a_run().stat().st_ino
    entry = entry_after_a_run()
    assert entry.stat().st_ino == inode
    os.truncate(entry, 1000)
    assert entry_after_a_run().stat().st_size > 1000
