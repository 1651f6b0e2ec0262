"""Whatever the analysis can say has words, and they carry its numbers."""

import re
from typing import get_args

import pytest
from msgspec.structs import replace

from isatool.analysis.findings import RULES
from isatool.analysis.findings.schedule import simd_choice
from isatool.report.prose.diff import worded_diff
from isatool.report.prose.findings import EXPECTED
from isatool.report.prose.program import launch_assumption, worded_program
from isatool.report.prose.ratios import describe_reason
from isatool.results.diff import Excess, ExcessKind
from isatool.results.evidence import Evidence
from isatool.results.evidence.observation import Observation
from isatool.results.reason import Guess, Reason, ReasonKind
from tests.analysis.diff.kernels import counted_loop, diffed, steps
from tests.analysis.snippets import analysed, launched, listing, loop, program, use


def test_every_finding_has_evidence_and_an_expectation():
    tags = {each.__struct_config__.tag for each in get_args(Evidence)}
    assert {simd_choice.ID, *(rule.id for rule in RULES)} == tags == EXPECTED.keys()


@pytest.mark.parametrize("kind", get_args(ReasonKind))
def test_a_reason_names_its_own_side_first(kind):
    inner = [Reason("unequal-work")]
    reason = Reason(
        kind, "left", (7, 9), 1, 3, 5, ("gen9", "xe2"), {"mad": (1, 2)}, [Guess(3, (7, 9))], inner
    )
    text = describe_reason(reason, ("{here}", "{there}"))
    assert re.findall("{.*?}", text) in ([], ["{here}"], ["{here}", "{there}"])


@pytest.mark.parametrize("kind", get_args(Observation.__annotations__["kind"]))
def test_every_observation_has_words(kind):
    result = replace(analysed(*use(20)).result, observed=[Observation(kind)])
    assert [bool(each) for each in worded_program(result).observations] == [True]


@pytest.mark.parametrize("kind", get_args(ExcessKind))
def test_an_excess_is_in_the_summary_with_its_number(kind):
    diff = diffed(counted_loop(*steps(1)), counted_loop(*steps(2), by=2))
    diff.conclusion.excesses = [Excess(kind, "right", 77, 1, "moves")]
    assert "77" in worded_diff(diff).summary


def test_a_sides_title_is_never_capitalised():
    diff = diffed(counted_loop(*steps(1)), counted_loop(*steps(4), by=4))
    summary = worded_diff(diff, {"left": "one.cl", "right": "two.cl"}).summary
    assert set(re.findall(r"\w+\.cl", summary)) == {"one.cl", "two.cl"}


@pytest.mark.parametrize(
    ("lanes", "local_bytes", "is_assumed"), [(64, 0, False), (None, 0, True), (64, None, True)]
)
def test_an_occupancy_that_is_assumed_is_stated(lanes, local_bytes, is_assumed):
    result = launched(program(listing(*loop(*use(20)))), lanes, local_bytes).result
    assert (f"{result.estimated.hot_loop.threads} threads" in (launch_assumption(result) or "")) == is_assumed
