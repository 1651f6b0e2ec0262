"""Writing a case out for someone else, and reading one from someone else."""

import shutil

import numpy as np
import pytest
from msgspec.structs import replace

from isatool.base.errors import InputError
from isatool.case.build_options import BuildOptions
from isatool.case.bundled import bundled_cases
from isatool.case.contents import initial_contents
from isatool.case.export import export_case
from isatool.case.files import included_files
from isatool.case.layout import SourceTree
from isatool.case.load import bare_case, load_case, mirrored


def saved_names(case_file):
    return {file.name for file in case_file.parent.glob("sources/**/*") if file.is_file()}


def test_an_exported_case_stands_alone_with_its_overrides(write_case, tmp_path):
    folder, headers = tmp_path / "case", tmp_path / "alice" / "headers"
    (headers / "deep").mkdir(parents=True)
    (headers / "deep" / "a.h").write_text('#include "../b.h"')
    (headers / "b.h").write_text('#include "deep/a.h"')
    (folder / "k.cl").write_text("#include <deep/a.h>")
    np.save(folder / "w.npy", np.arange(4, dtype=np.int8))
    path = write_case(
        """
        [parameters]
        N = 2
        M = "N * 2"
        [launch]
        items = "M"
        defines = { X = 1, Y = 2 }
        [arguments]
        w = { type = "int8", shape = 4, fill = "w.npy" }
        """
    )
    case = load_case(path, BuildOptions(defines={"N": "8", "X": "2 + 3"}, include_dirs=(headers,), simd=16))

    exported = export_case(case, tmp_path / "out", toolchains={"right": "mesa-25.0"}, target="dg2")
    shutil.rmtree(folder)
    shutil.rmtree(tmp_path / "alice")
    copy = load_case(exported, confined=True)
    assert saved_names(exported) == {"k.cl", "k.comp", "a.h", "b.h", "w.npy"}
    assert replace(copy.left.options, include_dirs=()) == replace(case.left.options, include_dirs=())
    assert (copy.target, copy.right.toolchain, copy.left.launches[0].size) == ("dg2", "mesa-25.0", (16,))
    assert initial_contents(copy.left)["w"].tolist() == [0, 1, 2, 3]
    assert "alice" not in exported.read_text() + str(list((tmp_path / "out").rglob("*")))


@pytest.mark.parametrize("include", ['"../../top.h"', "<top.h>", '"{0}/top.h"', '"../../clients/acme/own.h"'])
def test_no_folder_between_a_source_and_its_header_is_named(tmp_path, include):
    source = tmp_path / "clients/acme/k.cl"
    source.parent.mkdir(parents=True)
    for header in (tmp_path / "top.h", source.with_name("own.h")):
        header.touch()
    source.write_text(f"#include {include.format(tmp_path)}")
    case = bare_case(source, source, BuildOptions(include_dirs=[tmp_path]))
    copy = load_case(export_case(case, tmp_path / "out"), confined=True).left
    assert len(included_files(copy.source, copy.options)) == 1
    assert "acme" not in copy.source.read_text() + str(list((tmp_path / "out").rglob("*")))


def test_bare_and_mirrored_cases_export_too(write_case, tmp_path):
    folder = write_case().parent
    case = mirrored(bare_case(folder / "k.cl", folder / "k.comp", BuildOptions(defines={"A": "1"})), "right")
    copy = load_case(export_case(case, tmp_path / "out"), confined=True)
    assert (copy.left.source.name, copy.left.options.defines, copy.runnable) == ("k.comp", {"A": "1"}, False)


@pytest.mark.parametrize("name", bundled_cases())
def test_a_bundled_case_survives_export_and_confinement(name, tmp_path):
    case = load_case(name)
    copy = load_case(export_case(case, tmp_path), confined=True)
    for side, other in zip(case.sides.values(), copy.sides.values(), strict=True):
        assert (side.arguments, side.options) == (other.arguments, other.options)
        assert side.source.read_bytes() == other.source.read_bytes()


