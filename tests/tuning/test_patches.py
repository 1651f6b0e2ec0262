"""A patch changes only what its edits do, in the files' own encodings, and the printed command applies it."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isatool.report.view.sheets.tune import PATCH_FILE, patch_command
from isatool.results.tune import Tuning
from isatool.tuning.edits.protocol import edited_files
from isatool.tuning.lab import Recipe
from isatool.tuning.patch import patch_of
from isatool.tuning.syntax.splices import Copy, SourceFile, replacement, spliced
from tests.tuning.kernels import Sample, text_of

HEADER = """// Größe
float total(int first) {
\tfloat sum = 0.0;
\tfor (int i = 0; i < n; i++) { /* keep me */
\t\tsum += x[first + i];
\t}
\treturn sum;
}"""
MAIN = text_of(
    "comp", "sum = total(id);", '#extension GL_GOOGLE_include_directive : require\n#include "my $lib.glsl"'
)


def edited(folder, newline, encoding):
    folder.mkdir()
    for name, text in (("k.comp", MAIN), ("my $lib.glsl", HEADER)):
        (folder / name).write_bytes(text.replace("\n", newline).encode(encoding))
    sample = Sample(folder / "k.comp")
    edits = Recipe(sample.edits(id)[0] for id in ("load-ahead", "constant-scalar", "restrict")).edits
    return edited_files(sample.draft, edits)


@pytest.mark.parametrize(
    ("newline", "encoding"),
    [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\r", "utf-8"), ("\n", "latin-1")],
)
def test_the_printed_command_applies_the_same_edits_in_any_encoding(tmp_path, newline, encoding):
    clean, files = edited(tmp_path / "clean", "\n", "utf-8"), edited(tmp_path / "it's", newline, encoding)
    patch = patch_of(files)
    (tmp_path / PATCH_FILE).write_bytes(patch.diff)
    result = Tuning(name="k", side="right", source="", where="", origin="measured", folder=str(tmp_path))
    result.patch_root = str(patch.root)
    subprocess.run(patch_command(result), shell=True, check=True)
    assert [each.path.read_bytes().decode(encoding) for each in files] == [
        each.content.decode().replace("\n", newline) for each in clean
    ]
    header = clean[1].content.decode()
    assert (header.count("/* keep me */"), "\n " in header) == (2, False)


@given(st.text("ab\n", min_size=1), st.data())
def test_nested_splices_that_copy_their_ranges_keep_the_text_and_lose_no_insertion(text, data):
    file, splices, start, end = SourceFile("k.cl", text.encode()), [], 0, len(text)
    for opener, closer in ("()", "[]", "{}"):
        start = data.draw(st.integers(start, end - 1))
        end = data.draw(st.integers(start + 1, end))
        splices.append(replacement(file, start, end, opener, Copy(start, end), closer))
    splices.append(replacement(file, start, end, text[start:end].upper()))
    (result,) = spliced(data.draw(st.permutations(splices)))
    assert (
        result.content.translate(None, b"()[]{}").decode()
        == text[:start] + text[start:end].upper() + text[end:]
    )
    assert len(result.content) == len(text) + 6
