"""Advice can be followed on the target, and lands on the side that it would help."""

from pathlib import Path

import pytest

import isatool
from isatool.analysis.analyse import analyse_as_stated
from isatool.case.build_options import BuildOptions
from isatool.compilers.offline import compile_offline
from isatool.isa.read import read_programs
from isatool.results.diff import Excess
from isatool.workflows.bug.run import bug
from tests.analysis.snippets import findings, launched, listing, loop, program, spill_and_fill, use

SPILLING = listing(*loop(*use(20), *spill_and_fill(20)), mode="lifo", spills=1)
CAUSES = Path(__file__).parent / "causes"


def widths_advised(found):
    return {each.narrower_width for each in found} - {None}


@pytest.mark.parametrize(
    ("generation", "width", "lanes", "advised"),
    [
        ("gen12", 32, None, 16),
        ("gen12", 16, 512, 8),
        ("gen12", 16, 1024, None),
        ("gen9", 16, 512, None),
        ("xe-hpg", 8, None, None),
        ("xe2", 32, None, 16),
        ("xe2", 16, None, None),
        ("xe3", 16, None, None),
        ("gfx1030", 64, None, None),
        (None, 16, None, None),
    ],
)
def test_only_a_width_that_the_gpu_can_run_is_advised(generation, width, lanes, advised):
    made = program(SPILLING)
    made.generation, made.simd_width = generation, width
    found = findings(launched(made, lanes))
    for name in ("spills", "fallback-scheduler"):
        assert widths_advised([found[name]]) == {advised} - {None}


def test_a_width_that_was_built_and_is_better_stays_advised(matmul_run):
    pressure = [each for each in matmul_run.findings if each.id == "fallback-scheduler"]
    assert widths_advised(pressure) == {8}


def test_a_width_that_was_built_and_is_worse_is_not_advised(tmp_path):
    options = BuildOptions(defines={"ROWS": "7"})
    run = isatool.compare("matmul_rows", target="dg2", run=False, out=tmp_path / "run", options=options)
    narrower = run.sides["right"].other_widths[0]
    assert (narrower.simd_width, run.right.simd_width) == (8, 16)
    assert narrower.ratio[0] > 1
    assert "fallback-scheduler" in {each.id for each in run.findings}
    assert not widths_advised([*run.findings, *run.right.findings])


@pytest.mark.parametrize(("rows", "advised"), [("7", set()), ("8", {8})])
def test_a_log_with_both_widths_decides_too(rows, advised):
    options = (BuildOptions(defines={"ROWS": rows}, simd=width) for width in (8, 16))
    source = Path(__file__).parents[2] / "shaders/matmul_rows.comp"
    text = "\n".join(compile_offline(source, each, "mesa-latest", "dg2").text for each in options)
    log = read_programs(text, "xe-hpg")
    assert widths_advised(analyse_as_stated(log[1]).result.findings) == {8}
    assert widths_advised(isatool.inspect(text, generation="xe-hpg").programs[1].findings) == advised


@pytest.fixture
def compared(tmp_path):
    def run(cause, *files, target="tgl"):
        paths = (CAUSES / cause / name for name in files)
        return isatool.compare(*paths, target=target, run=False, out=tmp_path / "run")

    return run


def addressing(run):
    return [each.side for each in run.findings if each.id == "address-arithmetic"]


@pytest.mark.parametrize(
    ("files", "slow"), [(("fast.cl", "slow.cl"), "right"), (("slow.cl", "fast.cl"), "left")]
)
def test_wide_indices_are_address_arithmetic_of_the_side_that_has_them(compared, files, slow):
    assert addressing(compared("int64-emulation", *files)) == [slow]


def test_addresses_of_the_faster_side_explain_no_gap(compared):
    run = compared("excess-moves", "fast.cl", "slow.cl")
    assert "address-arithmetic" in {each.id for each in run.left.findings}
    assert addressing(run) == []
    assert "moves" in [each.role for each in run.conclusion.excesses]


def test_split_loads_are_named_and_the_robust_side_is_unfair(compared):
    run = compared("robust-access", "case.toml", target="dg2")
    assert addressing(run) == []
    assert Excess("messages", "right", 5, 2) in run.conclusion.excesses
    assert "Unfair. Robust buffer access" in bug(run.folder).text
