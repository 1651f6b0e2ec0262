"""The first screen says which side is slower, why, where and what to do."""

import io

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from rich.console import Console

import isatool
from isatool.analysis.diff import diff_programs
from isatool.engine.analysis import analyse_listing
from isatool.report.html.page import paint_html
from isatool.report.markdown.story import paint_markdown
from isatool.report.terminal.story import paint_stories
from isatool.report.view.run import view_of_run

pytestmark = pytest.mark.slow

READ = "float v = x[get_global_id(0) * STRIDE] + `<b>`;"
SOURCE = """#define STRIDE {stride}
__attribute__((reqd_work_group_size(64, 1, 1)))
kernel void k(global float *y, global const float *x) {{
    float v = x[get_global_id(0) * STRIDE];
    y[get_global_id(0)] = v * v;
}}
"""


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strides")
    for name, stride in (("near", 1), ("far", 32)):
        (folder / f"{name}.cl").write_text(SOURCE.format(stride=stride))
    return folder / "near.cl", folder / "far.cl"


@pytest.fixture(scope="module")
def run(sources):
    return isatool.compare(*sources, target="dg2", run=False, out=sources[0].parent / "run")


@pytest.fixture(scope="module")
def analyses(sources):
    return [analyse_listing(isatool.dump(each, target="dg2")) for each in sources]


def view_of(run, sources):
    return view_of_run(run, sources[0].parent / "run")


def painted(view, full=False):
    console = Console(width=200, file=io.StringIO())
    paint_stories([view], console, full)
    return console.file.getvalue()


def test_the_cause_comes_before_the_figures_with_its_source_line_and_remedy(run, sources):
    finding, text = run.findings[0], painted(view_of(run, sources))
    assert (finding.id, finding.side, finding.source_lines) == ("uncoalesced-access", "right", [4])
    parts = [finding.title, finding.message[:40], "far.cl:4", finding.advice[:40], "Instructions"]
    assert sorted(parts, key=text.index) == parts


def test_a_trifle_waits_behind_full(run, sources):
    trifle = replace(run.findings[0], id="excess-moves", title="A trifle", cost=(0, 0.04), gap_share=None)
    view = view_of(replace(run, findings=[*run.findings, trifle]), sources)
    assert ("trifle" in painted(view), "trifle" in painted(view, full=True)) == (False, True)


def test_a_cause_on_both_sides_is_shown_once_and_explains_no_gap(sources):
    run = isatool.compare(sources[1], sources[1], target="dg2", run=False, out=sources[0].parent / "same")
    shown = [each for each in view_of_run(run, sources[0].parent / "same").findings if not each.is_trifle]
    assert run.findings == []
    assert [(each.finding.id, each.on_both_sides, each.explains_gap) for each in shown] == [
        ("uncoalesced-access", True, False)
    ]


def test_a_quoted_source_line_stays_text(run, sources):
    finding = run.findings[0]
    quoting = replace(finding, source=[replace(finding.source[0], text=READ)])
    view = view_of(replace(run, findings=[quoting]), sources)
    assert READ in painted(view)
    assert "`&lt;b&gt;`" in paint_html(view)
    assert "+ `&lt;b&gt;`;</code>" in MarkdownIt().render(paint_markdown(view))


@pytest.mark.parametrize("ratio", [1.0, 1.03, 0.97])
def test_sides_that_time_the_same_get_no_blame(analyses, ratio):
    assert diff_programs(*analyses, timed_ratio=ratio).findings == []


def test_shares_are_of_the_measured_gap(analyses):
    wide, narrow = (diff_programs(*analyses, timed_ratio=ratio).findings[0] for ratio in (100, 1.2))
    assert wide.gap_share[1] == pytest.approx(wide.cost[1], abs=0.02)
    assert narrow.gap_share[0] > wide.gap_share[0]


def test_the_side_that_the_clock_calls_faster_explains_no_gap(analyses):
    diff = diff_programs(*analyses, timed_ratio=0.5)
    assert diff.gap.core_ratio[0] > 1
    assert [each.gap_share for each in diff.findings if each.side == "right"] == [None]
