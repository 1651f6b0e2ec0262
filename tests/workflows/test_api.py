"""The Python calls take one another's results, numbers as numbers, and text as users save it."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import isatool
from isatool import BuildOptions, InputError
from isatool.workflows.compare.reproduction import instructions_of

pytestmark = pytest.mark.slow


OPENCL = "{head}\nkernel void k(global float *x) {{ x[get_global_id(0)] *= GAIN; }}\n"
GLSL = """#version 450
{head}
layout(local_size_x = 64) in;
layout(constant_id = 1) const uint SKIP = 0;
layout(binding = 0) buffer X {{ float x[]; }};
void main() {{ x[gl_GlobalInvocationID.x + SKIP] *= GAIN; }}
"""
GAIN = "#define GAIN 3"


@pytest.fixture
def pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(left=GAIN, right=None, encoding="utf-8"):
        Path("k.cl").write_text(OPENCL.format(head=left), encoding)
        Path("k.comp").write_text(GLSL.format(head=left if right is None else right), encoding)
        return "k.cl", "k.comp"

    return write


def code_of(run):
    return [instructions_of(Path(run.folder, side.files.listing).read_text()) for side in run.sides.values()]


def test_a_listing_goes_in_as_a_result_as_text_or_as_a_path(pair):
    left, right = map(isatool.dump, pair())
    Path("right.asm").write_text(right.text)
    forms = (right, right.text, "right.asm", Path("right.asm"))
    assert len({tuple(isatool.inspect(each).programs[0].lines) for each in forms}) == 1
    assert len({isatool.diff(left, each).gap.ratio for each in forms}) == 1
    assert isatool.diff(left.text, right.text, html="d.html").right.dialect == "mesa"


def test_a_result_stands_for_what_it_saved(pair):
    run = isatool.compare(isatool.new(*pair()), run=False)
    assert isatool.render_report(run) == isatool.render_report(run.folder)
    assert [each.estimated for each in isatool.inspect(run, run=False).programs] == [
        run.left.estimated,
        run.right.estimated,
    ]
    assert isatool.diff(run, run=False).gap.ratio == run.gap.ratio
    written = isatool.bug(run, quick=True)
    assert isatool.compare(written).reproduction.same
    assert isatool.load_run(written).gap == run.gap
    checked = isatool.check("k.comp", isatool.Limits(findings=("spills",)))
    assert checked.folder is None
    assert "k.comp" in isatool.render_report(checked)
    assert all(each._repr_html_().startswith("<iframe") for each in (run, checked))
    assert written._repr_html_() is None


def test_results_have_a_short_repr(matmul_run, tmp_path):
    listing = isatool.dump(Path(matmul_run.folder, matmul_run.sides["right"].files.source))
    results = [listing, matmul_run, matmul_run.execution, isatool.inspect(listing), isatool.cases()]
    results.append(isatool.bug(matmul_run, out=tmp_path, quick=True))
    assert all(repr(each).startswith(type(each).__name__) and len(repr(each)) < 500 for each in results)


def test_numbers_are_taken_as_numbers():
    given = BuildOptions(
        defines={"A": 1, "B": True, "C": np.float32(0.1), "D": np.int64(-2), "E": np.False_, "F": 1e-9},
        spec={0: 64, np.uint8(1): 0.5},
        include_dirs="headers",
        simd=np.int32(16),
    )
    defines = {"A": "1", "B": "1", "C": "0.1", "D": "-2", "E": "0", "F": "1e-09"}
    assert (given.defines, given.spec) == (defines, {"0": "64", "1": "0.5"})
    assert (given.include_dirs, type(given.simd)) == ((Path("headers"),), int)


@pytest.mark.parametrize(
    "call",
    [
        lambda: BuildOptions(defines={"A": None}),
        lambda: BuildOptions(defines={"A": float("nan")}),
        lambda: BuildOptions(defines=["A=1"]),
        lambda: BuildOptions(spec={0: np.arange(2)}),
        lambda: BuildOptions(simd=8.5),
        lambda: isatool.dump("k.cl", options={"defines": {}}),
        lambda: isatool.dump(OPENCL * 100),
        lambda: isatool.inspect(OPENCL * 100),
        lambda: isatool.inspect("x" * 9000),
        lambda: isatool.inspect(3),
        lambda: isatool.bug(isatool.cases()),
        lambda: isatool.render_report(".", "pdf"),
    ],
)
def test_a_wrong_argument_gets_a_short_error(call):
    with pytest.raises(InputError) as error:
        call()
    assert len(str(error.value)) < 500
    assert "a int" not in str(error.value)


def test_a_spec_id_that_the_shader_lacks_is_only_a_warning(pair):
    shader = pair()[1]
    plain = isatool.dump(shader, options=BuildOptions(spec={1: 5}))
    extra = isatool.dump(shader, options=BuildOptions(spec={1: 5, 3: 7}))
    assert (extra.text, plain.warnings) == (plain.text, "")
    assert "id 3" in extra.warnings
    with pytest.raises(InputError, match="SKIP"):
        isatool.dump(shader, options=BuildOptions(spec={"SKIPP": 5}))


def test_a_define_can_go_to_one_side_and_is_saved_so(pair):
    expected = code_of(isatool.compare(*pair(GAIN, "#define GAIN 5")))
    run = isatool.compare(*pair(""), options=BuildOptions(defines={"left:GAIN": 3, "GAIN": 5}))
    assert code_of(run) == expected
    assert isatool.compare(run).reproduction.same


def test_a_parameter_can_be_set_on_one_side(tmp_path):
    run = isatool.compare("matmul", run=False, out=tmp_path, options=BuildOptions(defines={"right:ROWS": 4}))
    assert [side.build.defines["ROWS"] == "4" for side in run.sides.values()] == [False, True]
    assert isatool.compare(run, out=tmp_path).reproduction.same


@pytest.mark.parametrize(
    ("head", "has_its_own"),
    [
        (GAIN, True),
        ('#include "gain.h"', True),
        (f"#ifndef GAIN\n{GAIN}\n#endif", False),
        (f"#if 0\n{GAIN}\n#endif", False),
        (f"/*\n{GAIN}\n*/", False),
        ('#if 0\n#include "gain.h"\n#endif', False),
    ],
)
def test_a_define_for_both_sides_spares_the_one_that_has_its_own(pair, head, has_its_own):
    Path("gain.h").write_text(f"#ifndef GAIN_H\n#define GAIN_H\n{GAIN}\n#endif\n")
    sides = isatool.compare(*pair(head, ""), options=BuildOptions(defines={"GAIN": 5})).sides
    assert ["GAIN" in side.build.defines for side in sides.values()] == [not has_its_own, True]
    assert sides["left"].warnings == ""


@pytest.mark.parametrize(
    ("head", "is_confinable"),
    [
        ('#include "inc/a.h"', True),
        ('#include "inc/../gain.h"', True),
        ('#include "empty/../real/gain.h"', True),
        ('#include "names.h"\n#include CHOSEN', True),
        ("#define TEXT(x) #x\n#define IN(name) TEXT(real/name.h)\n#include IN(gain)", False),
    ],
)
def test_a_saved_run_holds_all_its_includes(pair, head, is_confinable):
    for folder in ("real/deep", "empty"):
        Path(folder).mkdir(parents=True)
    Path("inc").symlink_to("real/deep")
    Path("real/deep/a.h").write_text('#include "../gain.h"\n')
    Path("real/gain.h").write_text(f"{GAIN}\n")
    Path("gain.h").write_text("#define GAIN 7\n")
    Path("names.h").write_text('#define CHOSEN "inc/a.h"\n')
    expected = code_of(isatool.compare(*pair()))
    # glslang expands no macro in an #include.
    run = isatool.compare(*pair(head, head if '#include "' in head.splitlines()[-1] else GAIN))
    Path("real").rename("gone")
    again = isatool.compare(run if is_confinable else Path(run.folder, run.case_file))
    assert code_of(run) == code_of(again) == expected


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_gives_what_utf_8_gives(pair, encoding, cli):
    def resave(file):
        Path(file).write_text("\ufeff" + Path(file).read_text(), encoding, newline="\r\n")

    Path("gain.h").write_text(f"// Größe\n{GAIN}\n")
    case = isatool.new(*pair('#include "gain.h"'))
    plain = isatool.compare(case, run=False)
    Path("left.asm").write_text(Path(plain.folder, "listings/left.asm").read_text())
    for file in ("k.cl", "k.comp", "gain.h", "left.asm", case.path):
        resave(file)
    run = isatool.compare(case, device="cpu", target="tgl", plan=isatool.Plan(max_seconds=0.01))
    assert (code_of(run), run.verified) == (code_of(plain), True)
    assert isatool.compare(isatool.bug(run, quick=True)).reproduction.same
    assert isatool.inspect("left.asm").programs[0].lines == plain.left.lines
    with Path("left.asm").open("rb") as listing:
        assert cli("inspect", "-", stdin=listing).returncode == 0


def test_a_pipe_is_read_only_if_something_writes_to_it(pair, monkeypatch):
    monkeypatch.setattr("isatool.base.text_file._SECONDS_FOR_A_WRITER", 0.01)
    Path("right.asm").write_text(isatool.dump(pair('#include "pipe.cl"', GAIN)[1]).text)
    os.mkfifo("pipe.cl")
    for call, file in ((isatool.dump, "pipe.cl"), (isatool.dump, "k.cl"), (isatool.inspect, "pipe.cl")):
        with pytest.raises(InputError, match="is a pipe"):
            call(file)
    with subprocess.Popen("sleep 0.2; cat right.asm", shell=True, stdout=subprocess.PIPE) as slow:
        assert isatool.inspect(f"/dev/fd/{slow.stdout.fileno()}").programs
