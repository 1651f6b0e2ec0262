"""`sweep --where`, and constants by name."""

import csv
import json
import tempfile
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import isatool
from isatool.case.export import export_case
from isatool.case.load import load_case
from isatool.workflows.sweep.axes import settings_of
from isatool.workflows.sweep.constants import constants_of
from isatool.workflows.sweep.where import Conditions

SHADER = """#version 450
layout(local_size_x_id = 0, local_size_y = 2) in;
layout(constant_id = 1) const uint TILE = 4;
layout(constant_id = 2) const uint STEPS = 3;
layout(constant_id = 3) const bool FAST = false;
layout(binding = 0) buffer X { float x[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  for (uint j = 0; j < TILE * STEPS; j++) x[i] += FAST ? x[j] : x[i + j * ROWS];
}
"""
CASE = """format = 1
[parameters]
ROWS = 2
AREA = "ROWS * ROWS"
[right]
source = "k.comp"
toolchain = "mesa-25.0"
defines = { TYPE = "float", LIMIT = "16u" }
spec = { 0 = 32, 1 = 8, 2 = "ROWS + 1" }
"""


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("where")
    (folder / "k.comp").write_text(SHADER)
    (folder / "k.toml").write_text(CASE)
    return folder / "k.toml"


def kept(case, text, axes):
    loaded = load_case(case)
    conditions = Conditions([text], loaded, "right", axes, constants_of(loaded.right, 60), 60)
    return [" ".join(setting.values()) for setting in settings_of(axes, conditions.allow)]


ROWS = {"ROWS": ["1", "2", "3", "4"]}


@pytest.mark.parametrize(
    ("text", "axes", "expected"),
    [
        ("1 < ROWS <= 3", ROWS, ["2", "3"]),
        ("not ROWS in (1, 4) and ROWS != 2 or ROWS == 1", ROWS, ["1", "3"]),
        ("ROWS == 1 or 6 % (ROWS - 1) == 0 and ROWS > 3", ROWS, ["1", "4"]),
        ("AREA == LIMIT", ROWS, ["4"]),
        ("STEPS == 4 and TILE == 8 and not FAST", ROWS, ["3"]),
        ("TYPE == 'half'", {"TYPE": ["float", "half"]}, ["half"]),
        ("TILE > 4", {"spec 1": ["4", "0x10"]}, ["0x10"]),
        ("spec_1 > 4", {"spec TILE": ["4", "16"]}, ["16"]),
        ("FAST", {"spec FAST": ["false", "true"]}, ["true"]),
        ("group_size == 32 and group_size_y == 2", {"spec 0": ["16", "32"]}, ["16"]),
        ("group_size == 64 and group_size_x > 8", {"group size": ["8x8", "16x4", "32"]}, ["16x4"]),
        ("group_size // simd == 4", {"simd": ["auto", "8", "16"]}, ["auto", "16"]),
        ("simd == 8 and ROWS == 2", {**ROWS, "simd": ["auto", "16"]}, ["2 auto"]),
    ],
)
def test_what_a_condition_can_name(case, text, axes, expected):
    assert kept(case, text, axes) == expected


TERMS = st.sampled_from(["A", "B", "2", "A + B", "A * B", "B % 2"])
COMPARISONS = st.builds(
    lambda first, rest: " ".join([first, *(word for pair in rest for word in pair)]),
    TERMS,
    st.lists(st.tuples(st.sampled_from(["<", "<=", "==", "!=", ">"]), TERMS), max_size=3),
)
LOGIC = st.recursive(
    COMPARISONS,
    lambda inner: (
        st.builds("not ({})".format, inner)
        | st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=5,
)


@given(LOGIC)
def test_a_condition_means_what_it_does_in_python(case, text):
    text = f"A + B == 0 or ({text})"
    expected = [f"{a} {b}" for a, b in product(range(3), repeat=2) if eval(text, {"A": a, "B": b})]
    assert kept(case, text, {"A": ["0", "1", "2"], "B": ["0", "1", "2"]}) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("ROWS > 0 or TILES > 1", "Did you mean 'TILE'"),
        ("ROWS > 9000", "nothing to build"),
        ("ROWS > 1", "more than 1,024 of 2,000"),
        ("ROWS > 1 && ROWS < 4", "cannot read"),
        ("8 % (ROWS - 1)", "by zero.*ROWS=1"),
        ("TYPE * 2", "not a number"),
        ("open(ROWS)", "no function"),
        (4, "as text"),
    ],
)
def test_a_bad_condition_is_named(case, where, message):
    with pytest.raises(isatool.InputError, match=message):
        isatool.sweep(case, defines={"ROWS": "1..2000"}, where=where, run=False)
    assert not Path("reports").exists()


@pytest.mark.slow
def test_the_limit_applies_after_the_filter_and_the_written_setting_is_the_reference(case, cli):
    axes = ["-D", "ROWS=1..40", "--spec", "1=1..40", "--simd", "auto", "--no-run", "--out", "run", "--json"]
    done = cli("sweep", case, *axes, "--where", "ROWS * TILE == 6", "--where", "TILE > 2")
    result = json.loads(done.stdout)
    rows, summary = result["rows"], result["summary"]
    assert [row["label"] for row in rows if row["asked"]] == ["ROWS=1, spec TILE=6", "ROWS=2, spec TILE=3"]
    assert summary["settings_left_out"] == 1598
    reference = rows[summary["best"][0]["reference"]]
    assert (reference["current"], reference["asked"]) == (True, False)
    table = csv.DictReader(Path("run/rows.csv").read_text().splitlines())
    assert [row["setting.spec TILE"] for row in table] == ["6", "3", ""]


@pytest.mark.slow
def test_a_constant_that_the_case_sets_by_id_is_swept_and_edited_by_name(case):
    result = isatool.sweep(case, spec={"TILE": [1, 8], "STEPS": 2}, simd="auto", run=False)
    assert [(row.status, row.current) for row in result.rows] == [("ok", False), ("ok", True)]
    assert result.rows[0].counted.instructions < result.rows[1].counted.instructions


@pytest.mark.slow
@pytest.mark.parametrize("in_case", ["1 = 8", "TILE = 8", "1 = 7, TILE = 8", "TILE = 7, 1 = 8"])
@pytest.mark.parametrize("key", ["1", "TILE"])
def test_an_override_wins_however_the_case_spells_the_constant(tmp_path, in_case, key):
    (tmp_path / "k.comp").write_text(SHADER)
    launch = "[launch]\ngroups = 1\nspec = { " + in_case + " }\n"
    for text in (CASE.replace("1 = 8", in_case), CASE + launch):
        (tmp_path / "k.toml").write_text(text)
        overridden = load_case(tmp_path / "k.toml", isatool.BuildOptions(spec={key: 5}))
        saved = load_case(export_case(overridden, Path(tempfile.mkdtemp(dir=tmp_path))))
        assert [constants_of(each.right, 60).by_id[1].value for each in (overridden, saved)] == [5, 5]


@pytest.mark.slow
def test_one_constant_cannot_be_two_axes(case):
    with pytest.raises(isatool.InputError, match="same constant"):
        isatool.sweep(case, spec={"TILE": [1, 8], "1": [2, 3]}, run=False)
