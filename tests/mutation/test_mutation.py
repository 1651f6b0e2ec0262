"""A seeded sample of `benchmarks/mutation`, on the real CPU drivers."""

import json
from pathlib import Path

import pytest

from benchmarks.mutation.faults import KINDS, Body, draw, mutants_of
from benchmarks.mutation.pairs import Pair, in_glsl, load_pairs
from benchmarks.mutation.reference import MATTERS, OCLGRIND, label
from benchmarks.mutation.verdict import verdict

pytestmark = pytest.mark.slow


SEED = 0
SAMPLED = ("gather", "integrate", "partial_dot", "transpose")
PAIRS = load_pairs()
MUTANTS = [mutants_of(PAIRS[name], kind, SEED)[0] for name in SAMPLED for kind in KINDS]
LABELS = json.loads((Path(__file__).parent / "labels.json").read_text())
"""What Oclgrind made of each mutant, so that CI needs no Oclgrind."""

needs_oclgrind = pytest.mark.skipif(not OCLGRIND.exists(), reason="Oclgrind is not installed")


@pytest.mark.parametrize("name", SAMPLED)
def test_a_right_pair_agrees(name, tmp_path):
    assert verdict(PAIRS[name], None, tmp_path) == ("agree", "")


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: f"{mutant.pair.name}-{mutant.kind}")
def test_a_mutant_differs_if_it_matters(mutant, tmp_path):
    expected = "differ" if LABELS[mutant.name] in MATTERS else "agree"
    assert verdict(mutant.pair, mutant, tmp_path)[0] == expected, mutant.name


@needs_oclgrind
def test_the_recorded_labels_are_those_of_the_reference():
    matter = {mutant.name for mutant in MUTANTS if label(mutant.pair, mutant.opencl_twin) in MATTERS}
    assert matter == {name for name, recorded in LABELS.items() if recorded in MATTERS}


@needs_oclgrind
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("i < n", "n > i", "harmless"),
        ("* scale", "* scale * 1.00002f", "slight"),
        ("- shift", "+ shift", "changed"),
        ("i < n", "i <= n", "invalid write"),
        ("i < n", "i < m", "does not compile"),
    ],
)
def test_the_reference_tells_faults_apart(old, new, expected):
    pair = PAIRS["gather"]
    assert label(pair, pair.opencl.replace(old, new)) == expected


def test_a_dropped_term_is_a_whole_operand():
    source = "kernel void k(global int *a, int b) { a[0] = 2 * (b - 1) + f(b, 3); }"
    body = Body(source)
    values = {body.edited(fault).partition("=")[2].replace(" ", "") for fault in KINDS["drop"](body)}
    assert values == {
        f"{kept};}}" for kept in ("2+f(b,3)", "(b-1)+f(b,3)", "2*(b)+f(b,3)", "2*(b-1)", "f(b,3)")
    }


def test_a_shader_gets_the_fault_that_the_reference_sees():
    def spelling(source):
        return Body(in_glsl(source)).tokens

    ports = [pair for pair in PAIRS.values() if pair.case is None and "  local " not in pair.opencl]
    shaders = [mutant for mutant in draw(ports, SEED) if mutant.side == "glsl"]
    assert {mutant.kind for mutant in shaders} == KINDS.keys()
    for mutant in shaders:
        assert spelling(mutant.source) == spelling(mutant.opencl_twin) != spelling(mutant.pair.opencl)


def test_no_fault_is_planted_where_the_shader_is_written_otherwise():
    pair = Pair("k", "ports", "kernel void k(float a) { x = 2 * recip(a); }", "void main() { x = 2 / a; }")
    sides = {mutant.side for seed in range(9) for mutant in mutants_of(pair, "drop", seed)}
    assert sides == {"opencl"}
