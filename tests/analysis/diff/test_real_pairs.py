"""The bundled kernels, as the real compilers build them."""

from functools import cache
from pathlib import Path

import pytest

from isatool.analysis.analyse import analyse_as_stated
from isatool.analysis.diff import diff_programs
from isatool.analysis.diff.pairing import pair_programs
from isatool.case.build_options import BuildOptions
from isatool.compilers.offline import compile_offline
from isatool.isa.read import read_programs
from tests.analysis.diff.kernels import assert_mirrored, assert_well_formed, ids

ROOT = Path(__file__).parents[3]
# The right's work in one pass over the left's, read off the sources and the listings.
FACTORS = {
    "matmul": 1,
    "matmul_rows": 1,
    "mad_chain": 1 / 4,
    "histogram": 1,
    "convolution": 1,
    "scan": 1,
    "softmax": 1,
    "attention": 1,
    "embedding_bag": 1,
}


@cache
def built(kernel, toolchain, simd=None, rows=None):
    source = f"cl_kernels/{kernel}.cl" if toolchain.startswith("igc") else f"shaders/{kernel}.comp"
    options = BuildOptions(simd=simd, defines={"ROWS": rows} if rows else {})
    (program,) = read_programs(compile_offline(ROOT / source, options, toolchain, "tgl").text, "gen12")
    return analyse_as_stated(program)


@pytest.mark.parametrize("kernel", FACTORS)
def test_each_pair_does_equal_work(kernel):
    left, right = built(kernel, "igc-1.0"), built(kernel, "mesa-22.3")
    diff = diff_programs(left, right)
    assert diff.gap.right_work / diff.gap.left_work == FACTORS[kernel]
    assert_well_formed(diff)
    assert_mirrored(diff, diff_programs(right, left))


def test_the_tiled_product_is_explained():
    left, right = built("matmul", "igc-1.0"), built("matmul", "mesa-22.3")
    diff = diff_programs(left, right)
    assert (diff.gap.slower, diff.gap.work_unit, diff.gap.left_work) == ("right", "mad", 128)
    assert {"exposed-load-latency", "per-lane-uniform-load", "fallback-scheduler"} <= set(ids(diff, "right"))
    assert (diff.conclusion.kind, diff.conclusion.side) == ("slower", "right")
    partners = dict(zip(diff.alignment.left, diff.alignment.left_partner, strict=True))
    opcodes = {each.line: each.opcode for each in right.program.instructions}
    mads = [each.line for each in left.program.instructions if each.opcode == "mad"]
    assert [opcodes.get(partners[line]) for line in mads] == ["mad"] * 128


def test_widths_and_tile_sizes_are_compared_by_the_mad():
    wide = built("matmul", "mesa-22.3")
    narrow = diff_programs(wide, built("matmul", "mesa-22.3", simd=8)).gap
    small = diff_programs(wide, built("matmul", "mesa-22.3", rows="4")).gap
    assert [(gap.left_work, gap.right_work) for gap in (narrow, small)] == [(128, 128), (128, 64)]
    assert small.work.out_of_proportion


def test_unlike_kernels_get_no_ratio():
    for kernel in ("mad_chain", "histogram", "softmax", "scan", "attention"):
        assert diff_programs(built("matmul", "igc-1.0"), built(kernel, "mesa-22.3")).gap is None


def test_two_compilers_dumps_are_paired_without_names():
    left, right = ([built(kernel, each).program for kernel in FACTORS] for each in ("igc-1.0", "mesa-22.3"))
    assert pair_programs(left, right[::-1]).pairs == list(zip(left, right, strict=True))


def test_the_widths_in_an_old_log_are_one_kernel_though_their_hashes_differ():
    widths = [built("matmul", "mesa-22.3", simd=8).program, built("matmul", "mesa-22.3").program]
    other = built("matmul", "igc-1.0").program
    assert pair_programs([other], widths) == ([(other, widths[1])], [], [])