@pytest.mark.parametrize(
    ("parts", "source"),
    [
        ({"text": "[arguments]\nw = { type = 'int8', shape = 1, fill = '../outside.npy' }"}, ""),
        ({"left": "launch = { items = 1, source = '../outside.cl' }"}, ""),
        ({"left": "launch = { items = 1, source = 'link.cl' }"}, ""),
        ({"left": "include_dirs = ['..']"}, ""),
        ({"left": "toolchain = './build'"}, ""),
        ({"left": "cl_options = '-include x.h'"}, ""),
        ({"left": "defines = { A = '__has_include(<x>)' }"}, ""),
        ({}, '#include "../outside.cl"'),
        ({}, '#include "link.cl"'),
        ({}, '#define NAME "../outside.cl"\n#include NAME'),
        ({}, '#inc\\\nlude "../outside.cl"'),
        ({}, '/* */ # /* */ include "../outside.cl"'),
        ({}, '%:include "../outside.cl"'),
        ({}, '#\0include "../outside.cl"'),
        ({}, '#\u00a0include "../outside.cl"'),
        ({}, '#\\u00a0include "../outside.cl"'),
        ({}, '#inc\\\f\nlude "../outside.cl"'),
        ({}, '#inc\\\n\rlude "../outside.cl"'),
        ({}, '/*\n#include "x*/#include <../outside.cl>//"'),
        ({}, '#line 1 "../outside.cl"'),
        ({}, '#define NAME "../outside.cl"\n#line 1 NAME'),
        ({}, '#define NAME "../outside.cl"\n# 1 NAME'),
    ],
)
def test_a_confined_case_cannot_reach_outside(write_case, tmp_path, parts, source):
    (tmp_path / "outside.npy").touch()
    (tmp_path / "outside.cl").touch()
    (tmp_path / "case" / "link.cl").symlink_to(tmp_path / "outside.cl")
    (tmp_path / "case" / "k.cl").write_text(source)
    path = write_case(**parts)
    load_case(path)
    with pytest.raises(InputError, match="refused"):
        load_case(path, confined=True)


def test_a_confined_source_may_have_plain_line_marks_and_comments(write_case, tmp_path):
    source = '#line 7 "k.cl"\n# 9 "<built-in>" 3\n// As in #12, which\n/* sums */ // include the edge\n'
    (tmp_path / "case" / "k.cl").write_text(source)
    assert load_case(write_case(), confined=True).confined


def test_exported_numbers_keep_their_order(write_case, tmp_path):
    path = write_case("[arguments]\nfirst = { type = 'int32', value = 1 }\nsecond = 2")
    copy = load_case(export_case(load_case(path), tmp_path / "out"))
    assert list(copy.left.arguments) == ["first", "second"]


def test_includes_through_cl_options_and_macros_are_exported(write_case, tmp_path):
    folder = tmp_path / "case"
    (folder / "my headers").mkdir()
    for name in ("my headers/a.h", "b.h", "c.h", "unused.h"):
        (folder / name).touch()
    (folder / "k.cl").write_text('#include <a.h>\n#include GIVEN\n#define OWN "c.h"\n#include OWN')
    left = "cl_options = '-w -I \"my headers\"'\ndefines = { GIVEN = '\"b.h\"' }"
    exported = export_case(load_case(write_case(left=left)), tmp_path / "out")
    shutil.rmtree(folder)
    copy = load_case(exported, confined=True)
    assert saved_names(exported) == {"k.cl", "k.comp", "a.h", "b.h", "c.h"}
    assert copy.left.options.cl_options == "-w"


@pytest.mark.parametrize(
    ("text", "is_saved"),
    [
        ("#include NAME(a)", False),
        ('#if A\n#define H "{0}/a.h"\n#else\n#define H "{0}/b.h"\n#endif\n#include H', False),
        ('#if A\n#define H "a.h"\n#else\n#define H "b.h"\n#endif\n#include H', True),
        ('#include "{0}/a.h"', True),
        ('#if 0\n#include "nowhere.h"\n#endif', True),
    ],
)
def test_an_include_that_cannot_be_saved_is_named(tmp_path, text, is_saved):
    for name in ("a.h", "b.h"):
        (tmp_path / name).touch()
    (tmp_path / "k.cl").write_text(text.format(tmp_path))
    assert (SourceTree([(tmp_path / "k.cl", BuildOptions())]).unsaved == []) == is_saved
