import shutil
from zipfile import ZipFile

import pytest

from isatool.base.run_folder import seal
from isatool.case.build_options import BuildOptions
from isatool.measure.plan import Plan
from isatool.results.encoding import to_json
from isatool.results.saved_run import load_run
from isatool.workflows.compare.run import compare


@pytest.fixture(scope="session")
def saved_matmul(tmp_path_factory):
    """IGC 1.0 against Mesa 22.3, verified and timed on the CPU drivers."""
    folder = tmp_path_factory.mktemp("matmul") / "run"
    options = BuildOptions(defines={"N": "64"})
    compare("matmul", device="cpu", options=options, plan=Plan(max_seconds=0.1), out=folder)
    return folder


@pytest.fixture
def matmul(saved_matmul, tmp_path):
    return shutil.copytree(saved_matmul, tmp_path / "run")


@pytest.fixture
def edit_run():
    """For what only a GPU could have put in run.json."""

    def edit(folder, change):
        run = load_run(folder)
        change(run)
        run.folder = None
        (folder / "run.json").write_bytes(to_json(run))
        seal(folder)

    return edit


@pytest.fixture
def contents():
    def read(bug):
        with ZipFile(bug.archive) as archive:
            return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}

    return read


@pytest.fixture
def write_case(tmp_path):
    def write(text="", *, opencl, glsl, left="", right="", folder=None):
        folder = folder or tmp_path / "case"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "k.cl").write_text(opencl)
        (folder / "k.comp").write_text(f"#version 460\n{glsl}")
        sides = f'[left]\nsource = "k.cl"\n{left}\n[right]\nsource = "k.comp"\n{right}\n'
        (folder / "k.toml").write_text(f"format = 1\n{text}\n{sides}")
        return folder / "k.toml"

    return write
