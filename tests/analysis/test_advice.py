"""Advice can be followed on the target, and lands on the side that it would help."""

from pathlib import Path

import pytest

import isatool
from isatool.analysis.analyse import analyse_as_stated
from isatool.case.build_options import BuildOptions
from isatool.compilers.offline import compile_offline
from isatool.isa.read import read_programs
from tests.analysis.snippets import findings, launched, listing, loop, program, spill_and_fill, use

SPILLING = listing(*loop(*use(20), *spill_and_fill(20)), mode="lifo", spills=1)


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
