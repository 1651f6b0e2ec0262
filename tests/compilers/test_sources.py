"""Defines, includes, errors and the ways that files are saved, for both languages."""

import re

import pytest

from isatool.base.errors import CompileError, InputError
from isatool.case.build_options import BuildOptions
from isatool.languages.spirv.front_end import load_shader
from isatool.workflows.dump import dump


@pytest.fixture(params=["shader", "kernel"])
def source(request):
    return request.getfixturevalue(request.param)


def text_of(path, **options):
    return dump(path, options=BuildOptions(**options)).text


def has_constant(text, digits="449a4000"):
    """The default is 1234.0, which Mesa prints in hex or in decimal, as IGC does."""
    return digits in text.lower() or "1234" in re.sub(r"\(.*hash.*|//.*", "", text)


def test_an_error_names_file_and_line(source):
    path = source("x[i] = missing;")
    line = path.read_text().split("missing")[0].count("\n") + 1
    with pytest.raises(CompileError, match=rf"{re.escape(str(path))}:{line}:.*missing"):
        text_of(path, defines={"A": "1", "B": "2"}, simd=16)


def test_an_error_in_an_include_names_that_file(source, write):
    write("broken.h", "// first\nfloat f() { return missing; }\n")
    with pytest.raises(CompileError, match=r"broken\.h:2:"):
        text_of(source(head='#include "broken.h"'))


def test_a_define_may_hold_spaces(source):
    assert has_constant(text_of(source("x[i] *= GAIN;"), defines={"GAIN": "(1000 + 234)"}))


def test_includes_are_found_beside_the_includer_and_in_named_folders(source, write, tmp_path):
    write("my kernels/near/a.h", '#include "b.h"\n')
    write("my kernels/near/b.h", "#include <far.h>\n")
    write("my headers/far.h", "#define GAIN 1234\n")
    path = source("x[i] *= GAIN;", '#include "near/a.h"')
    path = path.rename(tmp_path / "my kernels" / path.name)
    assert has_constant(text_of(path, include_dirs=(tmp_path / "my headers",)))
    with pytest.raises(CompileError, match=r"b\.h:1:.*far\.h"):
        text_of(path)


def test_a_file_that_includes_itself_stops(source, write):
    write("loop.h", '#include "loop.h"\n')
    with pytest.raises(CompileError, match="nest"):
        text_of(source(head='#include "loop.h"'))


def test_includes_that_multiply_stop(shader, write):
    write("loop.h", '#include "loop.h"\n' * 3)
    with pytest.raises(CompileError) as error:
        load_shader(shader(head='#include "loop.h"'), BuildOptions())
    assert len(str(error.value)) < 10_000


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_files_from_other_editors_give_the_same_listing(source, ending):
    path = source(head="// cafe")
    expected = text_of(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", ending))
    assert text_of(path) == expected


def test_a_comment_need_not_be_utf8(source):
    path = source("x[i] *= 1234;", "// cafe")
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert has_constant(text_of(path))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("kernel".encode("utf-16-le"), "not text"),
        (b"\x03\x02\x23\x07\0\0", "not text"),
        (b" " * (17 << 20), "16 MiB"),
    ],
    ids=["unmarked utf-16", "binary", "large"],
)
def test_unreadable_sources(source, content, message):
    path = source()
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        text_of(path)


@pytest.mark.parametrize("defines", [{"1A": "1"}, {"": "1"}, {"A": "1\n#define B"}])
def test_bad_defines(kernel, defines):
    with pytest.raises(InputError, match="Cannot define"):
        text_of(kernel(), defines=defines)


def test_cl_options_reach_the_compiler_with_folders_relative_to_ours(kernel, write, tmp_path, monkeypatch):
    write("headers/gain.h", "#define GAIN (BASE + 34)\n")
    monkeypatch.chdir(tmp_path)
    assert has_constant(
        text_of(kernel("x[i] *= GAIN;", "#include <gain.h>"), cl_options="-Iheaders -DBASE=1200")
    )
    with pytest.raises(CompileError, match="no-such-option"):
        text_of(kernel(), cl_options="-no-such-option")
    with pytest.raises(InputError, match="OpenCL options"):
        text_of(kernel(), cl_options='-D"A')
