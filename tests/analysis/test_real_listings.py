"""The bundled kernels, as the real compilers build them."""

from pathlib import Path

import pytest

import isatool
from benchmarks import reported_cycles
from isatool.analysis.analyse import analyse, analyse_as_stated
from isatool.case.build_options import BuildOptions
from isatool.compilers.offline import compile_offline
from isatool.isa.read import read_programs
from tests.analysis.snippets import findings, phases, shapes

ROOT = Path(__file__).parents[2]


def built(source, toolchain, simd=None):
    listing = compile_offline(ROOT / source, BuildOptions(simd=simd), toolchain, "tgl")
    (program,) = read_programs(listing.text, "gen12")
    return analyse_as_stated(program)


def test_the_tiled_product_shows_its_cause_on_old_mesa():
    analysis = built("shaders/matmul.comp", "mesa-22.3")
    found = findings(analysis)
    assert set(found) == {"exposed-load-latency", "per-lane-uniform-load", "fallback-scheduler"}
    assert shapes(found["per-lane-uniform-load"].evidence.loads) == [(8, "local", False, 8)]
    assert phases(analysis) == [([("load", 4)], 1), ([("load", 1), ("wait", 1), ("mad", 16)], 8)]
    hot = analysis.result.estimated.hot_loop
    assert (hot.mix.mads, hot.mix.sends, hot.blame) == (128, 12, "register pressure")


def test_a_newer_mesa_reads_blocks():
    analysis = built("shaders/matmul.comp", "mesa-25.0")
    assert "per-lane-uniform-load" not in findings(analysis)
    assert shapes(analysis.result.observed[0].loads)[0][:3] == (8, "local", True)


def test_igc_is_not_spared():
    assert list(findings(built("cl_kernels/matmul.cl", "igc-1.0"))) == ["serialised-loads"]


def test_bank_conflicts_are_found_where_most_mads_have_one():
    listing = compile_offline(ROOT / "shaders/matmul.comp", BuildOptions(), "mesa-25.0", "skl")
    analysis = analyse_as_stated(read_programs(listing.text, "gen9")[0])
    assert len(findings(analysis)["bank-conflicts"].lines) > 128 / 2


@pytest.mark.parametrize(
    ("source", "toolchain"), [("cl_kernels/attention.cl", "igc-1.0"), ("shaders/matmul.comp", "mesa-22.3")]
)
def test_data_that_many_threads_read_is_not_charged_to_memory(source, toolchain):
    assert built(source, toolchain).memory == 0


def test_a_sum_is_hot_in_its_stream_and_not_in_its_tree():
    analysis = built("shaders/reduction.comp", "mesa-22.3")
    assert analysis.hot == analysis.flow.loops[0]
    assert analysis.memory_may_bind
    assert not analysis.result.findings


def test_a_chain_of_mads_has_nothing_to_find():
    analysis = built("shaders/mad_chain.comp", "mesa-25.0")
    assert not analysis.result.findings
    assert analysis.cost.binding == "issue"


def test_the_spills_found_are_those_that_the_compiler_reports():
    analysis = built("shaders/attention.comp", "mesa-25.0")
    reported = analysis.program.reported
    found = findings(analysis)["spills"].evidence
    assert (found.spills, found.fills) == (reported.spills, reported.fills)
    assert 120 <= analysis.result.estimated.max_live_registers <= 128


def test_the_narrower_width_is_advised_where_the_wider_fell_back():
    wide, narrow = (built("shaders/matmul_rows.comp", "mesa-25.0", simd) for simd in (None, 8))
    wide, narrow = (
        analyse(chosen.program, chosen.launch, [other], tried_every_width=True)
        for chosen, other in ((wide, narrow), (narrow, wide))
    )
    assert findings(wide)["simd-choice"].evidence.simd_width == 8
    assert "simd-choice" not in findings(narrow)
    assert wide.other_widths[0].ratio[1] < 1 < narrow.other_widths[0].ratio[0]


@pytest.mark.parametrize("build", [("mesa-22.3", "skl"), ("mesa-25.0", "tgl"), ("mesa-latest", "bmg")])
def test_cycles_agree_with_mesa_on_the_kernels_left_out(build):
    points = reported_cycles.measure([build], reported_cycles.left_out_kernels())
    assert len(points) >= 8
    assert reported_cycles.rank_correlation(points) >= reported_cycles.LEAST_CORRELATION
    assert reported_cycles.median_error(points) <= reported_cycles.MOST_MEDIAN_ERROR


def test_a_tile_that_one_thread_stages_is_not_stored_needlessly(tmp_path):
    """With a workgroup of one thread, the compiler drops the barriers around the tile."""
    run = isatool.compare("matmul", run=False, out=tmp_path)
    assert "redundant-access" not in {each.id for side in (run.left, run.right) for each in side.findings}


def test_a_scan_that_both_sides_have_is_not_the_gap(tmp_path):
    compilers = {"left": "clang-15.0", "right": "radv-22.3"}
    run = isatool.compare("scan", target="navi21", run=False, out=tmp_path, **compilers)
    found = [{finding.id for finding in each.findings} for each in (run.left, run.right, run)]
    assert ["costly-sync" in each for each in found] == [True, True, False]
