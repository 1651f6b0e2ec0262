import gc
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import isatool
from isatool.case.build_options import BuildOptions
from isatool.case.load import load_case
from isatool.engine.batch.job import Job, run_job
from isatool.isa.collector import collector_paused
from isatool.isa.model import Instruction
from isatool.languages.spirv.front_end import to_spirv
from isatool.report.view.sheets.corpus import sheet_of_corpus
from tests.scale.conftest import SHADERS

pytestmark = pytest.mark.slow


MESAS = {"left": "mesa-22.3", "right": "mesa-25.0"}
FLAGS = ["--left", "mesa-22.3", "--right", "mesa-25.0"]
# It expands to nothing, 2**60 times.
ENDLESS = "#define M0\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60)) + "M60"


def by_name(result):
    return {row.name: row for row in result.rows}


def test_the_report_and_the_diff_of_the_worst(product, shader, write):
    product("k/deep/rows.comp")
    Path("k/plain.spv").write_bytes(to_spirv(shader("plain.comp").absolute(), isatool.BuildOptions()))
    write("k/other.cl", "kernel void k() {}")
    write("k/.hidden/bad.comp", "no")
    result = isatool.corpus("k", **MESAS, html="elsewhere/page.html")
    worst, summary = result.rows[0], result.summary
    assert {name: row.status for name, row in by_name(result).items()} == {
        "deep/rows.comp": "ok",
        "plain.spv": "ok",
        "other.cl": "skipped",
    }
    assert (worst.source, worst.change) == ("deep/rows.comp", "hurt")
    assert "fallback-scheduler" in worst.findings_came
    assert [(move.left, move.right, move.direction) for move in summary.schedulers] == [
        ("top-down", "lifo", "worse")
    ]
    assert "deep/rows.comp" in summary.gained
    assert (worst.left.simd_width, worst.right.simd_width) == (8, 16)
    counted = {measure.name: measure.shared for measure in summary.measures}
    assert counted.get("instructions", 0) < counted["cost"] == 2
    assert "lifo" in Path(result.folder, worst.diff).read_text()
    assert f'href="../{result.folder}/{worst.diff}"' in Path("elsewhere/page.html").read_text()

    gap = isatool.compare("k/deep/rows.comp", **MESAS, target="tgl").gap
    assert (worst.cost_ratio, worst.core_ratio) == (gap.ratio, gap.core_ratio)
    table = next(each for each in sheet_of_corpus(result).sections if each.title.startswith("Programs"))
    shown = {
        column.title: cell.text
        for column, cell in zip(table.columns, table.rows[0], strict=True)
        if column.key
    }
    for name in ("Cost change", "Cost if cached"):
        assert f"{name}: {shown[name]}." in Path(result.folder, worst.diff).read_text()


def test_a_row_and_its_diff_give_one_ratio_where_memory_may_bind(write):
    write("k/histogram.glsl", (SHADERS / "histogram.comp").read_text())
    write("k/notes.txt", "")
    result = isatool.corpus("k", **MESAS)
    (row,), gap = result.rows, isatool.compare("k/histogram.glsl", **MESAS, target="tgl").gap
    assert (row.cost_ratio, row.core_ratio) == (gap.ratio, gap.core_ratio)
    assert (row.change, row.cost_ratio[0]) == ("hurt", 1)
    assert row.cost_assumption.partition(": ")[2] == gap.assumption.partition(": ")[2] != ""
    assert list(result.summary.left_out) == ["notes.txt"]


def test_a_note_names_only_the_first_of_many_memory_bound_programs(write):
    for copy in range(7):
        write(f"k/histogram{copy}.comp", (SHADERS / "histogram.comp").read_text())
    (note,) = (each for each in sheet_of_corpus(isatool.corpus("k", **MESAS)).notes if "histogram0" in each)
    assert note.count("histogram") == 5


def test_a_kernel_that_fails_crashes_or_hangs_is_a_row(cli, shader, write):
    shader("k/good.comp")
    shader("k/bad.comp", "nonsense;")
    shader("k/endless.comp", head=ENDLESS)
    write("k/crash.cl", "#pragma clang __debug crash\nkernel void k() {}")
    write("k/two.cl", "kernel void a(global int *x) { *x = 1; }\nkernel void b(global int *x) { *x = 2; }")
    write("k/empty.spv", "")
    Path("k/dangling.comp").symlink_to("nowhere")
    sides = ["--left", "mesa-22.3,igc-1.0", "--right", "mesa-25.0,igc-1.0"]
    done = cli("corpus", "k", *sides, "--timeout", "6", "-j", "3", "--json")
    assert done.returncode == 1, done.stderr
    rows = json.loads(done.stdout)["rows"]
    assert {(row["source"], row["entry"]): row["status"] for row in rows} == {
        ("good.comp", None): "ok",
        ("two.cl", "a"): "ok",
        ("two.cl", "b"): "ok",
        ("bad.comp", None): "error",
        ("empty.spv", None): "error",
        ("dangling.comp", None): "error",
        ("endless.comp", None): "timeout",
        ("crash.cl", None): "crash",
    }
    assert next(row["error"] for row in rows if row["source"] == "bad.comp").startswith("bad.comp:5")


