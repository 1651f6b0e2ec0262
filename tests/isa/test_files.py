import io
import os

import pytest

from isatool.base.errors import InputError
from isatool.isa.files import read_file, read_listings
from isatool.isa.read import MAX_LISTING_BYTES
from tests.isa.listings import CLASSIC, IGA


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"caf\xe9\n" + IGA.encode())))
    (listing,) = read_listings("-")
    assert (listing.name, [each.name for each in listing.programs]) == ("standard input", ["accumulate"])


def test_a_dump_folder(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "OCL_asm12_simd16_entry_0001.asm").write_text(IGA)
    (tmp_path / "OCL_asm12_simd16_entry_0001.isaasm").write_text(IGA)
    (tmp_path / "OCL_asm12_options.txt").write_text("-cl-mad-enable")
    (tmp_path / "kernel").write_bytes(bytes(range(256)))
    (tmp_path / "run" / "blur.txt").write_text(CLASSIC)
    os.mkfifo(tmp_path / "pipe")
    assert [each.name for file in read_listings(tmp_path) for each in file.programs] == ["accumulate", "blur"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"Why is it slow?\n", "no line is in a known syntax"),
        (b"shader: MESA_SHADER_COMPUTE\n", "IR, but not the final code"),
        (IGA.encode("utf-16-le"), "byte-order mark"),
    ],
)
def test_text_with_no_isa(tmp_path, content, cause):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(InputError, match=f"{cause}.*INTEL_DEBUG=cs"):
        read_file(tmp_path / "log")


def test_paths_that_cannot_be_read(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_listings(tmp_path / "absent")
    with pytest.raises(InputError, match="No file in the folder"):
        read_listings(tmp_path)
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(MAX_LISTING_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        read_file(tmp_path / "huge")
