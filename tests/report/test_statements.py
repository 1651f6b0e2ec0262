"""The verdict of a run on a GPU. A CPU run is relabelled, because the tests have no GPU."""

import shlex
from pathlib import Path

import pytest
from msgspec.structs import replace

from isatool.report.view.figures import program_figures
from isatool.report.view.run import build_flags, view_of_run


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
    assert view.statements[0].origin == "measured"
    assert view.statements[0].text.startswith("Vulkan is slower than OpenCL")
    assert "one GPU by UUID" in view.statements[0].text
    assert view.statements[1].text == matmul_run.summary
    assert view.findings[0].size.endswith("of the gap")
    assert view.figures[0].label == "Kernel time"


def test_an_estimate_that_the_clock_contradicts_explains_nothing(view_with):
    view = view_with(0.5)
    assert view.statements[0].text.startswith("Vulkan is faster than OpenCL: 0.500x")
    assert view.statements[1].text.startswith("The schedule does not explain that time")
    assert not any("gap" in finding.size for finding in view.findings)


def test_a_time_from_other_builds_is_kept_apart_from_the_listings(view_with):
    view = view_with(3.0, matches_listing=False, proof=None)
    assert "not proven to be one GPU" in view.statements[0].text
    assert view.statements[1].text.startswith("The listings are not those of the timed builds")
    assert all(figure.origin != "measured" for figure in view.figures)


@pytest.mark.parametrize(("is_loop", "label"), [(True, "Hot loop"), (False, "Whole program")])
def test_a_program_with_no_loop_is_not_said_to_have_one(matmul_run, is_loop, label):
    estimated = matmul_run.left.estimated
    estimated = replace(estimated, hot_loop=replace(estimated.hot_loop, is_loop=is_loop))
    labels = {figure.label for figure in program_figures([replace(matmul_run.left, estimated=estimated)])}
    assert labels & {"Hot loop", "Whole program"} == {label}


def test_a_builds_flags_can_be_pasted_into_a_shell(matmul_run):
    build = replace(matmul_run.sides["left"].build, defines={"F(x)": "x * 2"}, include_dirs=["my headers"])
    assert shlex.split(" ".join(build_flags(build))) == ["-D", "F(x)=x * 2", "-I", "my headers"]
