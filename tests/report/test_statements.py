"""The verdict of a run on a GPU. A CPU run is relabelled, because the tests have no GPU."""

import json
import re
import shlex
from pathlib import Path
from typing import get_args

import pytest
from msgspec.structs import replace

from isatool.report.issue.blame import blame
from isatool.report.issue.comparison import issue_of
from isatool.report.issue.model import Attachment, Steps, paint_issue
from isatool.report.view.figures import program_figures
from isatool.report.view.run import build_flags, view_of_run
from isatool.results.encoding import to_json
from isatool.results.finding import SIDES
from isatool.results.triage import Triage
from isatool.results.verification import Check, Doubt, Status, Verification
from isatool.workflows.report import render


@pytest.fixture
def view_with(matmul_run):
    def view(ratio, matches_listing=True, proof="uuid"):
        timing = replace(
            matmul_run.timing,
            device_kind="gpu",
            ratio=ratio,
            ratio_ci=(ratio - 0.01, ratio + 0.01),
            verdict="slower" if ratio > 1 else "faster",
            matches_listing=matches_listing,
        )
        run = replace(matmul_run, timing=timing, execution=replace(matmul_run.execution, proof=proof))
        return view_of_run(run, Path(run.folder))

    return view


def test_the_measured_verdict_leads_and_an_estimate_that_agrees_follows(view_with, matmul_run):
    view = view_with(sum(matmul_run.gap.ratio) / 2)
    assert view.diff.estimate_contradicted is False
    assert (view.statements[0].origin, view.statements[0].tone) == ("measured", "bad")
    assert view.statements[1].text == matmul_run.summary
    assert view.figures[0].origin == "measured"


def test_an_estimate_that_the_clock_contradicts_explains_nothing(view_with, matmul_run):
    view = view_with(0.5)
    assert json.loads(to_json(view.diff))["estimate_contradicted"] is True
    assert [each.origin for each in view.statements[:2]] == ["measured", "estimated"]
    assert not any(each.explains_gap for each in view.findings)
    assert matmul_run.summary not in [each.text for each in view.statements]


def test_a_time_from_other_builds_is_kept_apart_from_the_listings(view_with, matmul_run):
    view = view_with(3.0, matches_listing=False, proof=None)
    assert view.diff.estimate_contradicted is None
    assert "not proven to be one GPU" in view.statements[0].detail
    assert (view.statements[1].origin, view.statements[2].text) == (None, matmul_run.summary)
    assert all(figure.origin != "measured" for figure in view.figures)


def test_a_summary_that_was_saved_without_its_conclusion_is_shown_whole(matmul_run):
    run = replace(matmul_run, conclusion=None, summary="One sentence. Then another, of 1.5 times the length.")
    view = view_of_run(run, Path(run.folder))
    assert all(run.summary in render(view, form) for form in ("html", "markdown"))


@pytest.mark.parametrize("is_loop", [True, False])
def test_a_program_with_no_loop_is_not_said_to_have_one(matmul_run, is_loop):
    estimated = matmul_run.left.estimated
    estimated = replace(estimated, hot_loop=replace(estimated.hot_loop, is_loop=is_loop))
    labels = {figure.label for figure in program_figures([replace(matmul_run.left, estimated=estimated)])}
    assert any("loop" in label for label in labels) == is_loop


def test_a_builds_flags_can_be_pasted_into_a_shell(matmul_run):
    build = replace(matmul_run.sides["left"].build, defines={"F(x)": "x * 2"}, include_dirs=["my headers"])
    assert shlex.split(" ".join(build_flags(build))) == ["-D", "F(x)=x * 2", "-I", "my headers"]


def check(side, against="numpy", status="agrees", output="z"):
    message = f"Check of {output}, {side}, {status[:4]}."
    return Check(
        output=output, side=side, against=against, status=status, elements=8, failing=0, message=message
    )


def doubt(side, cause, output=None):
    return Doubt(side=side, cause=cause, output=output, message=f"Doubt of {output}, {side}, {cause}.")


@pytest.fixture
def verdict_on(matmul_run):
    """The view and the bug's text, had the run's verification been this one."""

    def told(checks, doubts=(), timing=None):
        verification = Verification(checks=checks, doubts=list(doubts))
        execution = replace(matmul_run.execution, verification=verification, verified=verification.passed)
        run = replace(matmul_run, execution=execution, verified=verification.passed, timing=timing)
        view = view_of_run(run, Path(run.folder))
        steps = dict.fromkeys(SIDES, Steps("cc", None, None, None))
        attachment = Attachment("matmul", steps, dict.fromkeys(SIDES, "system"), None, confined=True)
        return view, paint_issue(issue_of(run, view, blame(run, None), attachment, Triage()))

    return told


def test_a_run_that_proves_nothing_leads_with_every_reason_and_claims_no_verdict(verdict_on):
    doubts = [doubt("left", "unsupported"), *(doubt("right", "constant", name) for name in "abcde")]
    doubts.append(doubt("right", "not-finite", "y"))
    view, issue = verdict_on([check("right"), check("right", output="y")], doubts)
    first = view.statements[0]
    assert (first.claim, first.tone) == ("Not verified.", "plain")
    assert first.text.endswith("Vulkan does match the expected z.")
    for text in (issue, render(view, "markdown"), render(view, "html")):
        assert all(each.message in text for each in (doubts[0], doubts[1], doubts[-1]))
        assert "Not verified" in text
        assert not re.search("results (agree|differ)", text)


def test_a_side_that_did_not_run_as_built_is_not_said_to_match(verdict_on):
    view, _ = verdict_on([check("left"), check("right")], [doubt("right", "subgroup-size")])
    assert "OpenCL does match" in view.statements[0].text
    assert "Vulkan does match" not in view.statements[0].text


def test_nothing_compared_is_not_verified(verdict_on):
    assert verdict_on([])[0].statements[0].claim == "Not verified."


def test_sides_that_were_not_held_against_each_other_are_not_said_to_agree_with_each_other(verdict_on):
    view, _ = verdict_on([check("left"), check("right", output="y")])
    assert any(each.text.startswith("The results agree with numpy,") for each in view.statements)


@pytest.mark.parametrize("status", sorted(set(get_args(Status)) - {"agrees"}))
def test_only_a_difference_is_called_one(verdict_on, status):
    failure, other = check("right", None, status), doubt("left", "unsupported")
    view, issue = verdict_on([failure], [other])
    assert view.statements[0].tone == "bad"
    assert ("differ" in view.statements[0].claim) == ("outputs agree" in issue) == (status == "differs")
    assert other.message in view.notes
    assert failure.message in issue
    assert other.message in issue


def test_the_time_of_one_side_is_given_under_its_own_name_and_blames_nobody(verdict_on, matmul_run):
    timing = replace(matmul_run.timing, device_kind="gpu", matches_listing=True, left=None, ratio=None)
    view, issue = verdict_on([check("right")], [doubt("left", "unsupported")], timing)
    assert any(each.text.startswith("Only Vulkan was timed") for each in view.statements)
    assert view.timing is None
    assert "is estimated to take" in issue.splitlines()[0]
    assert "not timed against each other" in issue