def test_a_program_that_one_side_refuses_is_lost(shader):
    shader("k/a.comp")
    result = isatool.corpus("k", left="mesa-25.0", right="mesa-22.3", target="lnl")
    assert (result.summary.lost, result.rows[0].change, result.summary.measures) == (["a.comp"], "lost", [])
    assert re.findall(r"\d+", sheet_of_corpus(result).statements[0].text)[-1] == "0"


def test_a_wave_size_is_not_lost(product):
    product("k/rows.comp")
    summary = isatool.corpus("k", left="radv-22.3", right="radv-25.0", target="navi21", diffs=0).summary
    assert [(move.left, move.right) for move in summary.widths] == [("SIMD64", "SIMD32")]
    assert summary.lost == []


def test_a_listing_that_is_not_understood_gives_no_findings_or_counts_to_compare(write):
    """radv-22.3 cannot print one of its instructions."""
    source = write("k/a.comp", (Path(__file__).parents[2] / "shaders/attention.comp").read_text())
    result = isatool.corpus("k", left="radv-22.3", right="radv-25.0", target="navi21", diffs=0)
    (row,) = result.rows
    (finding,) = row.left.findings
    assert (row.findings_went, result.summary.findings) == ([], [])
    assert "loops" not in {measure.name for measure in result.summary.measures}
    assert any("a.comp" in note for note in sheet_of_corpus(result).notes)

    def outcome(name):
        limits = isatool.Limits(findings=(name,))
        return isatool.bisect(source, limits, build="radv-22.3", target="navi21").summary.outcome

    assert (outcome(finding), outcome("spills")) == ("unknown", "good")


def test_an_include_folder_may_be_relative(shader, write):
    write("headers/gain.h", "#define GAIN 2\n")
    shader("k/a.comp", "x[i] *= GAIN;", '#extension GL_GOOGLE_include_directive : require\n#include "gain.h"')
    options = isatool.BuildOptions(include_dirs=(Path("headers"),))
    assert [row.status for row in isatool.corpus("k", **MESAS, options=options).rows] == ["ok"]


def test_a_build_folder_with_no_library_is_named(shader):
    shader("k/a.comp")
    Path("build").mkdir()
    with pytest.raises(isatool.InputError, match=r"no compiler at \./build.*finish the build"):
        isatool.corpus("k", left="mesa-22.3", right="./build")


def test_only_what_changed_is_built_again(shader, write, empty_cache, monkeypatch):
    head = '#extension GL_GOOGLE_include_directive : require\n#include "gain.h"'
    write("k/gain.h", "#define GAIN 2\n")
    shader("k/a.comp", "x[i] *= GAIN;", head)
    shader("k/b.comp")

    def compiled():
        with ThreadPoolExecutor(1) as executor:
            return isatool.corpus("k", **MESAS, executor=executor, diffs=0).summary.compiled

    assert [compiled(), compiled()] == [4, 0]
    write("k/gain.h", "#define GAIN 3\n")
    assert compiled() == 2
    monkeypatch.setattr("isatool.toolchain.compile_cache._code_stamp", lambda: b"another isatool")
    assert compiled() == 4


def test_a_killed_run_leaves_no_process_and_resumes(shader, empty_cache):
    for number in range(30):
        shader(f"k/{number}.comp", f"x[i] *= {number}.5;")
    process = subprocess.Popen([sys.executable, "-m", "isatool", "corpus", "k", *FLAGS])
    while len(list(empty_cache.glob("compiled/*/*"))) < 8 and process.poll() is None:
        time.sleep(0.02)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    _, alive = psutil.wait_procs(workers, timeout=5)
    assert workers
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
    summary = isatool.corpus("k", **MESAS, diffs=0).summary
    assert 6 <= summary.reused < summary.reused + summary.compiled == 60
    assert (summary.programs, summary.failed) == (30, 0)


@pytest.mark.parametrize(
    ("folder", "sides", "message"),
    [
        ("nowhere", MESAS, "no folder"),
        ("empty", MESAS, "has no kernel"),
        ("k", {"left": "igc-1.0", "right": "mesa-25.0"}, "No source here"),
        ("k", {"left": "mesa-22.3,mesa-25.0", "right": "mesa-25.0"}, "one toolchain for each API"),
        ("k", {**MESAS, "csv": "k/a.comp"}, "would overwrite"),
    ],
)
def test_bad_input_is_named(shader, folder, sides, message):
    shader("k/a.comp")
    Path("empty").mkdir()
    with pytest.raises(isatool.InputError, match=message):
        isatool.corpus(folder, **sides)


def test_names_that_are_not_utf8_stay_apart(shader):
    for name in ("k/caf\udce9.comp", "k/caf\udce8.comp"):
        shader(name)
    assert set(by_name(isatool.corpus("k", **MESAS))) == {r"caf\xe9.comp", r"caf\xe8.comp"}


def test_a_job_leaves_no_program_to_the_cycle_collector():
    """A worker seldom collects, so its memory would grow with the corpus."""
    source = load_case("matmul").right.source
    job = Job(
        name="k", source=source, options=BuildOptions(), toolchain="mesa-22.3", target="tgl", deadline=60
    )

    def live_instructions():
        assert run_job(job).row.status == "ok"
        return sum(type(each) is Instruction for each in gc.get_referents(*gc.get_objects()))

    with collector_paused():
        live_instructions()
        assert live_instructions() == live_instructions()
