import textwrap

import pytest

from isatool.case.load import load_case


@pytest.fixture
def write_case(tmp_path):
    """Writes a case beside two empty sources. `top` goes before the tables, and `text` after the sides."""
    folder = tmp_path / "case"
    folder.mkdir()
    (folder / "k.cl").touch()
    (folder / "k.comp").touch()

    def write(text="", top="", left="", right=""):
        sides = f'[left]\nsource = "k.cl"\n{left}\n[right]\nsource = "k.comp"\n{right}\n'
        path = folder / "case.toml"
        path.write_text(f"format = 1\n{top}\n{sides}{textwrap.dedent(text)}")
        return path

    return write


@pytest.fixture
def side_with(write_case):
    """The left side of a case with these arguments."""
    return lambda arguments, top="", launch="": (
        load_case(write_case(f"[launch]\nitems = 8\n{launch}\n[arguments]\n{arguments}", top)).left
    )
